#include "base/merge.h"

void merge_resize(struct merge *merge, size_t count)
{
    merge->times = g_renew(int64_t, merge->times, count);
    merge->keys = g_renew(uint64_t, merge->keys, 2 * count);
    for (size_t source = merge->count; source < count; source++)
        merge->times[source] = MERGE_NEVER;
    merge->count = count;
    merge->max_elapsed = UINT64_MAX >> g_bit_storage(count);
    merge->source_mask = (UINT64_C(1) << g_bit_storage(count)) - 1;
    merge_rebuild(merge);
}

void merge_deinit(struct merge *merge)
{
    g_free(merge->times);
    g_free(merge->keys);
}

static uint64_t winner(const struct merge *merge, uint64_t left, uint64_t right)
{
    if ((left ^ right) > merge->source_mask)
        return MIN(left, right);
    size_t first = left & merge->source_mask;
    size_t second = right & merge->source_mask;
    if (merge->precedes)
        return merge->precedes(merge, first, second) ? left : right;
    if (merge->times[first] == merge->times[second])
        return MIN(left, right);
    return merge->times[first] < merge->times[second] ? left : right;
}

void merge_rebuild(struct merge *merge)
{
    int64_t earliest = MERGE_NEVER;
    for (size_t source = 0; source < merge->count; source++) {
        if (merge->times[source] != INT64_MIN)
            earliest = MIN(earliest, merge->times[source]);
    }
    merge->base = earliest == MERGE_NEVER ? 0 : earliest;
    for (size_t source = 0; source < merge->count; source++)
        merge->keys[merge->count + source] = merge_key(merge, source, merge->times[source]);
    for (size_t place = merge->count - 1; place > 0; place--)
        merge->keys[place] = winner(merge, merge->keys[2 * place], merge->keys[2 * place + 1]);
}

uint64_t merge_replay_from_tie(struct merge *merge, size_t place, uint64_t key)
{
    for (; place > 1; place /= 2) {
        merge->keys[place] = key;
        key = winner(merge, merge->keys[place ^ 1], key);
    }
    return merge->keys[1] = key;
}
