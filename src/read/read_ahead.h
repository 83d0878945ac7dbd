/* Decodes on a second thread, for a consumer that has as much to do as the reader. */
#ifndef CONTRAIL_READ_READ_AHEAD_H
#define CONTRAIL_READ_READ_AHEAD_H

#include "read/reader.h"

#define STRETCH_EVENTS 4096

/* Some events, and what came after them. */
struct stretch {
    size_t count;
    enum read_status status; /* READ_EVENT if only more events follow. */
    struct loss loss;        /* For READ_LOSS. */
    GArray *first_losses; /* As reader_list_first_losses(), if the recording's times begin here. */
    struct event events[STRETCH_EVENTS];

    struct event_batch batch;
};

/* The reader must not be live. Leave it alone from now on, and read to its end or its failure. */
struct read_ahead *read_ahead_create(struct reader *reader);
void read_ahead_destroy(struct read_ahead *ahead);
DEFINE_AUTO(read_ahead)

/* The stretch is borrowed until the next call. The error is set if its status is READ_FAILED. */
const struct stretch *read_ahead_next(struct read_ahead *ahead, GError **error);

/* For reading in order. The other core wrote the events, so later ones are asked for early. */
static inline const struct event *stretch_event(const struct stretch *stretch, size_t index)
{
    if (G_LIKELY(index + 32 < stretch->count)) {
        __builtin_prefetch(&stretch->events[index + 32]);
        __builtin_prefetch(stretch->events[index + 16].values);
        __builtin_prefetch(stretch->events[index + 16].values + 4);
    }
    return &stretch->events[index];
}

#endif
