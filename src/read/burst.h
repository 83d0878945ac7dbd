/*
 * A stream decodes its events in bursts. This keeps what they point to, for as long as a batch has
 * any of them, at no cost for each event.
 */
#ifndef CONTRAIL_READ_BURST_H
#define CONTRAIL_READ_BURST_H

#include "ctf/decode/event.h"

/*
 * Keeps events alive, so that one thread can work on them while another reads on. It starts zeroed,
 * and must end before the reader.
 */
struct event_batch {
    uint64_t size_bits; /* Roughly what its events took in their packets. */

    struct burst_store *store;
    uint64_t number;
    struct event_batch *older;
    struct burst *bursts;
};

/* Like reading, this is for one thread at a time. */
void event_batch_deinit(struct event_batch *batch);

struct burst {
    struct value_pool values;
    struct packet *packet;
    GBytes *storage;
    uint64_t first_batch; /* No earlier one has any of its events. */
    struct burst *next;
};

/* A zeroed one is empty. */
struct burst_store {
    struct event_batch *newest_batch;
    uint64_t batch_count;
    struct burst *spares;
};

/* After its batches and streams have gone. */
void burst_store_deinit(struct burst_store *store);

struct burst *burst_take(struct burst_store *store);
/* Once the last of its events has been handed out. */
void burst_retire(struct burst_store *store, struct burst *burst);

void burst_store_begin_batch(struct burst_store *store, struct event_batch *batch);

#endif
