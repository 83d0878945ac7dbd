#include "os/libc.h"

#include <string.h>

const void *find_bytes(const void *bytes, size_t size, const void *wanted, size_t wanted_size)
{
    return memmem(bytes, size, wanted, wanted_size);
}

int compare_versions(const char *left, const char *right)
{
    return strverscmp(left, right);
}

bool calendar_from_seconds(time_t seconds, bool is_gmt, struct tm *parts)
{
    return (is_gmt ? gmtime_r : localtime_r)(&seconds, parts) != NULL;
}

time_t calendar_to_seconds(struct tm parts, bool is_gmt)
{
    parts.tm_isdst = -1;
    return is_gmt ? timegm(&parts) : mktime(&parts);
}
