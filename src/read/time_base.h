/* What users count time from, and the times that they type. */
#ifndef CONTRAIL_READ_TIME_BASE_H
#define CONTRAIL_READ_TIME_BASE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum time_base {
    TIME_BASE_WALL,  /* The clock's origin: the Unix epoch, if the target knew the date. */
    TIME_BASE_BOOT,  /* The clock's zero. */
    TIME_BASE_START, /* The recording's first event. */
};

static inline int64_t time_base_ns(enum time_base base, int64_t clock_offset_ns, int64_t start_ns)
{
    return base == TIME_BASE_WALL ? 0 : base == TIME_BASE_BOOT ? clock_offset_ns : start_ns;
}

static inline int64_t time_in_base(enum time_base base, int64_t time_ns, int64_t clock_offset_ns,
                                   int64_t start_ns)
{
    return (int64_t)((uint64_t)time_ns - (uint64_t)time_base_ns(base, clock_offset_ns, start_ns));
}

/* A time as typed, which only a recording can pin down. */
struct typed_time {
    enum time_base base;
    bool is_time_of_day;
    bool is_gmt;
    int64_t ns;
};

/*
 * Takes "12.5" or "20ms" from `base`, "+20ms" from the start, "17:46:22.5" and
 * "2026-03-01 17:46:22.5".
 */
bool typed_time_parse(struct typed_time *time, const char *text, enum time_base base, bool is_gmt,
                      GError **error);

/* Nanoseconds from the clock's origin. */
int64_t typed_time_resolve(const struct typed_time *time, int64_t clock_offset_ns,
                           int64_t start_ns);

#endif
