/*
 * Spans that follow one another, with a level-of-detail index.
 *
 * The spans lie packed in a store, in blocks of leaves. Memory holds a tree of summaries over the
 * leaves, so a query descends only until a summary fits in two cells of its answer, and costs as
 * much as it has cells.
 */
#ifndef CONTRAIL_OUTPUT_VIEW_TRACK_H
#define CONTRAIL_OUTPUT_VIEW_TRACK_H

#include "output/view/store.h"

enum {
    TRACK_FANOUT = 16,
    TRACK_LEVELS = 8,
};

/* What the values mean to a summary. */
enum track_measure {
    MEASURE_TIME,
    MEASURE_STATES,  /* The low bits are an enum activity. */
    MEASURE_SAMPLES, /* They are signed numbers. */
};

#define ACTIVITY_BITS 3

struct span {
    int64_t begin_ns; /* Not negative. */
    int64_t end_ns;
    uint64_t value;
};

/* Only drawn, never reported as a figure, so floats will do. */
struct summary {
    int64_t begin_ns;
    int64_t end_ns;
    union {
        struct {
            float busy_ns; /* Of states, those that are running. */
            float ready_ns;
            float longest_ns;
        };
        struct {
            float lowest;
            float highest;
            float last;
        };
    };
    uint32_t value; /* Of the longest span. */
};

/* Part of an answer: one span as it is, or several that lie within two cells. */
struct cluster {
    struct summary summary;
    uint64_t count;
    uint64_t value;
};

#define EVERY_SPAN (-1)

struct track_query {
    int64_t begin_ns;
    int64_t end_ns;
    int cell_bits;           /* A cell is 2^cell_bits ns. Or EVERY_SPAN. */
    const struct span *open; /* One more, after those of the track. Optional. */
};

/* Set `measure` and `store`, and zero the rest. */
struct track {
    struct span *pending; /* Fewer than make a leaf, or just enough. */
    uint32_t pending_count;
    uint32_t pending_capacity;
    int64_t end_ns;

    enum track_measure measure;
    struct store *store;
    struct text_buffer unsent; /* The packed leaves that do not yet make a block. */
    GArray *blocks;
    GArray *levels[TRACK_LEVELS]; /* Each summary stands for TRACK_FANOUT of the level below. */
};

void track_deinit(struct track *track);

/* What overlaps the span before is cut off. */
void track_append(struct track *track, const struct span *span);

uint64_t track_span_count(const struct track *track);

/* A query that does not touch this span finds nothing. */
struct span track_extent(const struct track *track);

/*
 * Fills `clusters` with what touches the query's times. Samples also get the one before, which
 * still holds at the beginning.
 */
void track_find(const struct track *track, const struct track_query *query, GArray *clusters);

#endif
