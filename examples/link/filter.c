/* A library that knows nothing of Contrail. docs/link.md traces it. */
#include "filter.h"

#include <stdarg.h>
#include <stdio.h>

void filter_init(struct filter *filter)
{
    filter->level = 0;
}

int filter_update(struct filter *filter, int sample)
{
    filter->level += (sample - filter->level) / 2;
    return filter->level;
}

void filter_log(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
}

int scale(int x)
{
    return 3 * x + 1;
}
