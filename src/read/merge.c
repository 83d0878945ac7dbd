#include "read/merge.h"

/* Whoever has lost one of the last matches will win soon. */
#define PREFETCHED_ROUNDS 4

void merge_deinit(struct merge *merge)
{
    g_free(merge->entrants);
    g_free(merge->losers);
}

/* Babeltrace's order for events of the same time. */
static bool wins_tie(const struct stream *left, const struct stream *right)
{
    if (left->head == HEAD_NONE || right->head == HEAD_NONE)
        return left->head != HEAD_NONE;
    if (left->trace_rank != right->trace_rank)
        return left->trace_rank < right->trace_rank;
    if (left->class_id != right->class_id)
        return left->class_id < right->class_id;
    if (left->id != right->id)
        return left->id < right->id;
    if (left->head == HEAD_EVENT && right->head == HEAD_EVENT &&
        left->decoder->plan->class->id != right->decoder->plan->class->id)
        return left->decoder->plan->class->id < right->decoder->plan->class->id;
    return left->origin.index < right->origin.index;
}

bool merge_wins_tie(const struct merge *merge, size_t left, size_t right)
{
    return wins_tie(merge->entrants[left].stream, merge->entrants[right].stream);
}

static struct entrant describe_entrant(struct stream *stream)
{
    const struct decoder *decoder = stream->decoder;
    if (stream->head != HEAD_EVENT)
        return (struct entrant){.stream = stream};
    return (struct entrant){stream, decoder, decoder->packet,
                            decoder->machine.bytes + decoder->machine.position / 8};
}

__attribute__((always_inline)) static inline void prefetch_entrant(const struct entrant *entrant)
{
    if (!entrant->decoder)
        return;
    __builtin_prefetch(entrant->stream);
    __builtin_prefetch(entrant->decoder);
    __builtin_prefetch(&entrant->decoder->machine);
    __builtin_prefetch(&entrant->decoder->machine.frames[FRAME_EVENT]);
    __builtin_prefetch(&entrant->packet->last_batch);
    __builtin_prefetch(entrant->bytes);
    __builtin_prefetch(entrant->bytes + 32);
}

void merge_prefetch(struct merge *merge, size_t moved)
{
    merge->entrants[moved] = describe_entrant(merge->entrants[moved].stream);
    size_t place = merge->entrant_count + moved;
    for (size_t match = place >> (g_bit_storage(place) - PREFETCHED_ROUNDS); match > 0; match /= 2)
        prefetch_entrant(&merge->entrants[merge->losers[match].entrant]);
}

static struct contender play(struct merge *merge, size_t place)
{
    if (place >= merge->entrant_count) {
        size_t entrant = place - merge->entrant_count;
        return (struct contender){merge->entrants[entrant].stream->time_ns, entrant};
    }
    struct contender left = play(merge, 2 * place);
    struct contender right = play(merge, 2 * place + 1);
    bool left_wins = left.time_ns == right.time_ns
                         ? merge_wins_tie(merge, left.entrant, right.entrant)
                         : left.time_ns < right.time_ns;
    merge->losers[place] = left_wins ? right : left;
    return left_wins ? left : right;
}

void merge_begin(struct merge *merge, const GPtrArray *streams)
{
    merge->entrants = g_renew(struct entrant, merge->entrants, streams->len);
    merge->losers = g_renew(struct contender, merge->losers, streams->len);
    merge->entrant_count = 0;
    merge->earliest = NULL;
    for (unsigned i = 0; i < streams->len; i++) {
        struct stream *stream = streams->pdata[i];
        if (stream->head != HEAD_NONE)
            merge->entrants[merge->entrant_count++] = describe_entrant(stream);
    }
    if (merge->entrant_count == 0)
        return;
    merge->winner = play(merge, 1);
    merge->earliest = merge->entrants[merge->winner.entrant].stream;
}

void merge_retire(struct merge *merge)
{
    merge_replay(merge, INT64_MAX);
    if (merge->earliest->head == HEAD_NONE)
        merge->earliest = NULL;
}
