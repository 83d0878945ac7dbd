/* Reads numbers at any bit position. Loads are whole words, so the bytes need slack after them. */
#ifndef CONTRAIL_CTF_DECODE_BITS_H
#define CONTRAIL_CTF_DECODE_BITS_H

#include "base/bytes.h"
#include "ctf/schema/schema.h"

/* `size` is 1 to 64, here and below. */
static inline uint64_t bits_mask(unsigned size)
{
    return UINT64_MAX >> (64 - size);
}

static inline uint64_t bits_extend_sign(uint64_t value, unsigned size)
{
    unsigned unused = (64 - size) % 64;
    return (uint64_t)((int64_t)(value << unused) >> unused);
}

static inline uint64_t bits_reverse(uint64_t value, unsigned size)
{
    uint64_t reversed = 0;
    for (unsigned i = 0; i < size; i++, value >>= 1)
        reversed = reversed << 1 | (value & 1);
    return reversed;
}

static inline uint64_t bits_read(const uint8_t *bytes, uint64_t position, unsigned size,
                                 bool big_endian)
{
    const uint8_t *first = bytes + position / 8;
    unsigned skipped = position % 8;
    uint64_t word = load_u64(first, big_endian);
    uint64_t ninth = first[8];
    if (big_endian)
        return (word << skipped | ninth >> (8 - skipped)) >> (64 - size);
    return (word >> skipped | ninth << 1 << (63 - skipped)) & bits_mask(size);
}

static inline uint64_t bits_read_number(const uint8_t *bytes, uint64_t position,
                                        const struct type *type)
{
    uint64_t value = bits_read(bytes, position, type->size_bits, type->is_big_endian);
    if (type->has_reversed_bits)
        value = bits_reverse(value, type->size_bits);
    return type->is_signed ? bits_extend_sign(value, type->size_bits) : value;
}

#endif
