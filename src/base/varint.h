/* Unsigned LEB128, as Protocol Buffers have it. */
#ifndef CONTRAIL_BASE_VARINT_H
#define CONTRAIL_BASE_VARINT_H

#include "base/bytes.h"

#define MAX_VARINT_SIZE 10

/* Spreads 56 bits over eight bytes, seven to each. */
static inline uint64_t spread_septets(uint64_t number)
{
    number = (number & 0xfffffff) | (number & UINT64_C(0xfffffff0000000)) << 4;
    number = (number & UINT64_C(0x00003fff00003fff)) | (number & UINT64_C(0x0fffc0000fffc000)) << 2;
    return (number & UINT64_C(0x007f007f007f007f)) | (number & UINT64_C(0x3f803f803f803f80)) << 1;
}

/* Below 2^56 no branch depends on the size. It may scribble on the seven bytes after its end. */
static inline char *put_varint(char *at, uint64_t number)
{
    const uint64_t more = UINT64_C(0x8080808080808080);
    if (__builtin_expect(number >> 56 != 0, 0)) {
        at = (char *)store_le64((uint8_t *)at, spread_septets(number) | more);
        number >>= 56;
    }
    uint64_t septets = spread_septets(number);
    unsigned last = (63 - (unsigned)__builtin_clzll(septets | 1)) / 8;
    store_le64((uint8_t *)at, septets | (more & ((UINT64_C(1) << 8 * last) - 1)));
    return at + last + 1;
}

/* For numbers that are usually below 128. */
static inline char *put_short_varint(char *at, uint64_t number)
{
    if (number >= 0x80)
        return put_varint(at, number);
    *at = (char)number;
    return at + 1;
}

/* Only for bytes that we wrote ourselves: nothing is checked. */
static inline uint64_t take_varint(const uint8_t **at)
{
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *(*at)++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

#endif
