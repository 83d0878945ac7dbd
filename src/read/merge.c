#include "read/merge.h"

void merge_deinit(struct merge *merge)
{
    g_free(merge->losers);
}

/* Babeltrace's order for events of the same time. */
bool merge_wins_tie(const struct stream *left, const struct stream *right)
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

/* Matches count from 1, and places 2n and 2n + 1 meet in match n. The streams follow the last. */
static struct contender play(struct merge *merge, const GPtrArray *streams, unsigned place)
{
    if (place >= streams->len) {
        struct stream *stream = streams->pdata[place - streams->len];
        stream->first_match = place / 2;
        return (struct contender){stream->time_ns, stream};
    }
    struct contender left = play(merge, streams, 2 * place);
    struct contender right = play(merge, streams, 2 * place + 1);
    bool left_wins = left.time_ns == right.time_ns ? merge_wins_tie(left.stream, right.stream)
                                                   : left.time_ns < right.time_ns;
    merge->losers[place] = left_wins ? right : left;
    return left_wins ? left : right;
}

void merge_begin(struct merge *merge, const GPtrArray *streams)
{
    g_autoptr(GPtrArray) entrants = g_ptr_array_sized_new(streams->len);
    for (unsigned i = 0; i < streams->len; i++) {
        if (((const struct stream *)streams->pdata[i])->head != HEAD_NONE)
            g_ptr_array_add(entrants, streams->pdata[i]);
    }
    merge->losers = g_renew(struct contender, merge->losers, entrants->len);
    merge->winner = entrants->len > 0 ? play(merge, entrants, 1) : (struct contender){0};
}

void merge_retire(struct merge *merge)
{
    merge_replay(merge, INT64_MAX);
    if (merge->winner.stream->head == HEAD_NONE)
        merge->winner.stream = NULL;
}
