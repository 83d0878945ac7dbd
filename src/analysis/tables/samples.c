#include "analysis/tables/samples.h"

#include "base/small_array.h"

#include <math.h>
#include <stdbool.h>

#define BUCKETS_PER_OCTAVE (1 << BUCKET_BITS)

/* Histograms of a wider spread than this get logarithmic bins. */
#define LINEAR_SPREAD 16

void samples_init(struct samples *samples)
{
    *samples = (struct samples){.min = INT64_MAX, .max = INT64_MIN};
}

void samples_init_copy(struct samples *samples, const struct samples *original)
{
    samples_init(samples);
    for (uint64_t i = 0; original->bucket_count == 0 && i < original->count; i++)
        samples_add(samples, (int64_t)original->buckets[i]);
    if (original->bucket_count == 0)
        return;
    size_t size = original->bucket_count * sizeof *original->buckets;
    *samples = *original;
    samples->buckets = memcpy(g_malloc(size), original->buckets, size);
}

void samples_deinit(struct samples *samples)
{
    small_array_free(samples->buckets, samples->first_values);
}

void samples_add(struct samples *samples, int64_t value)
{
    if (G_LIKELY(value >= 0)) {
        samples_store(samples, value);
    } else {
        samples_store_slowly(samples, value);
        samples->count++;
        samples->total += value;
    }
    samples->min = MIN(samples->min, value);
    samples->max = MAX(samples->max, value);
}

int32_t signed_bucket_of(int64_t value)
{
    return value < 0 ? ~bucket_of(~value) : bucket_of(value);
}

static void cover(struct samples *samples, int32_t low, int32_t high)
{
    int32_t first = low & ~(BUCKETS_PER_OCTAVE - 1);
    uint32_t count = (uint32_t)((high | (BUCKETS_PER_OCTAVE - 1)) + 1 - first);
    if (count == samples->bucket_count)
        return;
    g_autofree uint64_t *old = samples->buckets;
    uint64_t *buckets = g_new0(uint64_t, count);
    if (samples->bucket_count > 0) {
        memcpy(buckets + (samples->first_bucket - first), old, samples->bucket_count * sizeof *old);
    } else {
        for (uint64_t i = 0; i < samples->count; i++)
            buckets[signed_bucket_of((int64_t)old[i]) - first]++;
    }
    samples->buckets = buckets;
    samples->first_bucket = first;
    samples->bucket_count = count;
}

void samples_store_slowly(struct samples *samples, int64_t value)
{
    uint64_t count = samples->count;
    uint64_t *values = samples->buckets;
    if (count < EXACT_VALUE_LIMIT) {
        values = SMALL_ARRAY_RESERVE(samples->buckets, count, samples->first_values);
        for (; count > 0 && (int64_t)values[count - 1] > value; count--)
            values[count] = values[count - 1];
        values[count] = (uint64_t)value;
        return;
    }
    bool has_buckets = samples->bucket_count > 0;
    int32_t low = has_buckets ? samples->first_bucket : signed_bucket_of((int64_t)values[0]);
    int32_t high = has_buckets ? low + (int32_t)samples->bucket_count - 1
                               : signed_bucket_of((int64_t)values[count - 1]);
    int32_t bucket = signed_bucket_of(value);
    cover(samples, MIN(low, bucket), MAX(high, bucket));
    samples->buckets[bucket - samples->first_bucket]++;
}

void samples_merge(struct samples *samples, const struct samples *others)
{
    for (uint64_t i = 0; others->bucket_count == 0 && i < others->count; i++)
        samples_add(samples, (int64_t)others->buckets[i]);
    if (others->bucket_count == 0)
        return;
    if (samples->bucket_count == 0) {
        struct samples merged;
        samples_init_copy(&merged, others);
        samples_merge(&merged, samples);
        samples_deinit(samples);
        *samples = merged;
        return;
    }
    int32_t end = MAX(samples->first_bucket + (int32_t)samples->bucket_count,
                      others->first_bucket + (int32_t)others->bucket_count);
    cover(samples, MIN(samples->first_bucket, others->first_bucket), end - 1);
    uint64_t *buckets = samples->buckets + (others->first_bucket - samples->first_bucket);
    for (uint32_t at = 0; at < others->bucket_count; at++)
        buckets[at] += others->buckets[at];
    samples->count += others->count;
    samples->total += others->total;
    samples->min = MIN(samples->min, others->min);
    samples->max = MAX(samples->max, others->max);
}

