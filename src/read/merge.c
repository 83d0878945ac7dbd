#include "read/merge.h"

/* More streams than this do not stay in the caches. */
#define CROWD 256
/* Whoever has lost one of the last matches will win soon. */
#define PREFETCHED_ROUNDS 3
#define PREFETCH_BYTES 1024

void merge_deinit(struct merge *merge)
{
    g_free(merge->entrants);
    g_free(merge->losers);
}

static int64_t head_ns(const struct entrant *entrant)
{
    const struct stream *stream = entrant->stream;
    if (stream->head == HEAD_NONE)
        return INT64_MAX;
    return stream->head == HEAD_EVENT ? entrant->at->event.time_ns : stream->time_ns;
}

int64_t merge_earliest_ns(const struct merge *merge)
{
    return head_ns(merge->earliest);
}

static inline uint64_t make_key(const struct merge *merge, int64_t time_ns, uint64_t entrant)
{
    uint64_t elapsed_ns = (uint64_t)MAX(time_ns, merge->base_ns) - (uint64_t)merge->base_ns;
    return MIN(elapsed_ns, merge->max_elapsed_ns) * (merge->entrant_mask + 1) | entrant;
}

static uint64_t head_key(const struct merge *merge, size_t entrant)
{
    return make_key(merge, head_ns(&merge->entrants[entrant]), entrant);
}

/* For events of the same time, it is Babeltrace's order. */
static bool precedes(const struct entrant *first, const struct entrant *second)
{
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

/* Returns the winner. */
static uint64_t play_match(struct merge *merge, size_t match, uint64_t left, uint64_t right)
{
    uint64_t mask = merge->entrant_mask;
    bool left_wins = (left ^ right) > mask
                         ? left < right
                         : precedes(&merge->entrants[left & mask], &merge->entrants[right & mask]);
    merge->losers[match] = left_wins ? right : left;
    return left_wins ? left : right;
}

static void enter(struct merge *merge, size_t entrant, struct stream *stream)
{
    int64_t next_ns = stream->at != stream->last ? stream->at[1].event.time_ns : 0;
    merge->entrants[entrant] =
        (struct entrant){stream, stream->at, stream->last, make_key(merge, next_ns, entrant)};
}

static uint64_t play_all(struct merge *merge, size_t place)
{
    if (place >= merge->entrant_count)
        return head_key(merge, place - merge->entrant_count);
    uint64_t left = play_all(merge, 2 * place);
    return play_match(merge, place, left, play_all(merge, 2 * place + 1));
}

static void crown(struct merge *merge, uint64_t key)
{
    struct entrant *winner = &merge->entrants[key & merge->entrant_mask];
    merge->earliest = winner->stream->head != HEAD_NONE ? winner : NULL;
}

void merge_begin(struct merge *merge, const GPtrArray *streams)
{
    *merge = (struct merge){
        .entrants = g_renew(struct entrant, merge->entrants, streams->len),
        .losers = g_renew(uint64_t, merge->losers, streams->len),
        .base_ns = INT64_MAX,
        .max_elapsed_ns = UINT64_MAX >> g_bit_storage(streams->len),
        .entrant_mask = (UINT64_C(1) << g_bit_storage(streams->len)) - 1,
    };
    for (unsigned i = 0; i < streams->len; i++) {
        const struct stream *stream = streams->pdata[i];
        if (stream->head == HEAD_EVENT)
            merge->base_ns = MIN(merge->base_ns, stream->at->event.time_ns);
        else if (stream->head != HEAD_NONE && stream->time_ns != INT64_MIN)
            merge->base_ns = MIN(merge->base_ns, stream->time_ns);
    }
    for (unsigned i = 0; i < streams->len; i++) {
        if (((struct stream *)streams->pdata[i])->head != HEAD_NONE)
            enter(merge, merge->entrant_count++, streams->pdata[i]);
    }
    if (merge->entrant_count > 0)
        crown(merge, play_all(merge, 1));
}

void merge_end(struct merge *merge)
{
    for (size_t i = 0; i < merge->entrant_count; i++)
        merge->entrants[i].stream->at = merge->entrants[i].at;
    merge->entrant_count = 0;
    merge->earliest = NULL;
}

G_GNUC_NO_INLINE static uint64_t replay_from_tie(struct merge *merge, size_t match, uint64_t key)
{
    for (; match > 0; match /= 2)
        key = play_match(merge, match, merge->losers[match], key);
    return key;
}

/* Returns the new winner's key. */
static inline uint64_t replay(struct merge *merge, size_t entrant, uint64_t key)
{
    uint64_t *losers = merge->losers;
    uint64_t mask = merge->entrant_mask;
    for (size_t match = (merge->entrant_count + entrant) / 2; match > 0; match /= 2) {
        uint64_t rival = losers[match];
        if (G_UNLIKELY((rival ^ key) <= mask))
            return replay_from_tie(merge, match, key);
        losers[match] = MAX(rival, key);
        key = MIN(rival, key);
    }
    return key;
}

static void replay_earliest(struct merge *merge)
{
    size_t entrant = (size_t)(merge->earliest - merge->entrants);
    crown(merge, replay(merge, entrant, head_key(merge, entrant)));
}

void merge_replay(struct merge *merge)
{
    enter(merge, (size_t)(merge->earliest - merge->entrants), merge->earliest->stream);
    replay_earliest(merge);
}

const struct placed_event *merge_take_burst(struct merge *merge, size_t *count)
{
    const struct placed_event *first = merge->earliest->at;
    *count = (size_t)(merge->earliest->last - first);
    merge->earliest->at = merge->earliest->last;
    if (*count > 0)
        replay_earliest(merge);
    return first;
}

__attribute__((always_inline)) static inline void prefetch_rivals(const struct merge *merge,
                                                                  size_t winner)
{
    size_t place = merge->entrant_count + winner;
    for (size_t match = place >> (g_bit_storage(place) - PREFETCHED_ROUNDS); match > 0;
         match /= 2) {
        const struct placed_event *at =
            merge->entrants[merge->losers[match] & merge->entrant_mask].at;
        for (size_t offset = 0; offset < 3 * sizeof *at; offset += 64)
            __builtin_prefetch((const char *)at + offset);
    }
}

/* Another core may have read this memory since it was last filled, and must first give it up. */
__attribute__((always_inline)) static inline void prefetch_for_writing(const void *filled)
{
    __builtin_prefetch((const char *)filled + PREFETCH_BYTES, 1);
}

size_t merge_take_events(struct merge *merge, struct event *events, const uint8_t **places,
                         size_t count, int64_t limit_ns)
{
    size_t winner = (size_t)(merge->earliest - merge->entrants);
    size_t taken = 0;
    for (; taken < count; taken++) {
        struct entrant *entrant = &merge->entrants[winner];
        const struct placed_event *at = entrant->at;
        if (G_UNLIKELY(at == entrant->last || at->event.time_ns > limit_ns))
            break;
        events[taken] = at->event;
        prefetch_for_writing(&events[taken]);
        if (places) {
            places[taken] = at->place;
            prefetch_for_writing(&places[taken]);
        }
        uint64_t key = entrant->next_key;
        entrant->at = at + 1;
        entrant->next_key = make_key(merge, at[2].event.time_ns, winner);
        winner = replay(merge, winner, key) & merge->entrant_mask;
        if (G_UNLIKELY(merge->entrant_count > CROWD))
            prefetch_rivals(merge, winner);
    }
    merge->earliest = &merge->entrants[winner];
    return taken;
}
