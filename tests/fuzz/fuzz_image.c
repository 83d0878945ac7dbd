/* RAM images and core files. Mutations keep bytes at their addresses, and the anchor sealed. */
#include "fuzz.h"
#include "mutate.h"

#include <contrail/wire.h>

enum {
    WINDOW_SIZE = 32
};

static void seal(uint8_t *data, size_t size, bool is_swapped)
{
    uint64_t magic = is_swapped ? GUINT64_SWAP_LE_BE(CONTRAIL_ANCHOR_MAGIC) : CONTRAIL_ANCHOR_MAGIC;
    uint8_t *anchor = memmem(data, size, &magic, sizeof magic);
    if (!anchor || (size_t)(data + size - anchor) < sizeof(struct contrail_anchor))
        return;
    uint32_t crc = contrail_crc(0, anchor, offsetof(struct contrail_anchor, crc));
    crc = is_swapped ? GUINT32_SWAP_LE_BE(crc) : crc;
    memcpy(anchor + offsetof(struct contrail_anchor, crc), &crc, sizeof crc);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    size = mutate_in_place(data, size, max_size, WINDOW_SIZE, seed);
    seal(data, size, false);
    seal(data, size, true);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    consume_bytes(data, size, size);
    return 0;
}
