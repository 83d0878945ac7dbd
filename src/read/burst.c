#include "read/burst.h"

/* A spare keeps its room for values, unless that is above this and was hardly used. */
#define SMALL_POOL_VALUES 64

void burst_store_deinit(struct burst_store *store)
{
    while (store->spares) {
        g_autofree struct burst *burst = store->spares;
        store->spares = burst->next;
        value_pool_deinit(&burst->values);
    }
}

static void push(struct burst **list, struct burst *burst)
{
    burst->next = *list;
    *list = burst;
}

struct burst *burst_take(struct burst_store *store)
{
    if (!store->spares)
        push(&store->spares, g_new0(struct burst, 1));
    struct burst *burst = store->spares;
    store->spares = burst->next;
    burst->first_batch = store->batch_count;
    return burst;
}

static void recycle(struct burst_store *store, struct burst *burst)
{
    g_clear_pointer(&burst->packet, packet_release);
    g_clear_pointer(&burst->storage, g_bytes_unref);
    struct value_pool *values = &burst->values;
    ptrdiff_t used = values->next - values->chunk;
    if (used > 0 && values->end - values->chunk > MAX(SMALL_POOL_VALUES, 16 * used)) {
        value_pool_deinit(values);
        *values = (struct value_pool){0};
    }
    value_pool_clear(values);
    push(&store->spares, burst);
}

/* The newest of the batches that may have its events keeps it. */
static void pass_to(struct burst_store *store, struct event_batch *batch, struct burst *burst)
{
    if (batch && batch->number >= burst->first_batch)
        push(&batch->bursts, burst);
    else
        recycle(store, burst);
}

void burst_retire(struct burst_store *store, struct burst *burst)
{
    pass_to(store, store->newest_batch, burst);
}

void burst_store_begin_batch(struct burst_store *store, struct event_batch *batch)
{
    event_batch_deinit(batch);
    *batch = (struct event_batch){
        .store = store, .number = ++store->batch_count, .older = store->newest_batch};
    store->newest_batch = batch;
}

void event_batch_deinit(struct event_batch *batch)
{
    struct burst_store *store = g_steal_pointer(&batch->store);
    if (!store)
        return;
    struct event_batch **link = &store->newest_batch;
    while (*link != batch)
        link = &(*link)->older;
    *link = batch->older;
    while (batch->bursts) {
        struct burst *burst = batch->bursts;
        batch->bursts = burst->next;
        pass_to(store, batch->older, burst);
    }
}
