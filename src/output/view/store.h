/* Bytes that are only appended to. All but the newest lie in a temporary file. */
#ifndef CONTRAIL_OUTPUT_VIEW_STORE_H
#define CONTRAIL_OUTPUT_VIEW_STORE_H

#include "base/double_buffer.h"
#include "os/spool.h"

struct store {
    struct double_buffer buffer; /* Append through this. */

    /* The rest is private. */
    struct spool *spool;
    GError *error;
};

void store_init(struct store *store);
void store_deinit(struct store *store);

static inline uint64_t store_size(const struct store *store)
{
    return store->buffer.sent_size + text_buffer_size(&store->buffer.newest);
}

/* The bytes are borrowed until the next call, and have a text buffer's slack. NULL on failure. */
const uint8_t *store_read(struct store *store, uint64_t offset, size_t size);

/* Whether every write and read so far has worked. */
bool store_check(struct store *store, GError **error);

#endif
