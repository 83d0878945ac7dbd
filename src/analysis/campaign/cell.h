/*
 * One figure of one row, over any number of runs. Merging is associative, so runs pool to the same
 * result however they are grouped. Where runs tie, the first is named.
 */
#ifndef CONTRAIL_ANALYSIS_CAMPAIGN_CELL_H
#define CONTRAIL_ANALYSIS_CAMPAIGN_CELL_H

#include "analysis/tables/table.h"

/* A number, and where the truth lies. As for an estimate, the range may be empty. */
struct bounded {
    int64_t value; /* Or NO_VALUE. */
    int64_t low;   /* -UNBOUNDED if there is no limit. */
    int64_t high;
};

#define NO_NUMBER ((struct bounded){NO_VALUE, 1, 0})

/* Runs count from 1. Here, in a rise and in the instances, a negated column's values are so. */
struct worst_case {
    unsigned run; /* 0 if there is none. */
    int64_t value;
    struct json_object *details; /* As its run's JSON has them. */
};

/* A run in which the maximum rose. */
struct rise {
    unsigned run;
    int64_t max;
};

struct pooled_distribution {
    struct distribution *instances;
    struct bounded ranges[STATISTIC_END]; /* Of the count, the extremes and the total. */
    struct worst_case worst;
    struct worst_case unfinished;
    GArray *growth; /* Of struct rise. */
};

struct pooled_cell {
    const struct column *column;

    /* Of a number. An extreme comes from one run, and a sum's time from the first that has one. */
    struct bounded number;
    unsigned run;
    int64_t time_ns; /* As that run showed it, or NO_VALUE. */

    struct pooled_distribution *distribution; /* NULL while no run may have had an instance. */
};

void pooled_cell_init(struct pooled_cell *cell, const struct column *column);
void pooled_cell_deinit(struct pooled_cell *cell);

struct pooled_distribution *pooled_cell_use_distribution(struct pooled_cell *cell);

/* The other's runs are numbered from `earlier_runs` + 1 in the result. */
void pooled_cell_merge(struct pooled_cell *cell, const struct pooled_cell *other,
                       unsigned earlier_runs);

/* Allows for a run that does not show the figure. No instance there was longer than this. */
void pooled_cell_allow_unseen(struct pooled_cell *cell, int64_t longest_ns);

void bounded_merge(struct bounded *range, struct bounded other, enum pooling pooling);

/* Of a distribution, or of a number that is no ratio. */
struct estimate pooled_cell_estimate(const struct pooled_cell *cell, enum statistic statistic);

/* The longest instance if it was not seen whole, or NULL. */
static inline const struct worst_case *pooled_unfinished(const struct pooled_distribution *pooled)
{
    return pooled->unfinished.value > pooled->worst.value ? &pooled->unfinished : NULL;
}

static inline bool pooled_cell_has_instance(const struct pooled_cell *cell)
{
    const struct pooled_distribution *pooled = cell->distribution;
    return pooled && (pooled->worst.run || pooled->unfinished.run);
}

/* How a statistic follows from those of the runs. 0 if it takes the instances to know. */
extern const enum pooling statistic_poolings[STATISTIC_END];

#endif
