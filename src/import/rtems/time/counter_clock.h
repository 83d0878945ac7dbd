/*
 * The offset between a CPU's counter and the uptime, filtered from anchors.
 *
 * RTEMS reads the uptime before the counter, so an anchor can be some microseconds early. The
 * offset therefore stays as it is while anchors lie within that jitter, which keeps durations
 * exact. It moves once two anchors in a row show that the clocks drift apart.
 */
#ifndef CONTRAIL_IMPORT_RTEMS_TIME_COUNTER_CLOCK_H
#define CONTRAIL_IMPORT_RTEMS_TIME_COUNTER_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* Ticks to nanoseconds: offset_ns + ticks * scale / 2^32. */
struct time_map {
    int64_t offset_ns;
    int64_t scale;
};

static inline int64_t time_map_apply(const struct time_map *map, int64_t ticks)
{
    return (int64_t)((uint64_t)map->offset_ns + (uint64_t)((__int128)ticks * map->scale >> 32));
}

enum anchor_state {
    ANCHOR_NONE, /* Or one that turned out to be damaged. */
    ANCHOR_SUSPECT,
    ANCHOR_GOOD,
};

struct anchor {
    enum anchor_state state;
    bool is_leap;      /* The offset moved by more than drift explains. */
    int64_t wraps;     /* That the item's ticks lack. */
    int64_t offset_ns; /* Filtered. */
};

struct counter_clock {
    struct time_map map;
    int64_t wrap_ns;
    int64_t jitter_ns;
    uint64_t anchor_count;
    int64_t first_uptime_ns;
    int64_t last_uptime_ns;
    int64_t drifted_ns; /* Since the first anchor. */
    int64_t last_move_ns;
    bool has_suspect;
    struct anchor suspect;
    int64_t suspect_error_ns;
    int64_t suspect_uptime_ns;
};

/* Until its first anchor, a clock assumes that the counter started with the uptime, at 1 s. */
void counter_clock_init(struct counter_clock *clock, uint64_t frequency_hz);

/*
 * Judges an anchor. If one was suspect, that is decided first, into `*earlier`.
 * The first keeps the clock's offset if `is_shared` and it fits: the CPUs then have one counter.
 */
struct anchor counter_clock_take(struct counter_clock *clock, int64_t ticks, int64_t uptime_ns,
                                 bool is_shared, struct anchor *earlier);

/* Away from anchors: the last offset, and the drift that it has had on average. */
int64_t counter_clock_offset_at(const struct counter_clock *clock, int64_t ticks);

/* Decides about the suspect anchor when no other will come. */
struct anchor counter_clock_conclude(struct counter_clock *clock);

#endif
