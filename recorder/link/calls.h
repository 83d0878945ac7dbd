/* What the wrappers that `contrail link` generates are made of. */
#ifndef CONTRAIL_LINK_CALLS_H
#define CONTRAIL_LINK_CALLS_H

#include <contrail/recorder.h>

#define CONTRAIL_HIDDEN __attribute__((visibility("hidden")))

#ifdef CONTRAIL_CONSOLE
#include "console.h"
#define contrail_emit contrail_emit_to_console
#endif

/*
 * A recorder that the program brings may have been built with settings that cannot be seen from
 * here. Only its own code can then be trusted to write a record.
 */
#if (defined(CONTRAIL_UNKNOWN_SETTINGS) && !__has_include(<contrail_config.h>)) || defined(CONTRAIL_CONSOLE)
#define contrail_call_begin(writer, gate) false

#else
#define contrail_call_begin contrail_writer_begin
#endif

CONTRAIL_INLINE bool contrail_either_is_open(uint32_t *gates)
{
    return CONTRAIL_LOAD(gates[0], RELAXED) | CONTRAIL_LOAD(gates[1], RELAXED);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot be in parentheses. */

/* The value that lies `offset` bytes after `base`, at any alignment. */
#define CONTRAIL_AT(type, base, offset)                                                            \
    (((const struct __attribute__((packed, may_alias)) { type content; } *)((const char *)(base) + \
                                                                            (offset)))             \
         ->content)

/* A copy, so that the fast path can keep the original in a register. */
#define CONTRAIL_VALUE_PIECE(type, value)                                                          \
    {                                                                                              \
        (type[]){value}, sizeof(type), CONTRAIL_PIECE_VALUE                                        \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

/* A bit-field of up to 64 bits. Offsets count as DWARF's do. */
static __attribute__((noinline, unused)) uint64_t contrail_bits(const void *base, size_t offset,
                                                                unsigned width, bool is_signed)
{
    bool is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    uint64_t value = 0;
    for (unsigned i = 0; i < width; i++) {
        size_t bit = offset + (is_big_endian ? i : width - 1 - i);
        unsigned set =
            ((const uint8_t *)base)[bit / 8] >> (is_big_endian ? 7 - bit % 8 : bit % 8) & 1;
        value = i == 0 && is_signed ? 0 - (uint64_t)set : value << 1 | set;
    }
    return value;
}

/* A long double, cut to the bits of a double. A cast could raise a floating-point exception in the
 * program. */
static __attribute__((noinline, unused)) uint64_t contrail_narrow(const void *wide)
{
#if __LDBL_MANT_DIG__ == 64 || __LDBL_MANT_DIG__ == 113
    bool is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    bool is_quad = __LDBL_MANT_DIG__ == 113;
    size_t fraction_at = is_big_endian ? (is_quad ? 16 : 33) : (is_quad ? 60 : 11);
    uint16_t top = CONTRAIL_AT(uint16_t, wide, is_big_endian ? 0 : is_quad ? 14 : 8);
    int exponent = (top & 0x7fff) - 16383 + 1023;
    uint64_t fraction = contrail_bits(wide, fraction_at, 52, false);
    if (exponent <= 0 || (exponent >= 0x7ff && (top & 0x7fff) != 0x7fff))
        fraction = 0;
    exponent = exponent < 0 ? 0 : exponent > 0x7ff ? 0x7ff : exponent;
    return (uint64_t)(top >> 15) << 63 | (uint64_t)exponent << 52 | fraction;
#else
    return CONTRAIL_AT(uint64_t, wide, 0); /* PowerPC's is a pair, with the greater first. */
#endif
}

/* What a null pointer points to is recorded as zeros. */
CONTRAIL_INLINE const void *contrail_or_zeros(const void *pointer)
{
    static const char zeros[256];
    return pointer ? pointer : zeros;
}

CONTRAIL_INLINE uint16_t contrail_bounded(int64_t count, size_t element_size, uint16_t limit)
{
    return count <= 0 ? 0 : count > limit / (int64_t)element_size ? limit : count * element_size;
}

#ifdef __x86_64__

/* Behind a shim. The slow path may reach the C library, which uses the wider vector registers. */
static __attribute__((noinline, unused)) void
contrail_emit_for_shim(const struct contrail_event *event, const struct contrail_piece *pieces,
                       size_t count)
{
    enum {
        AVX_AND_AVX512 = 0xe4,
        HEADER_WORD = 64,
        AREA_WORDS = 336
    };
    if (!__builtin_cpu_supports("avx")) {
        contrail_emit(event, pieces, count);
        return;
    }
    uint64_t area[AREA_WORDS] __attribute__((aligned(64)));
    for (size_t i = 0; i < 8; i++)
        area[HEADER_WORD + i] = 0;
    __asm__ volatile("xsave %0" : "+m"(area) : "a"(AVX_AND_AVX512), "d"(0) : "memory");
    contrail_emit(event, pieces, count);
    __asm__ volatile("xrstor %0" : : "m"(area), "a"(AVX_AND_AVX512), "d"(0) : "memory");
}

#else
#define contrail_emit_for_shim contrail_emit
#endif

#endif
