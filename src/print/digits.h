/*
 * Numbers as text, eight digits at a time and with few branches. Each function returns the end of
 * what it wrote, and may scribble on the eight bytes after that.
 */
#ifndef CONTRAIL_PRINT_DIGITS_H
#define CONTRAIL_PRINT_DIGITS_H

#include "base/bytes.h"

/* The longest that any of them writes: "0b" and 64 bits. */
#define MAX_NUMBER_LENGTH 66

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* All that a double holds exactly. */
extern const double powers_of_ten[23];

/* The digits of a number below 10^8, one a byte, the first in the lowest. */
static inline uint64_t spread_decimal(uint32_t number)
{
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
    uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (pairs * 103 >> 10) & UINT64_C(0x000f000f000f000f);
    return tens | (pairs - 10 * tens) << 8;
}

static inline char *put_eight(char *at, uint64_t characters)
{
    return (char *)store_le64((uint8_t *)at, characters);
}

static inline char *put_without_zeros(char *at, uint64_t digits, uint64_t characters)
{
    unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    return put_eight(at, characters >> 8 * zeros) - zeros;
}

static inline char *put_eight_digits(char *at, uint32_t number)
{
    return put_eight(at, spread_decimal(number) + EACH_BYTE('0'));
}

static inline char *put_nine_digits(char *at, uint32_t number)
{
    *at = (char)('0' + number / 100000000);
    return put_eight_digits(at + 1, number % 100000000);
}

static inline char *put_small(char *at, uint32_t number)
{
    uint64_t digits = spread_decimal(number);
    return put_without_zeros(at, digits, digits + EACH_BYTE('0'));
}

__attribute__((always_inline)) static inline char *put_unsigned(char *at, uint64_t number)
{
    if (number < 10) {
        *at = (char)('0' + number);
        return at + 1;
    }
    if (number < 100000000)
        return put_small(at, (uint32_t)number);
    uint64_t high = number / 100000000;
    if (high < 100000000)
        at = put_small(at, (uint32_t)high);
    else
        at = put_eight_digits(put_small(at, (uint32_t)(high / 100000000)), high % 100000000);
    return put_eight_digits(at, number % 100000000);
}

static inline char *put_signed(char *at, int64_t number)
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
