/*
 * An observer that sorts what the tracker tells of into lanes, which the page stacks into rows.
 *
 * Its times count from 0, with the recordings laid end to end.
 */
#ifndef CONTRAIL_OUTPUT_VIEW_CHART_H
#define CONTRAIL_OUTPUT_VIEW_CHART_H

#include "analysis/tables/figures.h"
#include "output/view/gap_lanes.h"
#include "output/view/track.h"

#define MAX_DRAWN_CALL_DEPTH 64
#define LATEST_DRAWN_NS (INT64_C(1) << 61)

/* What a CPU executes. In a lane it is the index, and below that a bit for `is_interrupt`. */
struct execution_context {
    bool is_interrupt;
    unsigned index; /* Of the thread or the interrupt. */
};

/* Each comment says what the values are. */
enum lane_kind {
    /* Of a thread. */
    LANE_STATES,     /* The activity, and above it the index of the CPU or the wait. */
    LANE_WAKEUPS,    /* The waker's context plus 1, or 0. */
    LANE_EVENTS,     /* The event's class. */
    LANE_MISSES,     /* At the deadline: how late the job was, or 0 if the target reported it. */
    LANE_INVERSIONS, /* The owner's index. */
    LANE_CALLS,      /* The function. The part is the depth. */
    /* Of a CPU. */
    LANE_CPU,        /* The context. Idling is left out. */
    LANE_UNKNOWN,    /* Where it is not known what ran. */
    LANE_CPU_EVENTS, /* Those of no thread. */
    LANE_ALERTS,     /* Triggers and fatal errors. */
    /* Of an interrupt. The part is the CPU's index. */
    LANE_HANDLER,
    /* Of an event class. */
    LANE_COUNTER,
    /* Of a gap lane. */
    LANE_GAPS, /* Lost events. */
    /* Of a table's row. */
    LANE_LEVEL,
    LANE_HOLDS, /* The thread's index. */
    LANE_KIND_COUNT,
};

struct lane_traits {
    const char *name;
    unsigned aspects; /* Whose gaps leave it incomplete. */
    enum track_measure measure;
};

extern const struct lane_traits lane_kinds[LANE_KIND_COUNT];

#define NO_OWNER (-1)

struct lane {
    struct track track;
    enum lane_kind kind;
    int owner;
    unsigned part;
};

struct placed_recording {
    const struct recording_span *span;
    int64_t begin_ns;
    int64_t at_ns; /* Where on the timeline it begins. */
};

struct drawn_interrupt {
    const struct interrupt *interrupt;
    const struct traced_machine *machine;
};

struct chart {
    struct observer observer;
    const struct figures *figures;
    struct store store;
    GPtrArray *lanes;
    GArray *recordings; /* Of struct placed_recording. */

    /* What the lanes' values and owners refer to, by index. Some places are NULL. */
    GPtrArray *interrupts; /* Of struct drawn_interrupt. */
    GPtrArray *functions;
    GPtrArray *waits;
    GPtrArray *table_rows;
    struct gap_lanes gap_lanes;

    /* The rest is private. */
    struct double_buffer queue; /* Spans on their way to the lanes, which another thread fills. */
    struct placed_recording current;
    bool is_in_recording;
    struct lane_table {
        struct lane **lanes; /* A row of 2^part_bits for each owner. */
        size_t size;
        unsigned part_bits;
    } tables[LANE_KIND_COUNT];
    GHashTable *wait_indexes;
    GHashTable *table_row_indexes;
    GByteArray *class_roles;
};

struct chart *chart_create(struct tracker *tracker, struct figures *figures);
void chart_destroy(struct chart *chart);

static inline int64_t placed_time_ns(const struct placed_recording *recording, int64_t time_ns)
{
    uint64_t ns = (uint64_t)MAX(time_ns, recording->begin_ns) - (uint64_t)recording->begin_ns +
                  (uint64_t)recording->at_ns;
    return (int64_t)MIN(ns, LATEST_DRAWN_NS);
}

/* For a time in any recording. */
int64_t chart_place(const struct chart *chart, const struct recording_span *span, int64_t time_ns);

int64_t chart_end_ns(const struct chart *chart);

/* The key of the timeline's row for a row of a table, such as "t3". NULL if it has none. */
char *chart_name_place(const struct chart *chart, const struct row *row);

/* Whether the temporary file is in order. */
bool chart_check(struct chart *chart, GError **error);

/*
 * Call it before looking at the lanes. While a live trace goes on, it gives lanes also to what has
 * begun and not yet ended.
 */
void chart_catch_up(struct chart *chart);

/* As track_find(), with the span that a live trace has not finished. */
void chart_find(struct chart *chart, const struct lane *lane, struct track_query query,
                GArray *clusters);

#endif
