#include "base/report.h"

void report_add(struct report *report, enum report_level level, const char *format, ...)
{
    if (level == REPORT_DAMAGE && ++report->damage_count > REPORT_DAMAGE_SHOWN)
        return;
    if (!report->show)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    report->show(report->context, level, text);
}
