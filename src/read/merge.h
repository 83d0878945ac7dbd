/*
 * Finds the stream whose head is earliest. Private to read/.
 *
 * It is a tournament in which each match remembers its loser. Which matches the winner must replay
 * is known beforehand, and their outcomes need no branch, which no processor could predict.
 */
#ifndef CONTRAIL_READ_MERGE_H
#define CONTRAIL_READ_MERGE_H

#include "read/stream.h"

struct contender {
    int64_t time_ns; /* INT64_MAX if the stream has no head. */
    struct stream *stream;
};

/* A zeroed one is empty. */
struct merge {
    struct contender winner; /* Its stream is NULL once none has a head. */
    struct contender *losers;
};

void merge_deinit(struct merge *merge);

/* Starts afresh with those of the streams that have a head. */
void merge_begin(struct merge *merge, const GPtrArray *streams);

bool merge_wins_tie(const struct stream *left, const struct stream *right);

/* After the winner's stream has moved on. */
__attribute__((always_inline)) static inline void merge_replay(struct merge *merge, int64_t time_ns)
{
    struct stream *stream = merge->winner.stream;
    for (size_t match = stream->first_match; match > 0; match /= 2) {
        struct contender *loser = &merge->losers[match];
        int64_t rival_ns = loser->time_ns;
        struct stream *rival = loser->stream;
        uintptr_t swaps = -(uintptr_t)(rival_ns < time_ns);
        if (G_UNLIKELY(rival_ns == time_ns))
            swaps = -(uintptr_t)merge_wins_tie(rival, stream);
        uintptr_t change = ((uintptr_t)rival ^ (uintptr_t)stream) & swaps;
        int64_t earlier_ns = MIN(rival_ns, time_ns);
        loser->time_ns = rival_ns ^ time_ns ^ earlier_ns;
        time_ns = earlier_ns;
        /* NOLINTBEGIN(performance-no-int-to-ptr): compilers turn any plainer swap into a branch. */
        loser->stream = (struct stream *)((uintptr_t)rival ^ change);
        stream = (struct stream *)((uintptr_t)stream ^ change);
        /* NOLINTEND(performance-no-int-to-ptr) */
    }
    merge->winner = (struct contender){time_ns, stream};
}

/* After the winner's stream has run dry. */
void merge_retire(struct merge *merge);

#endif
