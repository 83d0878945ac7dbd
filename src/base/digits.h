/*
 * Numbers as text, several digits at a time and with few branches. Each function returns the end of
 * what it wrote, and may scribble on the eight bytes after that.
 */
#ifndef CONTRAIL_BASE_DIGITS_H
#define CONTRAIL_BASE_DIGITS_H

#include "base/bytes.h"

/* The longest that any of them writes: "0b" and 64 bits. */
#define MAX_NUMBER_LENGTH 66

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* All that a double holds exactly. */
extern const double powers_of_ten[23];

/* The three digits of each number below 1000, and how many of them are leading zeros. */
struct triple {
    char digits[3];
    uint8_t zeros;
};
extern const struct triple triples[1000];

static inline char *put_eight(char *at, uint64_t characters)
{
    return (char *)store_le64((uint8_t *)at, characters);
}

static inline char *put_without_zeros(char *at, uint64_t digits, uint64_t characters)
{
    unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    return put_eight(at, characters >> 8 * zeros) - zeros;
}

static inline char *put_three_digits(char *at, uint64_t number)
{
    memcpy(at, &triples[number], sizeof *triples);
    return at + 3;
}

static inline char *put_six_digits(char *at, uint32_t number)
{
    return put_three_digits(put_three_digits(at, number / 1000), number % 1000);
}

static inline char *put_nine_digits(char *at, uint32_t number)
{
    return put_six_digits(put_three_digits(at, number / 1000000), number % 1000000);
}

static inline char *put_below_thousand(char *at, uint64_t number)
{
    size_t zeros = triples[number].zeros;
    memcpy(at, (const char *)&triples[number] + zeros, sizeof *triples);
    return at + 3 - zeros;
}

__attribute__((always_inline)) static inline char *put_below_billion(char *at, uint32_t number)
{
    if (number < 1000)
        return put_below_thousand(at, number);
    if (number < 1000000)
        return put_three_digits(put_below_thousand(at, number / 1000), number % 1000);
    return put_six_digits(put_below_thousand(at, number / 1000000), number % 1000000);
}

char *put_huge(char *at, uint64_t number);

__attribute__((always_inline)) static inline char *put_unsigned(char *at, uint64_t number)
{
    if (number < 1000)
        return put_below_thousand(at, number);
    return number < 1000000000 ? put_below_billion(at, (uint32_t)number) : put_huge(at, number);
}

__attribute__((always_inline)) static inline char *put_signed(char *at, int64_t number)
{
    *at = '-';
    return put_unsigned(at + (number < 0), number < 0 ? -(uint64_t)number : (uint64_t)number);
}

static inline uint64_t spread_hex(uint32_t number)
{
    uint64_t digits = (number | (uint64_t)number << 16) & UINT64_C(0x0000ffff0000ffff);
    digits = (digits | digits << 8) & UINT64_C(0x00ff00ff00ff00ff);
    return GUINT64_SWAP_LE_BE((digits | digits << 4) & EACH_BYTE(0x0f));
}

static inline uint64_t hex_characters(uint64_t digits)
{
    return digits + EACH_BYTE('0') + ((digits + EACH_BYTE(6)) >> 4 & EACH_BYTE(1)) * 7;
}

/* In upper case, with no prefix. */
static inline char *put_hex(char *at, uint64_t number)
{
    uint64_t first = spread_hex((uint32_t)(number >> 32 ? number >> 32 : number));
    at = put_without_zeros(at, first, hex_characters(first));
    return number >> 32 ? put_eight(at, hex_characters(spread_hex((uint32_t)number))) : at;
}

/* At least `width` digits, in any base up to 10. */
char *put_padded(char *at, uint64_t number, unsigned base, unsigned width);

/* As printf's %.*g, for a precision of 1 to 17. */
char *put_real(char *at, double real, int precision);

/* With enough digits to read back as the same finite float, or double. */
char *put_exact_real(char *at, double real, bool is_single);

#endif
