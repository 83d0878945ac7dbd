/* Takes the events of many streams' bursts in time order. Private to read/. */
#ifndef CONTRAIL_READ_STREAM_MERGE_H
#define CONTRAIL_READ_STREAM_MERGE_H

#include "base/merge.h"
#include "read/stream.h"

/* All that taking an event touches, but the event. Thousands of streams would miss the cache. */
struct stream_cursor {
    struct stream *stream;
    const struct placed_event *at; /* The stream's own is behind until stream_merge_end(). */
    const struct placed_event *last;
    uint64_t next_key; /* Of the event after `at`, so that a replay need not wait for it. */
};

/* A zeroed one is empty. */
struct stream_merge {
    struct merge order;
    struct stream_cursor *earliest; /* NULL once none has a head. */
    size_t cursor_count;
    struct stream_cursor *cursors;
};

void stream_merge_deinit(struct stream_merge *merge);

/* Starts with those of the streams that have a head. */
void stream_merge_begin(struct stream_merge *merge, const GPtrArray *streams);
/* Tells the streams how far they have been taken. */
void stream_merge_end(struct stream_merge *merge);

int64_t stream_merge_earliest_ns(const struct stream_merge *merge);

/* After the earliest stream has read a burst, or run dry. */
void stream_merge_replay(struct stream_merge *merge);

/*
 * Takes up to `count` events that are no later than the limit, and returns how many. It stops at
 * the last of a burst, since moving on from that has effects. `places` may be NULL.
 */
size_t stream_merge_take_events(struct stream_merge *merge, struct event *events,
                                const uint8_t **places, size_t count, int64_t limit_ns);

/* Out of order: takes the events of the earliest burst, but for its last. */
const struct placed_event *stream_merge_take_burst(struct stream_merge *merge, size_t *count);

#endif
