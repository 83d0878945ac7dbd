/* Bytes that are only appended to. All but the newest lie in a temporary file. */
#ifndef CONTRAIL_OUTPUT_VIEW_STORE_H
#define CONTRAIL_OUTPUT_VIEW_STORE_H

#include "base/spool.h"
#include "output/export/handover.h"

struct store {
    struct handover handover; /* Append through this. */

    /* The rest is private. */
    struct spool *spool;
    GError *error;
};

void store_init(struct store *store);
void store_deinit(struct store *store);

static inline uint64_t store_size(const struct store *store)
{
    return store->handover.sent_size + text_buffer_size(&store->handover.newest);
}

/* The bytes are borrowed until the next call, and have a text buffer's slack. NULL on failure. */
const uint8_t *store_read(struct store *store, uint64_t offset, size_t size);

/* Whether every write and read so far has worked. */
bool store_check(struct store *store, GError **error);

#endif
