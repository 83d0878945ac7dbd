#include "view/store.h"

#include "base/worker.h"

static void write_outgoing(void *context)
{
    struct store *store = context;
    uint64_t offset;
    if (!store->error)
        spool_append(store->spool, store->outgoing.start, text_buffer_size(&store->outgoing),
                     &offset, &store->error);
}

void store_init(struct store *store)
{
    *store = (struct store){.spool = spool_create()};
    store->writer = worker_create(write_outgoing, store);
}

void store_deinit(struct store *store)
{
    worker_destroy(store->writer);
    spool_destroy(store->spool);
    g_free(store->newest.start);
    g_free(store->outgoing.start);
    g_clear_error(&store->error);
}

void store_send_batch(struct store *store)
{
    worker_wait(store->writer);
    struct text_buffer spare = store->outgoing;
    store->outgoing = store->newest;
    store->drained_size += text_buffer_size(&store->outgoing);
    store->newest = (struct text_buffer){spare.start, spare.start, spare.end};
    worker_start(store->writer);
}

const uint8_t *store_read(struct store *store, uint64_t offset, size_t size)
{
    if (offset >= store->drained_size)
        return (const uint8_t *)store->newest.start + (offset - store->drained_size);
    /* Once it has been written, the outgoing batch is free to be read into. */
    worker_wait(store->writer);
    store->outgoing.at = store->outgoing.start;
    char *bytes = text_buffer_reserve(&store->outgoing, size);
    g_assert(offset + size <= store->drained_size);
    return !store->error && spool_read(store->spool, offset, bytes, size, &store->error)
               ? (const uint8_t *)bytes
               : NULL;
}

bool store_check(struct store *store, GError **error)
{
    worker_wait(store->writer);
    if (store->error)
        g_propagate_error(error, g_error_copy(store->error));
    return !store->error;
}