static struct percentile bucket_range(const struct samples *samples, uint32_t at)
{
    int32_t bucket = samples->first_bucket + (int32_t)at;
    int32_t mirrored = bucket < 0 ? ~bucket : bucket;
    int32_t shift = MAX(mirrored >> BUCKET_BITS, 1) - 1;
    int64_t inner = (int64_t)(mirrored - (shift << BUCKET_BITS)) << shift;
    int64_t outer = inner + ((INT64_C(1) << shift) - 1);
    int64_t low = MAX(bucket < 0 ? ~outer : inner, samples->min);
    int64_t high = MIN(bucket < 0 ? ~inner : outer, samples->max);
    return (struct percentile){low + (high - low) / 2, low, high};
}

static uint64_t rank_of(uint64_t count, unsigned per_mille)
{
    return MAX((count * per_mille + 999) / 1000, 1);
}

struct percentile samples_percentile(const struct samples *samples, unsigned per_mille)
{
    uint64_t rank = rank_of(samples->count, per_mille);
    if (samples->bucket_count == 0 || rank == samples->count) {
        int64_t value = rank == samples->count ? samples->max : (int64_t)samples->buckets[rank - 1];
        return (struct percentile){value, value, value};
    }
    uint32_t at = 0;
    for (uint64_t seen = samples->buckets[0]; seen < rank;)
        seen += samples->buckets[++at];
    return bucket_range(samples, at);
}

/* How many values may be, or surely are, no larger than this. */
static uint64_t count_up_to(const struct samples *samples, int64_t value, bool is_sure)
{
    if (value >= samples->max)
        return samples->count;
    if (value < samples->min)
        return 0;
    uint64_t count = 0;
    for (uint64_t i = 0; samples->bucket_count == 0 && i < samples->count; i++)
        count += (int64_t)samples->buckets[i] <= value;
    int32_t end = is_sure ? signed_bucket_of(value + 1) : signed_bucket_of(value) + 1;
    for (int32_t at = MIN(end - samples->first_bucket, (int32_t)samples->bucket_count); at > 0;)
        count += samples->buckets[--at];
    return MIN(count, samples->count - 1);
}

static int64_t find_rank(const struct samples *some, const struct samples *others, uint64_t rank,
                         bool is_sure)
{
    int64_t low = MIN(some->min, others->min);
    for (int64_t high = MAX(some->max, others->max); low < high;) {
        int64_t middle = low + (int64_t)(((uint64_t)high - (uint64_t)low) / 2);
        if (count_up_to(some, middle, is_sure) + count_up_to(others, middle, is_sure) >= rank)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

struct percentile samples_joint_percentile(const struct samples *some, const struct samples *others,
                                           unsigned per_mille)
{
    uint64_t rank = rank_of(some->count + others->count, per_mille);
    int64_t low = find_rank(some, others, rank, false);
    int64_t high = find_rank(some, others, rank, true);
    return (struct percentile){low + (high - low) / 2, low, high};
}

struct histogram samples_histogram(const struct samples *samples)
{
    struct histogram histogram = {0};
    int64_t min = samples->min;
    int64_t max = samples->max;
    double base = (double)MAX(min, 1);
    bool is_linear = min < 0 || (double)max <= base * LINEAR_SPREAD;
    double ratio = is_linear ? 0 : pow((double)max / base, 1.0 / HISTOGRAM_BINS);
    histogram.edges[0] = min;
    histogram.edges[HISTOGRAM_BINS] = max;
    for (int i = 1; i < HISTOGRAM_BINS; i++) {
        base *= ratio;
        histogram.edges[i] = is_linear
                                 ? min + (int64_t)(((double)max - (double)min) * i / HISTOGRAM_BINS)
                                 : (int64_t)base;
    }

    bool is_exact = samples->bucket_count == 0;
    uint32_t count = is_exact ? (uint32_t)samples->count : samples->bucket_count;
    unsigned bin = 0;
    for (uint32_t at = 0; at < count; at++) {
        uint64_t weight = is_exact ? 1 : samples->buckets[at];
        if (weight == 0)
            continue;
        int64_t value = is_exact ? (int64_t)samples->buckets[at] : bucket_range(samples, at).value;
        while (bin + 1 < HISTOGRAM_BINS && value >= histogram.edges[bin + 1])
            bin++;
        histogram.counts[bin] += weight;
    }
    return histogram;
}
