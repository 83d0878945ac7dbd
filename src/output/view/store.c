#include "output/view/store.h"

static void write_outgoing(void *outgoing, void *context)
{
    struct store *store = context;
    const struct text_buffer *batch = outgoing;
    uint64_t offset;
    if (!store->error)
        spool_append(store->spool, batch->start, text_buffer_size(batch), &offset, &store->error);
}

void store_init(struct store *store)
{
    *store = (struct store){.spool = spool_create()};
    double_buffer_init(&store->buffer, write_outgoing, store);
}

void store_deinit(struct store *store)
{
    double_buffer_deinit(&store->buffer);
    spool_destroy(store->spool);
    g_clear_error(&store->error);
}

const uint8_t *store_read(struct store *store, uint64_t offset, size_t size)
{
    struct double_buffer *buffer = &store->buffer;
    if (offset >= buffer->sent_size)
        return (const uint8_t *)buffer->newest.start + (offset - buffer->sent_size);
    /* Once it has been written, the outgoing batch is free to be read into. */
    double_buffer_wait(buffer);
    buffer->outgoing.at = buffer->outgoing.start;
    char *bytes = text_buffer_reserve(&buffer->outgoing, size);
    g_assert(offset + size <= buffer->sent_size);
    return !store->error && spool_read(store->spool, offset, bytes, size, &store->error)
               ? (const uint8_t *)bytes
               : NULL;
}

bool store_check(struct store *store, GError **error)
{
    double_buffer_wait(&store->buffer);
    if (store->error)
        g_propagate_error(error, g_error_copy(store->error));
    return !store->error;
}
