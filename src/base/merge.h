/*
 * Tells which of several sources comes first in time, as their times change.
 *
 * It is a tournament. A key is the time since `base`, as far as it fits, above the number of a
 * source. So a match is one minimum, with no branch, which no processor could predict.
 */
#ifndef CONTRAIL_BASE_MERGE_H
#define CONTRAIL_BASE_MERGE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The time of a source that has nothing. */
#define MERGE_NEVER INT64_MAX

/* A zeroed one has no sources. */
struct merge {
    size_t count;
    int64_t *times;
    /* Places count from 1, and n holds the winner of 2n and 2n + 1. The sources begin at `count`.
     */
    uint64_t *keys;
    int64_t base;
    uint64_t max_elapsed;
    uint64_t source_mask;

    /* Optional: orders sources whose keys do not. Otherwise it is by time, and then by number. */
    bool (*precedes)(const struct merge *merge, size_t first, size_t second);
};

/* Sets the number of sources, at least 1. Those that stay keep their times, and new ones have none.
 */
void merge_resize(struct merge *merge, size_t count);
void merge_deinit(struct merge *merge);

/* Plays every match, after `times` have been written to. */
void merge_rebuild(struct merge *merge);

/* Changes a source's time, in any unit. It takes O(log count). */
static inline void merge_set(struct merge *merge, size_t source, int64_t time);

static inline size_t merge_first(const struct merge *merge)
{
    return merge->keys[1] & merge->source_mask;
}

static inline int64_t merge_first_time(const struct merge *merge)
{
    return merge->times[merge_first(merge)];
}

/* The earliest of the other sources: how far the first may run. */
static inline int64_t merge_second_time(const struct merge *merge)
{
    int64_t time = MERGE_NEVER;
    for (size_t place = merge->count + merge_first(merge); place > 1; place /= 2)
        time = MIN(time, merge->times[merge->keys[place ^ 1] & merge->source_mask]);
    return time;
}

/* The two halves of merge_set(), for a caller that keeps the times and has its own `precedes`. */
static inline uint64_t merge_key(const struct merge *merge, size_t source, int64_t time)
{
    uint64_t elapsed = (uint64_t)MAX(time, merge->base) - (uint64_t)merge->base;
    return MIN(elapsed, merge->max_elapsed) * (merge->source_mask + 1) | source;
}

uint64_t merge_replay_from_tie(struct merge *merge, size_t place, uint64_t key);

/* Returns the first source. */
static inline size_t merge_replay(struct merge *merge, size_t source, uint64_t key)
{
    uint64_t *keys = merge->keys;
    uint64_t mask = merge->source_mask;
    for (size_t place = merge->count + source; place > 1; place /= 2) {
        uint64_t rival = keys[place ^ 1];
        if (G_UNLIKELY((rival ^ key) <= mask))
            return merge_replay_from_tie(merge, place, key) & mask;
        keys[place] = key;
        key = MIN(rival, key);
    }
    keys[1] = key;
    return key & mask;
}

static inline void merge_set(struct merge *merge, size_t source, int64_t time)
{
    merge->times[source] = time;
    merge_replay(merge, source, merge_key(merge, source, time));
}

#endif
