/* Numbers in text, and their binary forms. */
#include "syntax.h"

#define MAX_EXPONENT 400

static bool take_character(struct contrail_word *word, const char *either)
{
    if (word->size == 0 || (*word->at != either[0] && *word->at != either[1]))
        return false;
    word->at++;
    word->size--;
    return true;
}

static unsigned digit_value(char character)
{
    if (contrail_is_digit(character))
        return (unsigned)(character - '0');
    char lower = (char)(character | 0x20);
    return lower >= 'a' && lower <= 'f' ? (unsigned)(lower - 'a') + 10 : 16;
}

/* Appends digits to a value. Returns how many, or 0 if it overflows. */
static int take_digits(struct contrail_word *word, unsigned base, uint64_t *value)
{
    int count = 0;
    for (; word->size > 0 && digit_value(*word->at) < base; word->at++, word->size--)
        if (++count > MAX_EXPONENT || __builtin_mul_overflow(*value, base, value) ||
            __builtin_add_overflow(*value, digit_value(*word->at), value))
            return 0;
    return count;
}

static bool take_sign(struct contrail_word *word)
{
    return !take_character(word, "++") && take_character(word, "--");
}

bool contrail_number_take(struct contrail_word *word, struct contrail_number *number)
{
    number->digits = 0;
    number->exponent = 0;
    number->is_negative = take_sign(word);
    if (word->size > 2 && word->at[0] == '0' && (word->at[1] | 0x20) == 'x')
        return take_character(word, "00") && take_character(word, "xX") &&
               take_digits(word, 16, &number->digits) > 0;
    if (word->is_quoted || take_digits(word, 10, &number->digits) == 0)
        return false;
    /* Two dots are a range. */
    if (word->size > 1 && word->at[1] != '.' && take_character(word, "..")) {
        number->exponent = -take_digits(word, 10, &number->digits);
        if (number->exponent == 0)
            return false;
    }
    if (!take_character(word, "eE"))
        return true;
    bool is_small = take_sign(word);
    uint64_t exponent = 0;
    if (take_digits(word, 10, &exponent) == 0 || exponent > MAX_EXPONENT)
        return false;
    number->exponent += is_small ? -(int)exponent : (int)exponent;
    return true;
}

bool contrail_number_to_whole(const struct contrail_number *number, int scale, uint64_t *whole)
{
    *whole = number->digits;
    int exponent = number->exponent + scale;
    for (; exponent < 0 && *whole % 10 == 0; exponent++)
        *whole /= 10;
    for (; exponent > 0; exponent--)
        if (__builtin_mul_overflow(*whole, 10u, whole))
            return false;
    return exponent == 0;
}

bool contrail_word_to_u32(const struct contrail_word *word, uint32_t *value)
{
    struct contrail_word rest = *word;
    struct contrail_number number;
    uint64_t whole;
    if (word->is_quoted || !contrail_number_take(&rest, &number) || rest.size > 0 ||
        number.is_negative || !contrail_number_to_whole(&number, 0, &whole) || whole > UINT32_MAX)
        return false;
    *value = (uint32_t)whole;
    return true;
}

/* (high * 2^64 + low) * 2^exponent. The top four bits stay free, as room to multiply by ten. */
struct wide {
    uint64_t high;
    uint64_t low;
    int exponent;
};

#define WIDE_TOP_BIT 59

static void normalise(struct wide *wide)
{
    for (; wide->high >> WIDE_TOP_BIT > 1; wide->exponent++) {
        wide->low = wide->low >> 1 | wide->high << 63;
        wide->high >>= 1;
    }
    for (; wide->high >> WIDE_TOP_BIT == 0; wide->exponent--) {
        wide->high = wide->high << 1 | wide->low >> 63;
        wide->low <<= 1;
    }
}

static void multiply_by_ten(struct wide *wide)
{
    uint64_t carry = ((wide->low >> 32) * 10 + ((wide->low & UINT32_MAX) * 10 >> 32)) >> 32;
    wide->low *= 10;
    wide->high = wide->high * 10 + carry;
}

static void divide_by_ten(struct wide *wide)
{
    uint64_t upper = wide->high % 10 << 32 | wide->low >> 32;
    uint64_t lower = upper % 10 << 32 | (wide->low & UINT32_MAX);
    wide->high /= 10;
    wide->low = upper / 10 << 32 | lower / 10;
}

bool contrail_number_to_real(const struct contrail_number *number, size_t size, uint64_t *bits)
{
    *bits = (uint64_t)number->is_negative << (size * 8 - 1);
    if (number->digits == 0)
        return true;
    struct wide wide = {0, number->digits, 0};
    normalise(&wide);
    for (int left = number->exponent; left != 0; left += left < 0 ? 1 : -1) {
        (left < 0 ? divide_by_ten : multiply_by_ten)(&wide);
        normalise(&wide);
    }

    int fraction_bits = size == 4 ? 23 : 52;
    int bias = size == 4 ? 127 : 1023;
    int dropped_bits = WIDE_TOP_BIT - fraction_bits;
    uint64_t significand = wide.high >> dropped_bits;
    /* To the nearest, and a tie to the even one. */
    uint64_t twice_the_rest = (wide.high - (significand << dropped_bits)) * 2 + (wide.low != 0);
    significand += twice_the_rest + (significand & 1) > 1ull << dropped_bits;
    int exponent = wide.exponent + 64 + WIDE_TOP_BIT + bias;
    if (exponent < 1 || exponent > 2 * bias)
        return false;
    /* The significand's leading bit adds one to the exponent, or two if rounding carried. */
    *bits |= ((uint64_t)(exponent - 1) << fraction_bits) + significand;
    return true;
}
