/* Reads the rest of a recording on another thread, while the caller works on what came before. */
#ifndef CONTRAIL_READ_READ_AHEAD_H
#define CONTRAIL_READ_READ_AHEAD_H

#include "read/reader.h"

/* Events, and what followed them. */
struct event_run {
    const struct event *events;
    size_t count;
    enum read_status status; /* READ_EVENT if it is only more events. */
    struct loss loss;        /* Without its packet. */
};

/* The events lie in another core's cache, so a loop over them calls this at each. */
static inline void event_run_prefetch(const struct event *event, const struct event *end)
{
    enum {
        LEAD = 12
    };
    if (G_UNLIKELY(end - event <= 2 * LEAD))
        return;
    __builtin_prefetch(event + 2 * LEAD);
    __builtin_prefetch(event[LEAD].values);
    __builtin_prefetch(event[LEAD].values + 4);
}

/* The reader must not be live. Until this is destroyed, only its thread may use the reader. */
struct read_ahead *read_ahead_create(struct reader *reader);
void read_ahead_destroy(struct read_ahead *ahead);
DEFINE_AUTO(read_ahead)

/* The run is borrowed until the next call. One whose status is past READ_LOSS is the last. */
const struct event_run *read_ahead_next(struct read_ahead *ahead, GError **error);

#endif
