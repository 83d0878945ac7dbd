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
    if (size <= WINDOW_SIZE || seed % 8 == 0) {
        size = LLVMFuzzerMutate(data, size, max_size);
    } else {
        /* Most of a memory is zeros that nothing points to. */
        size_t at = seed / 8 % (size - WINDOW_SIZE);
        while (at < size - WINDOW_SIZE && data[at + WINDOW_SIZE / 2] == 0)
            at++;
        LLVMFuzzerMutate(data + at, WINDOW_SIZE, WINDOW_SIZE);
    }
    seal(data, size, false);
    seal(data, size, true);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    consume_bytes(data, size, size);
    return 0;
}
