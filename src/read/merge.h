/*
 * Finds the stream whose head is earliest. Private to read/.
 *
 * It is a tournament in which each match remembers its loser. Which matches the winner must replay
 * is known beforehand, and their outcomes need no branch, which no processor could predict.
 */
#ifndef CONTRAIL_READ_MERGE_H
#define CONTRAIL_READ_MERGE_H

#include "read/stream.h"

/* More streams than this do not stay in the caches. */
#define MERGE_CROWD 256

struct contender {
    int64_t time_ns; /* INT64_MAX if the stream has no head. */
    size_t entrant;
};

/* A stream, and what reading its head will touch, so that all can be fetched at once. */
struct entrant {
    struct stream *stream;
    const struct decoder *decoder;
    const struct packet *packet;
    const uint8_t *bytes;
};

/* A zeroed one is empty. */
struct merge {
    struct stream *earliest; /* NULL once none has a head. */
    struct contender winner;
    size_t entrant_count;
    struct entrant *entrants;
    /* Matches count from 1, and places 2n and 2n + 1 meet in match n. The entrants follow them. */
    struct contender *losers;
};

void merge_deinit(struct merge *merge);

/* Starts afresh with those of the streams that have a head. */
void merge_begin(struct merge *merge, const GPtrArray *streams);

bool merge_wins_tie(const struct merge *merge, size_t left, size_t right);
void merge_prefetch(struct merge *merge, size_t moved);

/* After the earliest stream has moved on. */
__attribute__((always_inline)) static inline void merge_replay(struct merge *merge, int64_t time_ns)
{
    size_t moved = merge->winner.entrant;
    size_t entrant = moved;
    struct contender *losers = merge->losers;
    for (size_t match = (merge->entrant_count + moved) / 2; match > 0; match /= 2) {
        struct contender rival = losers[match];
        size_t swaps = -(size_t)(rival.time_ns < time_ns);
        if (G_UNLIKELY(rival.time_ns == time_ns))
            swaps = -(size_t)merge_wins_tie(merge, rival.entrant, entrant);
        /* Compilers turn any plainer swap into a branch. */
        size_t change = (rival.entrant ^ entrant) & swaps;
        int64_t earlier_ns = MIN(rival.time_ns, time_ns);
        losers[match].time_ns = rival.time_ns ^ time_ns ^ earlier_ns;
        losers[match].entrant = rival.entrant ^ change;
        time_ns = earlier_ns;
        entrant ^= change;
    }
    merge->winner = (struct contender){time_ns, entrant};
    merge->earliest = merge->entrants[entrant].stream;
    if (G_UNLIKELY(merge->entrant_count > MERGE_CROWD))
        merge_prefetch(merge, moved);
}

/* After the earliest stream has run dry. */
void merge_retire(struct merge *merge);

#endif
