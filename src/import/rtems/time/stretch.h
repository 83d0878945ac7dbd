/* A stretch is some of a CPU's items, with one map from counter to uptime. */
#ifndef CONTRAIL_IMPORT_RTEMS_TIME_STRETCH_H
#define CONTRAIL_IMPORT_RTEMS_TIME_STRETCH_H

#include "import/rtems/time/counter_clock.h"
#include "import/rtems/time/item_queue.h"

#define TIMELINE_END INT64_MAX

/* What happened just before a stretch. */
struct stretch_start {
    bool is_after_gap;
    bool is_after_damage; /* Which made that gap. */
    bool is_doubtful;
    uint64_t lost;
    int64_t time_ns;
    int64_t doubt_ns; /* How long the doubt lasts. */
};

/* Items of one stretch that are next to each other in memory. */
struct item_span {
    const struct rtems_item *at;
    const struct rtems_item *end;
    uint64_t end_index;
    struct time_map map;
    bool starts_stretch;
    struct stretch_start start;
};

#endif
