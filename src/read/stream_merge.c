#include "read/stream_merge.h"

/* More streams than this do not stay in the caches. */
#define MANY_STREAMS 256
/* Whoever has lost one of the last matches will win soon. */
#define PREFETCHED_ROUNDS 3
#define PREFETCH_BYTES 1024

void stream_merge_deinit(struct stream_merge *merge)
{
    merge_deinit(&merge->order);
    g_free(merge->cursors);
}

static int64_t head_ns(const struct stream_cursor *cursor)
{
    const struct stream *stream = cursor->stream;
    if (stream->head == HEAD_NONE)
        return MERGE_NEVER;
    return stream->head == HEAD_EVENT ? cursor->at->event.time_ns : stream->time_ns;
}

int64_t stream_merge_earliest_ns(const struct stream_merge *merge)
{
    return head_ns(merge->earliest);
}

/* For events of the same time, it is Babeltrace's order. */
static bool precedes(const struct merge *order, size_t first_index, size_t second_index)
{
    const struct stream_cursor *cursors = ((const struct stream_merge *)order)->cursors;
    const struct stream_cursor *first = &cursors[first_index];
    const struct stream_cursor *second = &cursors[second_index];
    const struct stream *left = first->stream;
    const struct stream *right = second->stream;
    if (left->head == HEAD_NONE || right->head == HEAD_NONE)
        return left->head != HEAD_NONE;
    if (head_ns(first) != head_ns(second))
        return head_ns(first) < head_ns(second);
    if (left->trace_rank != right->trace_rank)
        return left->trace_rank < right->trace_rank;
    if (left->class_id != right->class_id)
        return left->class_id < right->class_id;
    if (left->id != right->id)
        return left->id < right->id;
    if (left->head <= HEAD_BROKEN_EVENT && right->head <= HEAD_BROKEN_EVENT &&
        first->at->event.plan->class->id != second->at->event.plan->class->id)
        return first->at->event.plan->class->id < second->at->event.plan->class->id;
    return left->origin.index < right->origin.index;
}

static void make_next_key(struct stream_merge *merge, size_t index)
{
    struct stream_cursor *cursor = &merge->cursors[index];
    if (cursor->at != cursor->last)
        cursor->next_key = merge_key(&merge->order, index, cursor->at[1].event.time_ns);
}

static void find_earliest(struct stream_merge *merge)
{
    struct stream_cursor *first = &merge->cursors[merge_first(&merge->order)];
    merge->earliest = first->stream->head != HEAD_NONE ? first : NULL;
}

void stream_merge_begin(struct stream_merge *merge, const GPtrArray *streams)
{
    merge->cursors = g_renew(struct stream_cursor, merge->cursors, streams->len);
    for (unsigned i = 0; i < streams->len; i++) {
        struct stream *stream = streams->pdata[i];
        if (stream->head != HEAD_NONE)
            merge->cursors[merge->cursor_count++] =
                (struct stream_cursor){stream, stream->at, stream->last, 0};
    }
    if (merge->cursor_count == 0)
        return;
    merge->order.precedes = precedes;
    merge_resize(&merge->order, merge->cursor_count);
    for (size_t i = 0; i < merge->cursor_count; i++)
        merge->order.times[i] = head_ns(&merge->cursors[i]);
    merge_rebuild(&merge->order);
    for (size_t i = 0; i < merge->cursor_count; i++)
        make_next_key(merge, i);
    find_earliest(merge);
}

void stream_merge_end(struct stream_merge *merge)
{
    for (size_t i = 0; i < merge->cursor_count; i++)
        merge->cursors[i].stream->at = merge->cursors[i].at;
    merge->cursor_count = 0;
    merge->earliest = NULL;
}

static void replay_earliest(struct stream_merge *merge)
{
    merge_set(&merge->order, (size_t)(merge->earliest - merge->cursors), head_ns(merge->earliest));
    find_earliest(merge);
}

void stream_merge_replay(struct stream_merge *merge)
{
    merge->earliest->at = merge->earliest->stream->at;
    merge->earliest->last = merge->earliest->stream->last;
    make_next_key(merge, (size_t)(merge->earliest - merge->cursors));
    replay_earliest(merge);
}

const struct placed_event *stream_merge_take_burst(struct stream_merge *merge, size_t *count)
{
    const struct placed_event *first = merge->earliest->at;
    *count = (size_t)(merge->earliest->last - first);
    merge->earliest->at = merge->earliest->last;
    if (*count > 0)
        replay_earliest(merge);
    return first;
}

__attribute__((always_inline)) static inline void prefetch_rivals(const struct stream_merge *merge,
                                                                  size_t winner)
{
    size_t place = merge->order.count + winner;
    unsigned rounds = MAX(g_bit_storage(place) - 1, PREFETCHED_ROUNDS);
    for (place >>= rounds - PREFETCHED_ROUNDS; place > 1; place /= 2) {
        const struct placed_event *at =
            merge->cursors[merge->order.keys[place ^ 1] & merge->order.source_mask].at;
        for (size_t offset = 0; offset < 3 * sizeof *at; offset += 64)
            __builtin_prefetch((const char *)at + offset);
    }
}

/* Another core may have read this memory since it was last filled, and must first give it up. */
__attribute__((always_inline)) static inline void prefetch_for_writing(const void *filled)
{
    __builtin_prefetch((const char *)filled + PREFETCH_BYTES, 1);
}

size_t stream_merge_take_events(struct stream_merge *merge, struct event *events,
                                const uint8_t **places, size_t count, int64_t limit_ns)
{
    size_t winner = (size_t)(merge->earliest - merge->cursors);
    size_t taken = 0;
    for (; taken < count; taken++) {
        struct stream_cursor *cursor = &merge->cursors[winner];
        const struct placed_event *at = cursor->at;
        if (G_UNLIKELY(at == cursor->last || at->event.time_ns > limit_ns))
            break;
        events[taken] = at->event;
        prefetch_for_writing(&events[taken]);
        if (places) {
            places[taken] = at->place;
            prefetch_for_writing(&places[taken]);
        }
        uint64_t key = cursor->next_key;
        cursor->at = at + 1;
        cursor->next_key = merge_key(&merge->order, winner, at[2].event.time_ns);
        winner = merge_replay(&merge->order, winner, key);
        if (G_UNLIKELY(merge->order.count > MANY_STREAMS))
            prefetch_rivals(merge, winner);
    }
    merge->earliest = &merge->cursors[winner];
    return taken;
}
