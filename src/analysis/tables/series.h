/* The instances of a figure over time, in bounded memory. Of each run it keeps the two extremes. */
#ifndef CONTRAIL_ANALYSIS_TABLES_SERIES_H
#define CONTRAIL_ANALYSIS_TABLES_SERIES_H

#include "analysis/tracker/entities.h"

struct series_point {
    int64_t value;
    int64_t begin_ns;
    int64_t end_ns;
    const struct thread *thread; /* May be NULL. */
    const struct recording_span *span;
};

/* Instances that followed one another. */
struct series_run {
    struct series_point least;
    struct series_point most;
};

struct series {
    struct series_run *runs;
    unsigned run_count;
    uint64_t run_length;

    /* The rest is private. */
    uint64_t room; /* In the last run. */
    const struct tracker *tracker;
};

struct series *series_create(const struct tracker *tracker);
void series_destroy(struct series *series);

/* In the tracker's current recording. */
void series_add(struct series *series, int64_t value, int64_t begin_ns, int64_t end_ns,
                const struct thread *thread);

#endif
