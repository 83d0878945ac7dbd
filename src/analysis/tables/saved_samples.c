#include "analysis/tables/saved_samples.h"

#include "analysis/tables/saved_rows.h"

#define MAX_BORDERLINE (1 << 20) /* Each costs time in every estimate. */

/* Pairs of a bucket's number, less that of the one before, and its count. */
static void add_buckets(struct text_buffer *json, const struct samples *samples)
{
    json_begin_array(json, "buckets");
    int64_t last = 0;
    for (uint32_t at = 0; at < samples->bucket_count; at++) {
        if (samples->buckets[at] == 0)
            continue;
        json_add_signed(json, NULL, samples->first_bucket + (int64_t)at - last);
        json_add_unsigned(json, NULL, samples->buckets[at]);
        last = samples->first_bucket + (int64_t)at;
    }
    json_end_array(json);
}

static void add_samples(struct text_buffer *json, const char *key, const struct samples *samples)
{
    if (samples->count == 0)
        return;
    if (samples->bucket_count == 0) {
        json_begin_array(json, key);
        for (uint64_t i = 0; i < samples->count; i++)
            json_add_signed(json, NULL, (int64_t)samples->buckets[i]);
        json_end_array(json);
        return;
    }
    json_begin_object(json, key);
    json_add_signed(json, "min", samples->min);
    json_add_signed(json, "max", samples->max);
    json_add_unsigned(json, "total", (uint64_t)samples->total);
    if (samples->total >> 64)
        json_add_signed(json, "total_high", (int64_t)(samples->total >> 64));
    add_buckets(json, samples);
    json_end_object(json);
}

void json_add_instances(struct text_buffer *json, const struct distribution *distribution,
                        int64_t blur)
{
    const struct incomplete *incomplete = distribution->incomplete;
    json_begin_object(json, "instances");
    add_samples(json, "whole", &distribution->whole);
    if (distribution->has_bounds) {
        if (incomplete->lows.count == 0)
            json_add_word(json, "lows", "[]");
        add_samples(json, "lows", &incomplete->lows);
        add_samples(json, "highs", &incomplete->highs);
        if (incomplete->borderline_count > 0) {
            json_begin_object(json, "borderline");
            json_add_unsigned(json, "count", incomplete->borderline_count);
            json_add_signed(json, "low", incomplete->borderline_low);
            json_add_signed(json, "high", incomplete->borderline_high);
            json_end_object(json);
        }
    }
    if (incomplete) {
        add_samples(json, "open", &incomplete->open);
        if (incomplete->open_slack > 0)
            json_add_signed(json, "open_slack", incomplete->open_slack);
        blur = add_or_unbounded(blur, incomplete->blur);
    }
    if (blur > 0)
        json_add_signed(json, "blur", blur);
    json_end_object(json);
}

static bool read_values(struct samples *samples, const struct json_object *saved)
{
    for (size_t i = 0; i < saved_length(saved); i++) {
        int64_t value = json_object_get_int64(saved_element(saved, i));
        if (value == NO_VALUE || i == EXACT_VALUE_LIMIT)
            return false;
        samples_add(samples, value);
    }
    return true;
}

static bool read_buckets(struct samples *samples, const struct json_object *pairs)
{
    uint64_t at = (uint64_t)-samples->first_bucket;
    for (size_t i = 0; i < saved_length(pairs); i += 2) {
        at += (uint64_t)json_object_get_int64(saved_element(pairs, i));
        uint64_t count = json_object_get_uint64(saved_element(pairs, i + 1));
        if (at >= samples->bucket_count || count > MAX_SAVED_INSTANCES - samples->count)
            return false;
        samples->buckets[at] += count;
        samples->count += count;
    }
    return samples->count > EXACT_VALUE_LIMIT;
}

