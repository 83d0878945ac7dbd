/* The recorder's frames. Most mutations keep their sizes and checksums right. */
#include "fuzz.h"
#include "mutate.h"

#include <contrail/wire.h>

enum {
    OVERHEAD = CONTRAIL_FRAME_HEADER_SIZE + CONTRAIL_FRAME_CRC_SIZE
};

/* The offset of the first whole frame from `at` on, or `size`. */
static size_t find_frame(const uint8_t *data, size_t size, size_t at, size_t *content_size)
{
    for (; at + OVERHEAD <= size; at++) {
        *content_size = load_u16(data + at + CONTRAIL_FRAME_SIZE_AT, false);
        if (memcmp(data + at, CONTRAIL_FRAME_MAGIC, CONTRAIL_FRAME_MAGIC_SIZE) == 0 &&
            at + OVERHEAD + *content_size <= size)
            return at;
    }
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    size_t length;
    size_t at = find_frame(data, size, seed / 16 % (size + 1), &length);
    size_t new_size;
    if (at < size && seed % 16 >= 8) {
        size_t begin = at + CONTRAIL_FRAME_HEADER_SIZE;
        new_size = mutate_part(data, size, max_size, begin, begin + length);
        set_frame_size(data + at, length + new_size - size);
    } else {
        new_size = LLVMFuzzerMutate(data, size, max_size);
    }
    for (at = 0; seed % 16 != 0 && (at = find_frame(data, new_size, at, &length)) < new_size;)
        at += seal_frame(data + at);
    return new_size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    consume_bytes(data, size, size);
    return 0;
}
