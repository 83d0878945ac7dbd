/*
 * Takes the events of many streams' bursts in time order. Private to read/.
 *
 * It is a tournament in which each match remembers its loser. Which matches the winner must replay
 * is known beforehand, and their outcomes need no branch, which no processor could predict.
 */
#ifndef CONTRAIL_READ_MERGE_H
#define CONTRAIL_READ_MERGE_H

#include "read/stream.h"

/* All that an event's turn touches, but for the event. Thousands of streams would miss the cache.
 */
struct entrant {
    struct stream *stream;
    const struct placed_event *at; /* The stream's own are behind until merge_end(). */
    const struct placed_event *last;
    uint64_t next_key; /* Of the event after `at`, so that a replay need not wait for it. */
};

/*
 * A zeroed one is empty. A key is the time since `base_ns`, as far as it fits, above the number of
 * an entrant, so that a match is a minimum and a maximum.
 */
struct merge {
    struct entrant *earliest; /* NULL once none has a head. */
    size_t entrant_count;
    struct entrant *entrants;
    /* Matches count from 1, and places 2n and 2n + 1 meet in match n. The entrants follow them. */
    uint64_t *losers;
    int64_t base_ns;
    uint64_t max_elapsed_ns;
    uint64_t entrant_mask;
};

void merge_deinit(struct merge *merge);

/* Starts with those of the streams that have a head. */
void merge_begin(struct merge *merge, const GPtrArray *streams);
/* Tells the streams how far they have been taken. */
void merge_end(struct merge *merge);

int64_t merge_earliest_ns(const struct merge *merge);

/* After the earliest stream has read a burst, or run dry. */
void merge_replay(struct merge *merge);

/*
 * Takes up to `count` events that are no later than the limit, and returns how many. It stops at
 * the last of a burst, since moving on from that has effects. `places` may be NULL.
 */
size_t merge_take_events(struct merge *merge, struct event *events, const uint8_t **places,
                         size_t count, int64_t limit_ns);

/* Out of order: takes the events of the earliest burst, but for its last. */
const struct placed_event *merge_take_burst(struct merge *merge, size_t *count);

#endif
