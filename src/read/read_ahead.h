/* Reads the rest of a recording on another thread, while the caller works on what came before. */
#ifndef CONTRAIL_READ_READ_AHEAD_H
#define CONTRAIL_READ_READ_AHEAD_H

#include "read/reader.h"

/* Events, and what followed them. */
struct event_run {
    const struct event *events;
    const uint8_t *const *places; /* Of their bytes, where their strings lie. */
    size_t count;
    enum read_status status; /* READ_EVENT if it is only more events. */
    struct loss loss;        /* Without its packet. */
};

/*
 * The events lie in another core's cache, so a loop over them calls this at each. GCC drops calls
 * to a function that only prefetches, unless it must inline them.
 */
__attribute__((always_inline)) static inline void event_run_prefetch(const struct event_run *run,
                                                                     size_t at)
{
    const size_t lead = 12;
    if (G_UNLIKELY(at + 2 * lead >= run->count))
        return;
    __builtin_prefetch(&run->events[at + 2 * lead]);
    __builtin_prefetch(&run->places[at + 2 * lead]);
    __builtin_prefetch(run->events[at + lead].packet);
    __builtin_prefetch(run->events[at + lead].values);
    __builtin_prefetch(run->events[at + lead].values + 4);
    __builtin_prefetch(run->places[at + lead] + 8);
    __builtin_prefetch(run->places[at + lead] + 40);
}

/* The reader must not be live. Until this is destroyed, only its thread may use the reader. */
struct read_ahead *read_ahead_create(struct reader *reader);
void read_ahead_destroy(struct read_ahead *ahead);
DEFINE_AUTO(read_ahead)

/* The run is borrowed until the next call. One whose status is past READ_LOSS is the last. */
const struct event_run *read_ahead_next(struct read_ahead *ahead, GError **error);

#endif
