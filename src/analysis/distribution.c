#include "analysis/distribution.h"

#include "analysis/small_array.h"

#include <math.h>

#define BUCKETS_PER_OCTAVE (1U << BUCKET_BITS)

/* Histograms of a wider spread than this get logarithmic bins. */
#define LINEAR_SPREAD 16

struct distribution *distribution_create(void)
{
    struct distribution *distribution = g_new(struct distribution, 1);
    *distribution = (struct distribution){.min_ns = INT64_MAX, .max_ns = -1, .unfinished_ns = -1};
    return distribution;
}

void distribution_destroy(struct distribution *distribution)
{
    if (distribution->unfinished)
        g_clear_pointer(&distribution->unfinished->causes, g_array_unref);
    g_clear_pointer(&distribution->cut_short, distribution_destroy);
    g_clear_pointer(&distribution->worst.causes, g_array_unref);
    g_free(distribution->unfinished);
    small_array_free(distribution->buckets, distribution->first_values);
    g_free(distribution);
}

static void cover(struct distribution *distribution, uint32_t low, uint32_t high)
{
    uint32_t first = low & ~(BUCKETS_PER_OCTAVE - 1);
    uint32_t count = (high | (BUCKETS_PER_OCTAVE - 1)) + 1 - first;
    g_autofree uint64_t *old = distribution->buckets;
    uint64_t *buckets = g_new0(uint64_t, count);
    if (distribution->bucket_count > 0) {
        memcpy(buckets + (distribution->first_bucket - first), old,
               distribution->bucket_count * sizeof *old);
    } else {
        for (uint64_t i = 0; i < distribution->count; i++)
            buckets[bucket_of((int64_t)old[i]) - first]++;
    }
    distribution->buckets = buckets;
    distribution->first_bucket = first;
    distribution->bucket_count = count;
}

void distribution_store_slowly(struct distribution *distribution, int64_t ns)
{
    uint64_t count = distribution->count;
    uint64_t *values = distribution->buckets;
    if (count < EXACT_VALUE_LIMIT) {
        values = SMALL_ARRAY_RESERVE(distribution->buckets, count, distribution->first_values);
        for (; count > 0 && values[count - 1] > (uint64_t)ns; count--)
            values[count] = values[count - 1];
        values[count] = (uint64_t)ns;
        return;
    }
    bool has_buckets = distribution->bucket_count > 0;
    uint32_t low = has_buckets ? distribution->first_bucket : bucket_of((int64_t)values[0]);
    uint32_t high =
        has_buckets ? low + distribution->bucket_count - 1 : bucket_of((int64_t)values[count - 1]);
    uint32_t bucket = bucket_of(ns);
    cover(distribution, MIN(low, bucket), MAX(high, bucket));
    distribution->buckets[bucket - distribution->first_bucket]++;
}

int64_t distribution_mean_ns(const struct distribution *distribution)
{
    return (int64_t)((distribution->total_ns + distribution->count / 2) / distribution->count);
}

static struct percentile bucket_range(const struct distribution *distribution, uint32_t at)
{
    uint32_t bucket = distribution->first_bucket + at;
    uint32_t shift = MAX(bucket >> BUCKET_BITS, 1) - 1;
    int64_t low_ns = (int64_t)(bucket - (shift << BUCKET_BITS)) << shift;
    int64_t high_ns = MIN(low_ns + ((INT64_C(1) << shift) - 1), distribution->max_ns);
    low_ns = MAX(low_ns, distribution->min_ns);
    return (struct percentile){low_ns + (high_ns - low_ns) / 2, low_ns, high_ns};
}

static uint64_t rank_of(uint64_t count, unsigned per_mille)
{
    return MAX((count * per_mille + 999) / 1000, 1);
}

struct percentile distribution_percentile(const struct distribution *distribution,
                                          unsigned per_mille)
{
    uint64_t rank = rank_of(distribution->count, per_mille);
    if (distribution->bucket_count == 0 || rank == distribution->count) {
        int64_t ns = rank == distribution->count ? distribution->max_ns
                                                 : (int64_t)distribution->buckets[rank - 1];
        return (struct percentile){ns, ns, ns};
    }
    uint32_t at = 0;
    for (uint64_t seen = distribution->buckets[0]; seen < rank;)
        seen += distribution->buckets[++at];
    return bucket_range(distribution, at);
}

/* How many values may be no longer than this. */
static uint64_t count_up_to(const struct distribution *distribution, int64_t ns)
{
    if (ns >= distribution->max_ns)
        return distribution->count;
    uint64_t count = 0;
    for (uint64_t i = 0; distribution->bucket_count == 0 && i < distribution->count; i++)
        count += (int64_t)distribution->buckets[i] <= ns;
    for (uint32_t at = 0; at < distribution->bucket_count; at++)
        count += bucket_range(distribution, at).low_ns <= ns ? distribution->buckets[at] : 0;
    return MIN(count, distribution->count - 1);
}

int64_t distribution_least_percentile_ns(const struct distribution *distribution,
                                         unsigned per_mille)
{
    const struct distribution *cut_short = distribution->cut_short;
    uint64_t rank = rank_of(distribution->count + cut_short->count, per_mille);
    int64_t low_ns = 0;
    for (int64_t high_ns = MAX(distribution->max_ns, cut_short->max_ns); low_ns < high_ns;) {
        int64_t middle_ns = low_ns + (high_ns - low_ns) / 2;
        if (count_up_to(distribution, middle_ns) + count_up_to(cut_short, middle_ns) >= rank)
            high_ns = middle_ns;
        else
            low_ns = middle_ns + 1;
    }
    return low_ns;
}

struct histogram distribution_histogram(const struct distribution *distribution)
{
    struct histogram histogram = {0};
    int64_t min_ns = distribution->min_ns;
    int64_t max_ns = distribution->max_ns;
    double base = (double)MAX(min_ns, 1);
    bool is_linear = (double)max_ns <= base * LINEAR_SPREAD;
    double ratio = is_linear ? 0 : pow((double)max_ns / base, 1.0 / HISTOGRAM_BINS);
    histogram.edges_ns[0] = min_ns;
    histogram.edges_ns[HISTOGRAM_BINS] = max_ns;
    for (int i = 1; i < HISTOGRAM_BINS; i++) {
        base *= ratio;
        histogram.edges_ns[i] =
            is_linear ? min_ns + (int64_t)((double)(max_ns - min_ns) * i / HISTOGRAM_BINS)
                      : (int64_t)base;
    }

    bool is_exact = distribution->bucket_count == 0;
    uint32_t count = is_exact ? (uint32_t)distribution->count : distribution->bucket_count;
    unsigned bin = 0;
    for (uint32_t at = 0; at < count; at++) {
        uint64_t weight = is_exact ? 1 : distribution->buckets[at];
        if (weight == 0)
            continue;
        int64_t ns =
            is_exact ? (int64_t)distribution->buckets[at] : bucket_range(distribution, at).ns;
        while (bin + 1 < HISTOGRAM_BINS && ns >= histogram.edges_ns[bin + 1])
            bin++;
        histogram.counts[bin] += weight;
    }
    return histogram;
}
