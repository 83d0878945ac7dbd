#include "read/time_text.h"

#include "base/clock.h"
#include "os/libc.h"

#include <time.h>

char *put_seconds(char *at, int64_t ns)
{
    uint64_t magnitude = ns < 0 ? -(uint64_t)ns : (uint64_t)ns;
    *at = '-';
    at = put_unsigned(at + (ns < 0), magnitude / NS_PER_S);
    *at = '.';
    return put_nine_digits(at + 1, magnitude % NS_PER_S);
}

char *put_time_anew(struct time_writer *writer, char *at, int64_t ns)
{
    if (ns < 0)
        return put_seconds(at, ns);
    struct tm parts;
    if (writer->form != TIME_IN_SECONDS &&
        calendar_from_seconds(ns / NS_PER_S, writer->is_gmt, &parts)) {
        const char *format = writer->form == TIME_WITH_DATE ? "%Y-%m-%d %H:%M:%S." : "%H:%M:%S.";
        writer->length = strftime(writer->text, sizeof writer->text, format, &parts);
    } else {
        writer->length = (size_t)(put_seconds(writer->text, ns) - writer->text) - 9;
    }
    writer->has_second = true;
    writer->second_ns = ns - ns % NS_PER_S;
    return put_time(writer, at, ns);
}

char *time_to_text(struct time_writer *writer, int64_t ns)
{
    char text[MAX_TIME_LENGTH];
    return g_strndup(text, (size_t)(put_time(writer, text, ns) - text));
}
