/* Testing an event's fields. */
#include "maps.h"

/* Binding has made sure that the field is there. A piece may hold several. */
static uint64_t load_field(const struct contrail_test *test, const struct contrail_piece *piece)
{
    size_t offset = test->place;
    for (; piece->kind != CONTRAIL_PIECE_VALUE || offset >= piece->size; piece++)
        offset -= piece->kind == CONTRAIL_PIECE_VALUE ? piece->size : 0;
    const uint8_t *bytes = (const uint8_t *)piece->data + offset;
    size_t size = test->size < piece->size - offset ? test->size : piece->size - offset;
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? i : size - 1 - i];
    return value;
}

static unsigned compare_string(const struct contrail_test *test,
                               const struct contrail_word *pattern,
                               const struct contrail_piece *piece)
{
    for (size_t before = test->place; piece->kind != CONTRAIL_PIECE_STRING || before-- > 0;)
        piece++;
    return contrail_glob(pattern, piece->data, piece->data ? piece->size : 0) ? CONTRAIL_EQUAL
                                                                              : CONTRAIL_UNORDERED;
}

static unsigned compare_signed(int64_t left, int64_t right)
{
    return left < right ? CONTRAIL_LESS : left == right ? CONTRAIL_EQUAL : CONTRAIL_GREATER;
}

/* Apart from their signs, floating-point numbers are in the order of their bits. */
static unsigned compare_real(const struct contrail_test *test, uint64_t bits)
{
    uint64_t sign = test->size == 4 ? 1ull << 31 : 1ull << 63;
    uint64_t infinity = test->size == 4 ? 0xffull << 23 : 0x7ffull << 52;
    if ((bits & ~sign) > infinity)
        return CONTRAIL_UNORDERED;
    int64_t left = (int64_t)(bits & ~sign);
    int64_t right = (int64_t)(test->value & ~sign);
    return compare_signed(bits & sign ? -left : left, test->value & sign ? -right : right);
}

static unsigned compare(const struct contrail_test *test,
                        const struct contrail_comparison *comparison,
                        const struct contrail_piece *pieces)
{
    if (test->kind == CONTRAIL_TEST_STRING)
        return compare_string(test, &comparison->value, pieces);
    uint64_t value = load_field(test, pieces);
    if (comparison->accepted == CONTRAIL_IS_THREAD) {
        struct contrail_thread_pattern pattern;
        contrail_thread_pattern_init(&pattern, &comparison->value);
        return contrail_thread_matches(&pattern, (uint32_t)value) ? CONTRAIL_IS_THREAD : 0;
    }
    if (comparison->accepted == CONTRAIL_SHARES_BITS)
        return value & test->value ? CONTRAIL_SHARES_BITS : 0;
    if (test->kind == CONTRAIL_TEST_REAL)
        return compare_real(test, value);
    if (test->kind == CONTRAIL_TEST_UNSIGNED)
        return compare_signed((int64_t)(value ^ 1ull << 63), (int64_t)(test->value ^ 1ull << 63));
    uint64_t sign = 1ull << ((test->size * 8u - 1) % 64);
    return compare_signed((int64_t)((value ^ sign) - sign), (int64_t)test->value);
}

bool contrail_tests_pass(const struct contrail_test *tests,
                         const struct contrail_statement *statement,
                         const struct contrail_piece *pieces)
{
    for (size_t i = 0; i < statement->comparison_count; i++) {
        const struct contrail_comparison *comparison = &statement->comparisons[i];
        if (tests[i].kind == CONTRAIL_TEST_NEVER ||
            (tests[i].kind != CONTRAIL_TEST_NONE &&
             !(compare(&tests[i], comparison, pieces) & comparison->accepted)))
            return false;
    }
    return true;
}
