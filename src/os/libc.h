/* Calls that this host's C library has, and ISO C lacks. */
#ifndef CONTRAIL_OS_LIBC_H
#define CONTRAIL_OS_LIBC_H

#include <stdbool.h>
#include <stddef.h>
#include <time.h>

/* Returns where `wanted` first lies in `bytes`, or NULL. */
const void *find_bytes(const void *bytes, size_t size, const void *wanted, size_t wanted_size);

/* As strcmp(), but digits compare as numbers, so that 4.9 comes before 4.14. */
int compare_versions(const char *left, const char *right);

/* In UTC or in the local zone. The first fails if the year does not fit. */
bool calendar_from_seconds(time_t seconds, bool is_gmt, struct tm *parts);
time_t calendar_to_seconds(struct tm parts, bool is_gmt);

#endif
