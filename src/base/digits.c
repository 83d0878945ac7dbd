#include "base/digits.h"

#include <math.h>

const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* clang-format off */
#define TRIPLE(a, b, c) {{'0' + (a), '0' + (b), '0' + (c)}, ((a) == 0) + ((a) + (b) == 0)},
#define TEN_TRIPLES(a, b) \
    TRIPLE(a, b, 0) TRIPLE(a, b, 1) TRIPLE(a, b, 2) TRIPLE(a, b, 3) TRIPLE(a, b, 4) \
    TRIPLE(a, b, 5) TRIPLE(a, b, 6) TRIPLE(a, b, 7) TRIPLE(a, b, 8) TRIPLE(a, b, 9)
#define HUNDRED_TRIPLES(a) \
    TEN_TRIPLES(a, 0) TEN_TRIPLES(a, 1) TEN_TRIPLES(a, 2) TEN_TRIPLES(a, 3) TEN_TRIPLES(a, 4) \
    TEN_TRIPLES(a, 5) TEN_TRIPLES(a, 6) TEN_TRIPLES(a, 7) TEN_TRIPLES(a, 8) TEN_TRIPLES(a, 9)

const struct triple triples[] = {
    HUNDRED_TRIPLES(0) HUNDRED_TRIPLES(1) HUNDRED_TRIPLES(2) HUNDRED_TRIPLES(3) HUNDRED_TRIPLES(4)
    HUNDRED_TRIPLES(5) HUNDRED_TRIPLES(6) HUNDRED_TRIPLES(7) HUNDRED_TRIPLES(8) HUNDRED_TRIPLES(9)
};
/* clang-format on */

/* `digits` times 10^-`scale`. */
struct decimal {
    uint64_t digits;
    int scale;
};

char *put_huge(char *at, uint64_t number)
{
    uint64_t high = number / 1000000000;
    if (high < 1000000000)
        at = put_below_billion(at, (uint32_t)high);
    else
        at = put_nine_digits(put_below_thousand(at, high / 1000000000), high % 1000000000);
    return put_nine_digits(at, number % 1000000000);
}

char *put_padded(char *at, uint64_t number, unsigned base, unsigned width)
{
    char digits[MAX_NUMBER_LENGTH];
    size_t length = 0;
    if (base == 10) {
        length = (size_t)(put_unsigned(digits, number) - digits);
    } else {
        char *end = digits + sizeof digits;
        for (; number > 0 || length == 0; number /= base)
            *(end - ++length) = (char)('0' + number % base);
        memmove(digits, end - length, length);
    }
    size_t zeros = width > length ? width - length : 0;
    memset(at, '0', zeros);
    return (char *)memcpy(at + zeros, digits, length) + length;
}

/* Rounds to `precision` digits. Gives up on what takes more than two doubles to get right. */
static bool round_to_decimal(double magnitude, int precision, struct decimal *decimal)
{
    if (!isnormal(magnitude))
        return false;
    int scale = precision - 1 - (int)floor(ilogb(magnitude) * (G_LN2 / G_LN10));
    for (;; scale--) {
        if (abs(scale) >= (int)G_N_ELEMENTS(powers_of_ten))
            return false;
        double power = powers_of_ten[abs(scale)];
        double scaled = scale >= 0 ? magnitude * power : magnitude / power;
        if (scaled > powers_of_ten[precision])
            continue;
        double lost =
            scale >= 0 ? fma(magnitude, power, -scaled) : fma(-scaled, power, magnitude) / power;
        int64_t whole = (int64_t)scaled;
        double rest = scaled - (double)whole + lost;
        double rounded = rint(rest);
        *decimal = (struct decimal){(uint64_t)(whole + (int64_t)rounded), scale};
        /* An exact half goes to the even neighbour. */
        if (lost == 0 && rest == 0.5)
            decimal->digits += whole & 1;
        else if (fabs(rest - rounded) > 0.499999)
            return false;
        return decimal->digits <= (uint64_t)powers_of_ten[precision];
    }
}

static char *put_decimal(char *at, struct decimal decimal, int precision)
{
    char digits[32];
    int length = (int)(put_unsigned(digits, decimal.digits) - digits);
    int exponent = length - 1 - decimal.scale;
    bool is_scientific = exponent < -4 || exponent >= precision;
    int whole = is_scientific ? 1 : exponent + 1;
    while (length > MAX(whole, 1) && digits[length - 1] == '0')
        length--;

    if (whole <= 0) {
        memcpy(at, "0.000000", 8); /* NOLINT(bugprone-not-null-terminated-result) */
        at += 2 - whole;
    }
    for (int i = 0; i < length; i++) {
        if (i > 0 && i == whole)
            *at++ = '.';
        *at++ = digits[i];
    }
    if (!is_scientific)
        return at;
    *at++ = 'e';
    *at++ = exponent < 0 ? '-' : '+';
    return put_padded(at, (uint64_t)abs(exponent), 10, 2);
}

char *put_real(char *at, double real, int precision)
{
    struct decimal decimal;
    *at = '-';
    if (real == 0)
        return put_unsigned(at + (signbit(real) != 0), 0);
    if (round_to_decimal(fabs(real), precision, &decimal))
        return put_decimal(at + (real < 0), decimal, precision);
    char format[8];
    g_snprintf(format, sizeof format, "%%.%dg", precision);
    return at + strlen(g_ascii_formatd(at, MAX_NUMBER_LENGTH, format, real));
}

char *put_exact_real(char *at, double real, bool is_single)
{
    /* What began as a short decimal comes back as it was. */
    int precision = is_single ? FLT_DIG : DBL_DIG;
    struct decimal decimal;
    if (round_to_decimal(fabs(real), precision, &decimal)) {
        double power = powers_of_ten[abs(decimal.scale)];
        double back =
            decimal.scale >= 0 ? (double)decimal.digits / power : (double)decimal.digits * power;
        *at = '-';
        if ((is_single ? (float)back : back) == fabs(real))
            return put_decimal(at + (real < 0), decimal, precision);
    }
    return put_real(at, real, is_single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG);
}
