/*
 * What the parts of the time line share. A run is a CPU's items from one chunk, up to an anchor or
 * a loss. Its ticks have every wrap that shows; the work is to find how many more there were.
 */
#ifndef CONTRAIL_IMPORT_RTEMS_TIME_RUNS_H
#define CONTRAIL_IMPORT_RTEMS_TIME_RUNS_H

#include "import/rtems/frame/format.h"
#include "import/rtems/time/stretch.h"

struct item_run {
    unsigned cpu;
    bool is_after_gap;
    bool is_after_damage;
    uint64_t lost;
    uint64_t begin_index;
    uint64_t end_index;
    int64_t first_ticks;
    int64_t last_ticks;
    uint64_t round;
    /* The runs before this number were drained before any item of this one was recorded. */
    uint64_t drained_before;
    struct anchor anchor;     /* At its last item. */
    int64_t unanchored_ticks; /* Up to that, from the last anchor or gap. */

    /* Worked out by wrap_bounds_update(). Counts of wraps are doubles, to have infinities. */
    double fewest_wraps;                  /* At its first item. */
    double most_wraps;                    /* At its last item. */
    const struct item_run *next_anchored; /* Of its CPU: itself, a later one, or NULL. */
    bool has_anchor_before;               /* With no gap in between. */
    bool has_anchor_after;
    bool is_closed; /* By an anchor or a gap, so that its own CPU has no more to say about it. */
    bool is_rigid;  /* Taken to have as many wraps as its CPU's run before. */
    bool is_contradicted;
    /* Of those that show between the anchors and gaps around it, so many may be false. */
    double false_wraps;
    double reach_ns;   /* The drain had got at least this far by the end of it. */
    double ceiling_ns; /* And at most this far. */

    bool is_placed;
};

struct item_stretch {
    uint64_t begin_index;
    uint64_t end_index;
    struct time_map map;
    struct stretch_start start;
};

/* A counter value, with all its wraps, and the clock's offset there. */
struct clock_point {
    int64_t ticks;
    int64_t offset_ns;
};

/* How a CPU's last placed run ended. */
struct placed_end {
    bool exists;
    bool is_certain;
    bool is_doubtful;
    uint64_t end_index;
    double fewest_wraps;
    double false_wraps;
    int64_t wraps;
    struct clock_point point;
    int64_t time_ns;
};

/* The longest times from one item to the next while no idle thread ran. */
struct busy_steps {
    uint64_t item_count;
    uint64_t step_count;
    int64_t longest_ticks;
    int64_t second_ticks;
    uint64_t longest_index; /* Of the item after it. */
    uint64_t odd_index;     /* The same, if it stands out. Or 0. */
    int64_t ticks;
    uint64_t end_index;
    bool is_busy;
    bool is_from_boot; /* Up to the first anchor, long steps are usual. */
};

struct cpu_timeline {
    struct item_queue items;
    struct counter_clock clock;
    uint64_t suspect_run;
    uint64_t drained_before; /* For its next run. */
    struct busy_steps busy_steps;
    bool hides_wraps; /* It went without an anchor for too long to have a clock tick. */

    struct placed_end placed;
    GArray *stretches;
    guint first_stretch;
    uint64_t taken_index;
    guint doubt_stretch; /* The one whose start announces the doubt that is still open. */
    bool has_open_doubt;
};

/* An anchor, and the round of the drain that brought it. */
struct anchor_round {
    uint64_t round;
    double time_ns;
};

struct run_log {
    const struct rtems_format *format;
    struct cpu_timeline *tracks;
    const struct counter_clock *reference; /* For CPUs without anchors. The first to have one. */
    GArray *runs;
    uint64_t first_run; /* The number of runs[0]. */
    uint64_t round;
    struct clock_point origin; /* At the first anchor. */
    struct anchor_round first_anchor;
    struct anchor_round latest_anchor;
    struct anchor_round placed_anchor;
    bool order_is_wrong; /* Anchors have shown that the chunks are not in the order of time. */
    bool is_finished;
    uint64_t contradiction_count;
};

static inline struct item_run *run_log_at(const struct run_log *log, size_t index)
{
    return &g_array_index(log->runs, struct item_run, index);
}

static inline const struct counter_clock *run_log_clock(const struct run_log *log, unsigned cpu)
{
    const struct counter_clock *own = &log->tracks[cpu].clock;
    return own->anchor_count > 0 || !log->reference ? own : log->reference;
}

static inline double run_log_wrap_ns(const struct run_log *log)
{
    return (double)log->tracks[0].clock.map.scale / (1 << (32 - RTEMS_TIME_BITS));
}

/* An item is stamped a moment before the drain can see it. */
static inline double run_log_slack_ns(const struct run_log *log)
{
    return MIN(run_log_wrap_ns(log) / 16, 1e6);
}

/* On average. 0 while that is not known. */
static inline double run_log_drain_period_ns(const struct run_log *log)
{
    uint64_t rounds = log->latest_anchor.round - log->first_anchor.round;
    return rounds > 0 ? (log->latest_anchor.time_ns - log->first_anchor.time_ns) / (double)rounds
                      : 0;
}

/* Near enough to count wraps by. */
static inline double run_log_time(const struct run_log *log, unsigned cpu, int64_t ticks,
                                  double wraps)
{
    return (double)time_map_apply(&run_log_clock(log, cpu)->map, ticks) +
           wraps * run_log_wrap_ns(log);
}

/* A CPU with a clock tick has an anchor once a wrap, so it hides none unless it masks interrupts.
 */
static inline bool run_log_has_tick(const struct run_log *log, unsigned cpu)
{
    const struct cpu_timeline *track = &log->tracks[cpu];
    return cpu == 0 || track->clock.anchor_count > (track->hides_wraps ? 1 : 0);
}

#endif
