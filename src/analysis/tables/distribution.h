/* The instances of a figure: those that were seen whole, and what is known of all the others. */
#ifndef CONTRAIL_ANALYSIS_TABLES_DISTRIBUTION_H
#define CONTRAIL_ANALYSIS_TABLES_DISTRIBUTION_H

#include "analysis/explain/history.h"
#include "analysis/tables/samples.h"
#include "analysis/tables/series.h"

#define NO_VALUE INT64_MIN

enum statistic {
    STATISTIC_NONE,
    STATISTIC_COUNT,
    STATISTIC_MIN,
    STATISTIC_MEAN,
    STATISTIC_MAX,
    STATISTIC_TOTAL,
    STATISTIC_P50,
    STATISTIC_P90,
    STATISTIC_P99,
    STATISTIC_P999,
    STATISTIC_END,
};

/* Which way the truth may lie when part of the trace is missing. */
enum drift {
    MAY_GROW,
    MAY_SHRINK,
    MAY_MOVE,
};

struct statistic_kind {
    const char *name;
    enum drift drift;
    unsigned per_mille; /* Of a percentile. */
};

extern const struct statistic_kind statistics[STATISTIC_END];

/*
 * A number as it was observed, and the range of the true one. They are equal where it is exact.
 * The range is empty, with `low` above `high`, if there is no such number in any history.
 */
struct estimate {
    int64_t value; /* Or NO_VALUE. */
    int64_t low;
    int64_t high;       /* May be UNBOUNDED. */
    const char *cause;  /* Of the difference, as a clause. NULL if a gap is the cause. */
    bool is_unfinished; /* An instance that was not seen whole has raised `low`. */
};

extern const char percentile_error[]; /* A cause. */

/* One instance. */
struct sample {
    enum extent extent;
    int64_t value;
    int64_t below; /* By how much the truth may be less, */
    int64_t above; /* or more. */
    const char *cause;
    struct instance instance;
    bool is_borderline; /* It seems whole, but may be open or marginal. Then `above` is not 0. */
};

struct distribution {
    struct samples whole;
    struct incomplete *incomplete; /* NULL while all have been seen whole and exactly. */
    bool has_bounds;               /* Some that were seen whole are inexact. */
    int64_t floor;                 /* No instance can be less. It is 0 but for a signed figure. */
    struct instance worst;
    struct instance least;
    struct series *series; /* Of the whole ones. NULL unless the options ask for it. */
};

struct incomplete {
    /* The longest that was not seen whole, if that was longer than the worst. Or NO_VALUE. */
    int64_t longest;
    bool is_marginal;
    struct instance instance;

    /* The rest is private. */
    struct samples open;
    struct samples lows; /* The bounds of the whole ones, once any has been inexact. */
    struct samples highs;
    int64_t open_slack;        /* By how much an open one may be longer than that says. */
    uint64_t borderline_count; /* These are not among the lows and highs. */
    int64_t borderline_low;
    int64_t borderline_high;
    uint64_t cut_count;
    int64_t max_low;
    int64_t max_high;
    int64_t counted_max; /* The target's own lower bound of the maximum. */
    const char *cause;
    bool has_unseen;
    int64_t blur;
};

struct distribution *distribution_create(void);
void distribution_destroy(struct distribution *distribution, struct history *history);

/* Returns the instance that the sample has become, if it is the worst of its kind. */
struct instance *distribution_add(struct distribution *distribution, const struct sample *sample);

/* Allows for any number of instances up to that length or, if marginal, for one in the maximum. */
void distribution_allow(struct distribution *distribution, int64_t longest, bool is_marginal,
                        const char *cause);

/* The target has counted for itself that the maximum is at least `low`, which may be NO_VALUE, and
 * that no instance that went unseen is above `high`. */
void distribution_confine(struct distribution *distribution, int64_t low, int64_t high,
                          const char *cause);

/* The whole instances so far may have been pieces of others, so they only bound the maximum. */
void distribution_doubt_whole(struct distribution *distribution, const char *cause);

/* Allows for an error of up to this much, shared out among the instances in any way. */
void distribution_blur(struct distribution *distribution, int64_t error);

/* With `counts_unfinished`, an instance counts as soon as it has begun. */
struct estimate distribution_estimate(const struct distribution *distribution,
                                      enum statistic statistic, bool counts_unfinished);

/* The longest instance if it was not seen whole, or NULL. */
static inline const struct incomplete *
distribution_unfinished(const struct distribution *distribution)
{
    const struct incomplete *incomplete = distribution->incomplete;
    return incomplete && incomplete->longest > distribution->whole.max ? incomplete : NULL;
}

static inline const struct instance *distribution_longest(const struct distribution *distribution)
{
    return distribution_unfinished(distribution) ? &distribution->incomplete->instance
           : distribution->whole.count > 0       ? &distribution->worst
                                                 : NULL;
}

#endif
