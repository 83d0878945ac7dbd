#include "source/base64.h"

#include "base/bytes.h"

#define NOT_A_DIGIT 0x80000000U

/* What a character adds to its group's three bytes, by its place in the group. */
#define VALUE(c)                                                                                   \
    ((c) >= 'A' && (c) <= 'Z'   ? (c) - 'A'                                                        \
     : (c) >= 'a' && (c) <= 'z' ? (c) - 'a' + 26                                                   \
     : (c) >= '0' && (c) <= '9' ? (c) - '0' + 52                                                   \
     : (c) == '+'               ? 62                                                               \
     : (c) == '/'               ? 63                                                               \
                                : -1)
#define BITS(c, shift) (VALUE(c) < 0 ? NOT_A_DIGIT : (uint32_t)VALUE(c) << (shift))
#define BITS_4(c, s) BITS(c, s), BITS((c) + 1, s), BITS((c) + 2, s), BITS((c) + 3, s)
#define BITS_16(c, s) BITS_4(c, s), BITS_4((c) + 4, s), BITS_4((c) + 8, s), BITS_4((c) + 12, s)
#define BITS_64(c, s)                                                                              \
    BITS_16(c, s), BITS_16((c) + 16, s), BITS_16((c) + 32, s), BITS_16((c) + 48, s)
#define BITS_256(s) BITS_64(0, s), BITS_64(64, s), BITS_64(128, s), BITS_64(192, s)

static const uint32_t bits[4][256] = {{BITS_256(18)}, {BITS_256(12)}, {BITS_256(6)}, {BITS_256(0)}};

bool base64_is_digit(char character)
{
    return bits[0][(uint8_t)character] != NOT_A_DIGIT;
}

static inline uint32_t decode_group(const uint8_t *digits, uint8_t *bytes)
{
    uint32_t group =
        bits[0][digits[0]] | bits[1][digits[1]] | bits[2][digits[2]] | bits[3][digits[3]];
    store_le32(bytes, GUINT32_SWAP_LE_BE(group << 8));
    return group;
}

bool base64_decode(const char *text, size_t length, uint8_t *bytes)
{
    uint32_t seen = 0;
    for (; length >= 4; length -= 4, text += 4, bytes += 3)
        seen |= decode_group((const uint8_t *)text, bytes);
    if (length > 0) {
        uint8_t last[4] = {'A', 'A', 'A', 'A'};
        memcpy(last, text, length);
        seen |= decode_group(last, bytes);
    }
    return !(seen & NOT_A_DIGIT);
}
