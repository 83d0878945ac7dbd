/*
 * What a recording did not see, and when. Nothing is known of the time inside a gap: any event of
 * the gap's aspects may have happened there.
 */
#ifndef CONTRAIL_ANALYSIS_TRACKER_COVERAGE_H
#define CONTRAIL_ANALYSIS_TRACKER_COVERAGE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NO_TIME INT64_MIN
#define UNBOUNDED INT64_MAX

/* A group of events that can be missing while others are recorded. */
enum aspect {
    ASPECT_SWITCHES,
    ASPECT_WAITS, /* Wake-ups, periods, priorities and waits for locks. */
    ASPECT_INTERRUPTS,
    ASPECT_CALLS,
    ASPECT_EVENTS,  /* The application's own. */
    ASPECT_OBJECTS, /* The rest of the vocabulary. */
    ASPECT_COUNT,
};

#define OF_ASPECT(name) (1U << ASPECT_##name)
#define ALL_ASPECTS ((1U << ASPECT_COUNT) - 1)

enum gap_kind {
    GAP_KIND_LOSS,
    GAP_KIND_DAMAGE,     /* Unreadable bytes, a cut, or events that contradict each other. */
    GAP_KIND_DOUBT,      /* The events are there, but their times are a guess. */
    GAP_KIND_UNRECORDED, /* The target was told not to record. */
};

struct gap {
    enum gap_kind kind;
    const char *cause; /* A clause, such as "events were lost". */
    unsigned aspects;
    const struct cpu *cpu; /* NULL for all. */
    const char *name;      /* If it hides only the event class or the function of this name. */
    int64_t begin_ns;
    int64_t end_ns; /* UNBOUNDED while it is open. */
    uint64_t lost_events;
    bool has_unknown_length; /* It may have lasted any time, whatever its ends say. */
    bool spares_chosen_threads;
    bool is_foreseen; /* It leads up to a loss that begins a stream, which is a gap too. */
};

/* Gaps, summed up in constant memory. Those that touch or overlap form a run. */
struct gap_set {
    int64_t
        clear_ns; /* The end of the latest: NO_TIME before the first, UNBOUNDED if it is open. */
    int64_t unknown_length_until_ns;

    /* The rest is private. */
    unsigned open_count;
    int64_t latest_begin_ns;
    int64_t run_begin_ns;
    int64_t run_end_ns;
    int64_t earlier_total_ns;
    int64_t earlier_longest_ns;
    struct gap first;
};

/* The part of a set that lies in a span of time. The lengths may be UNBOUNDED. */
struct gap_summary {
    bool has_any;
    int64_t total_ns;
    int64_t longest_ns;
    int64_t last_end_ns;
    struct gap first;
};

void gap_set_init(struct gap_set *set);

/* `from_ns` is where summaries will begin. An open gap needs gap_set_close(). */
void gap_set_add(struct gap_set *set, const struct gap *gap, int64_t from_ns);
void gap_set_close(struct gap_set *set, const struct gap *gap);

static inline bool gap_set_covers(const struct gap_set *set, int64_t now_ns)
{
    return now_ns < set->clear_ns;
}

static inline bool gap_set_opens_at(const struct gap_set *set, int64_t now_ns)
{
    return gap_set_covers(set, now_ns) && set->latest_begin_ns == now_ns;
}

static inline bool gap_set_is_open_since(const struct gap_set *set, int64_t time_ns)
{
    return set->clear_ns == UNBOUNDED && set->run_begin_ns <= time_ns;
}

/* The most that can really have passed between two times. */
static inline int64_t gap_set_longest_between(const struct gap_set *set, int64_t begin_ns,
                                              int64_t end_ns)
{
    return begin_ns <= set->unknown_length_until_ns ? UNBOUNDED : MAX(end_ns - begin_ns, 0);
}

/* Adds the set's part between these times to the summary, which starts zeroed. */
void gap_set_summarise(const struct gap_set *set, int64_t from_ns, int64_t until_ns,
                       struct gap_summary *summary);

static inline int64_t add_or_unbounded(int64_t left, int64_t right)
{
    int64_t sum;
    return right == UNBOUNDED || __builtin_add_overflow(left, right, &sum) ? UNBOUNDED : sum;
}

static inline int64_t subtract_or_unbounded(int64_t left, int64_t right)
{
    return -add_or_unbounded(-left, right);
}

#endif
