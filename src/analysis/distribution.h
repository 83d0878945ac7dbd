/* Durations: their exact count, extremes and sum, and their shape in bounded memory. */
#ifndef CONTRAIL_ANALYSIS_DISTRIBUTION_H
#define CONTRAIL_ANALYSIS_DISTRIBUTION_H

#include "analysis/model.h"

/* Up to this many values are kept as they are. Then each octave gets 2^BUCKET_BITS buckets. */
#define EXACT_VALUE_LIMIT 128
#define BUCKET_BITS 6
#define PERCENTILE_ERROR_PERCENT 0.8

#define HISTOGRAM_BINS 12

/* One occasion of a figure. */
struct instance {
    int64_t begin_ns;
    int64_t end_ns;
    const struct thread *thread; /* Whose time explains it. May be NULL. */
    const struct cpu *cpu;       /* For an interrupt, whose time explains it instead. */
    unsigned recording;

    /* The history's own. */
    unsigned waiting_number; /* Counts from 1. */
    GArray *causes;
};

struct distribution {
    uint64_t count;
    int64_t min_ns;
    int64_t max_ns;
    unsigned __int128 total_ns;
    uint64_t *buckets; /* Or the values, while `bucket_count` is 0. */
    uint32_t first_bucket;
    uint32_t bucket_count;
    uint64_t first_values[8];

    int64_t min_at_ns;
    unsigned min_recording;
    struct instance worst;

    /* The longest that was cut short, if it was longer than `max_ns` then. */
    int64_t unfinished_ns;
    struct instance *unfinished;
    struct distribution *cut_short; /* Of all that were, or NULL. */
};

struct percentile {
    int64_t ns;
    int64_t low_ns; /* The true value lies between these. */
    int64_t high_ns;
};

/* Bin i holds the values from `edges_ns[i]` up to the next edge, the last one included. */
struct histogram {
    int64_t edges_ns[HISTOGRAM_BINS + 1];
    uint64_t counts[HISTOGRAM_BINS];
};

struct distribution *distribution_create(void);
void distribution_destroy(struct distribution *distribution);

/* These three need a count above 0. The rank is the nearest: 500 gives the lower median. */
int64_t distribution_mean_ns(const struct distribution *distribution);
struct percentile distribution_percentile(const struct distribution *distribution,
                                          unsigned per_mille);
struct histogram distribution_histogram(const struct distribution *distribution);

/* The least that a percentile can be with those that were cut short. There must be one. */
int64_t distribution_least_percentile_ns(const struct distribution *distribution,
                                         unsigned per_mille);

static inline bool distribution_has_unfinished(const struct distribution *distribution)
{
    return distribution->unfinished_ns > distribution->max_ns;
}

static inline uint32_t bucket_of(int64_t ns)
{
    int shift = 63 - BUCKET_BITS - __builtin_clzll((uint64_t)ns | 1 << BUCKET_BITS);
    return (uint32_t)((shift << BUCKET_BITS) + (ns >> shift));
}

void distribution_store_slowly(struct distribution *distribution, int64_t ns);

/* The value is not negative. The caller keeps the extremes. */
static inline void distribution_store(struct distribution *distribution, int64_t ns)
{
    uint32_t at = bucket_of(ns) - distribution->first_bucket;
    if (G_LIKELY(at < distribution->bucket_count))
        distribution->buckets[at]++;
    else
        distribution_store_slowly(distribution, ns);
    distribution->count++;
    distribution->total_ns += (uint64_t)ns;
}

#endif