/* The samples must be empty. */
static bool read_samples(struct samples *samples, const struct json_object *saved)
{
    if (!json_object_is_type(saved, json_type_object))
        return read_values(samples, saved);
    int64_t min = saved_amount(saved_member(saved, "min"), UNIT_COUNT);
    int64_t max = saved_amount(saved_member(saved, "max"), UNIT_COUNT);
    if (min == NO_VALUE || min > max)
        return false;
    *samples = (struct samples){
        .min = min,
        .max = max,
        .total = json_object_get_int64(saved_member(saved, "total_high")) * ((__int128)1 << 64) +
                 json_object_get_uint64(saved_member(saved, "total")),
        .first_bucket = signed_bucket_of(min),
        .bucket_count = (uint32_t)(signed_bucket_of(max) - signed_bucket_of(min) + 1),
    };
    samples->buckets = g_new0(uint64_t, samples->bucket_count);
    return read_buckets(samples, saved_member(saved, "buckets")) &&
           samples->total >= (__int128)min * samples->count &&
           samples->total <= (__int128)max * samples->count;
}

/* A whole instance that has no bounds and is not borderline may be a piece of any other. */
static bool read_borderline(struct distribution *read, const struct json_object *saved)
{
    struct incomplete *incomplete = read->incomplete;
    uint64_t count = (uint64_t)saved_count(saved, "count");
    if (count > 0 && count <= MAX_BORDERLINE) {
        incomplete->borderline_count = count;
        incomplete->borderline_low =
            MAX(saved_amount(saved_member(saved, "low"), UNIT_COUNT), -UNBOUNDED);
        incomplete->borderline_high = json_object_get_int64(saved_member(saved, "high"));
    }
    uint64_t bounded = incomplete->lows.count + incomplete->borderline_count;
    if (bounded < read->whole.count)
        distribution_blur(read, UNBOUNDED);
    return incomplete->lows.count == incomplete->highs.count && bounded <= read->whole.count &&
           (incomplete->borderline_count == 0 ||
            incomplete->borderline_low <= incomplete->borderline_high);
}

bool distribution_add_saved(struct distribution *distribution, const struct json_object *saved)
{
    struct distribution *read = distribution_create();
    distribution_blur(read, saved_count(saved, "blur"));
    struct incomplete *incomplete = read->incomplete;
    incomplete->open_slack = saved_count(saved, "open_slack");
    read->has_bounds = saved_member(saved, "lows") != NULL;
    bool is_valid = read_samples(&read->whole, saved_member(saved, "whole")) &&
                    read_samples(&incomplete->open, saved_member(saved, "open")) &&
                    read_samples(&incomplete->lows, saved_member(saved, "lows")) &&
                    read_samples(&incomplete->highs, saved_member(saved, "highs")) &&
                    (!read->has_bounds || read_borderline(read, saved_member(saved, "borderline")));
    is_valid &= MIN(MIN(read->whole.min, incomplete->open.min),
                    MIN(incomplete->lows.min, incomplete->highs.min)) >= distribution->floor;
    is_valid &= incomplete->borderline_low >= distribution->floor;
    if (is_valid)
        distribution_add_instances(distribution, read);
    distribution_destroy(read, NULL);
    return is_valid;
}

void distribution_add_instances(struct distribution *distribution, const struct distribution *other)
{
    const struct incomplete *more = other->incomplete;
    distribution_blur(distribution, more ? more->blur : 0);
    struct incomplete *own = distribution->incomplete;
    if (other->has_bounds && !distribution->has_bounds) {
        distribution->has_bounds = true;
        samples_merge(&own->lows, &distribution->whole);
        samples_merge(&own->highs, &distribution->whole);
    }
    if (distribution->has_bounds) {
        samples_merge(&own->lows, other->has_bounds ? &more->lows : &other->whole);
        samples_merge(&own->highs, other->has_bounds ? &more->highs : &other->whole);
    }
    samples_merge(&distribution->whole, &other->whole);
    if (more) {
        samples_merge(&own->open, &more->open);
        own->open_slack = MAX(own->open_slack, more->open_slack);
        own->borderline_count += more->borderline_count;
        own->borderline_low = MIN(own->borderline_low, more->borderline_low);
        own->borderline_high = MAX(own->borderline_high, more->borderline_high);
    }
}
