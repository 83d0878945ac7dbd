/* Values: their exact count, extremes and sum, and their shape. */
#ifndef CONTRAIL_ANALYSIS_TABLES_SAMPLES_H
#define CONTRAIL_ANALYSIS_TABLES_SAMPLES_H

#include <glib.h>
#include <stdint.h>

/* Up to this many values are kept as they are. Then each octave gets 2^BUCKET_BITS buckets. */
#define EXACT_VALUE_LIMIT 128
#define BUCKET_BITS 6
#define PERCENTILE_ERROR_PERCENT 0.8

#define HISTOGRAM_BINS 12

struct samples {
    uint64_t count;
    int64_t min;
    int64_t max; /* INT64_MIN while there is none. */
    __int128 total;
    uint64_t *buckets; /* Or the values, while `bucket_count` is 0. */
    int32_t first_bucket;
    uint32_t bucket_count;
    uint64_t first_values[8];
};

struct percentile {
    int64_t value;
    int64_t low; /* The true value lies between these. */
    int64_t high;
};

/* Bin i holds the values from `edges[i]` up to the next edge, the last one included. */
struct histogram {
    int64_t edges[HISTOGRAM_BINS + 1];
    uint64_t counts[HISTOGRAM_BINS];
};

void samples_init(struct samples *samples);
void samples_init_copy(struct samples *samples, const struct samples *original);
void samples_deinit(struct samples *samples);

void samples_add(struct samples *samples, int64_t value);

/* The result is as if each of the others had been added, in whatever order. */
void samples_merge(struct samples *samples, const struct samples *others);

/* These need a count above 0. The rank is the nearest: 500 gives the lower median. */
struct percentile samples_percentile(const struct samples *samples, unsigned per_mille);
struct percentile samples_joint_percentile(const struct samples *some, const struct samples *others,
                                           unsigned per_mille);
struct histogram samples_histogram(const struct samples *samples);

/* Of a value that is not negative. The buckets of the others mirror these, from -1 down. */
static inline int32_t bucket_of(int64_t value)
{
    int shift = 63 - BUCKET_BITS - __builtin_clzll((uint64_t)value | 1 << BUCKET_BITS);
    return (int32_t)((shift << BUCKET_BITS) + (value >> shift));
}

int32_t signed_bucket_of(int64_t value);

void samples_store_slowly(struct samples *samples, int64_t value);

/* As samples_add(), for a value between the extremes that is not negative. */
static inline void samples_store(struct samples *samples, int64_t value)
{
    uint32_t at = (uint32_t)(bucket_of(value) - samples->first_bucket);
    if (G_LIKELY(at < samples->bucket_count))
        samples->buckets[at]++;
    else
        samples_store_slowly(samples, value);
    samples->count++;
    samples->total += (uint64_t)value;
}

#endif
