/*
 * Nearly every event header is an id and a time stamp at fixed places, in one of a few forms that
 * an earlier field selects. Such a form is read with no program at all. Private to the decoder.
 */
#ifndef CONTRAIL_CTF_DECODE_HEADER_SHAPE_H
#define CONTRAIL_CTF_DECODE_HEADER_SHAPE_H

#include "ctf/decode/bits.h"
#include "ctf/decode/field.h"

/* Bits within one word. A field that is absent has no mask, and reads as 0. */
struct bit_span {
    uint64_t mask;
    uint32_t offset;
    uint32_t shift;
};

struct header_shape {
    struct range selected_by;
    struct bit_span id;
    struct bit_span timestamp;
    uint64_t size_bits;
};

struct header_shapes {
    uint64_t alignment_mask;
    bool is_big_endian;
    unsigned count;
    uint64_t
        first_id_count; /* A header whose id, read by the first shape, is lower has that shape. */
    struct bit_span selector;
    struct header_shape shapes[4];
};

/* Leaves out the forms that are not so simple. `header` may be NULL. */
void header_shapes_init(struct header_shapes *shapes, const struct field *header);

static inline uint64_t bit_span_read(const struct bit_span *span, const uint8_t *bytes,
                                     bool big_endian)
{
    return load_u64(bytes + span->offset, big_endian) >> span->shift & span->mask;
}

#endif
