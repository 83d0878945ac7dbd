/* Bytes that are only appended to. All but the newest lie in a temporary file. */
#ifndef CONTRAIL_VIEW_STORE_H
#define CONTRAIL_VIEW_STORE_H

#include "base/spool.h"
#include "print/text_buffer.h"

#define STORE_BATCH_SIZE (1024 * 1024)

struct store {
    struct text_buffer newest; /* Write here, and then call store_drain(). */
    uint64_t drained_size;

    /* The rest is private. */
    struct text_buffer outgoing;
    struct spool *spool;
    struct worker *writer;
    GError *error;
};

void store_init(struct store *store);
void store_deinit(struct store *store);

void store_send_batch(struct store *store);

static inline void store_drain(struct store *store)
{
    if (G_UNLIKELY(text_buffer_size(&store->newest) >= STORE_BATCH_SIZE))
        store_send_batch(store);
}

static inline uint64_t store_size(const struct store *store)
{
    return store->drained_size + text_buffer_size(&store->newest);
}

/* The bytes are borrowed until the next call, and have a text buffer's slack. NULL on failure. */
const uint8_t *store_read(struct store *store, uint64_t offset, size_t size);

/* Whether every write and read so far has worked. */
bool store_check(struct store *store, GError **error);

#endif
