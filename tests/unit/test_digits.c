/* Our number formatting against the C library's, on seeded random numbers. */
#include "base/digits.h"

#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

#define ROUNDS 200000

#define assert_text(put, ...)                                                                      \
    do {                                                                                           \
        char text[2 * MAX_NUMBER_LENGTH];                                                          \
        char expected[2 * MAX_NUMBER_LENGTH];                                                      \
        *(put) = '\0';                                                                             \
        snprintf(expected, sizeof expected, __VA_ARGS__);                                          \
        assert_string_equal(text, expected);                                                       \
    } while (0)

static uint64_t random_bits(GRand *random)
{
    return (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
}

/* Any bits, short decimals, exact halves and the neighbours of powers of ten. */
static double random_real(GRand *random)
{
    double power = pow(10, g_rand_int_range(random, -25, 25));
    union {
        uint64_t bits;
        double real;
    } any = {random_bits(random)};
    switch (g_rand_int_range(random, 0, 5)) {
    case 0:
        return any.real;
    case 1:
        return g_rand_int_range(random, -9999999, 9999999) * power;
    case 2:
        return ldexp(g_rand_int_range(random, -99999, 9999999), g_rand_int_range(random, -12, 3));
    case 3:
        return power *
               (1 + ldexp(g_rand_int_range(random, -4, 4), g_rand_int_range(random, -53, -19)));
    default:
        return g_rand_double(random) * power;
    }
}

static void integers_match_printf(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < ROUNDS; i++) {
        uint64_t number =
            i % 4 == 0 ? (uint64_t)pow(10, i / 4 % 20) - i % 3 : random_bits(random) >> i % 64;
        assert_text(put_unsigned(text, number), "%" PRIu64, number);
        assert_text(put_signed(text, (int64_t)-number), "%" PRId64, (int64_t)-number);
        assert_text(put_hex(text, number), "%" PRIX64, number);
        assert_text(put_padded(text, number, 8, 1), "%" PRIo64, number);
        assert_text(put_padded(text, number, 10, 12), "%012" PRIu64, number);
    }
}

static void reals_match_printf(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < ROUNDS; i++) {
        double real = random_real(random);
        assert_text(put_real(text, real, 6), "%g", real);
        assert_text(put_real(text, real, 1 + i % 17), "%.*g", 1 + i % 17, real);
    }
    assert_text(put_real(text, -0.0, 6), "-0");
    assert_text(put_real(text, -INFINITY, 6), "-inf");
}

static void exact_reals_read_back(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int i = 0; i < ROUNDS; i++) {
        char digits[2 * MAX_NUMBER_LENGTH];
        double real = random_real(random);
        if (!(fabs(real) < FLT_MAX))
            continue;
        *put_exact_real(digits, real, false) = '\0';
        assert_true(strtod(digits, NULL) == real);
        *put_exact_real(digits, (float)real, true) = '\0';
        assert_true(strtof(digits, NULL) == (float)real);
    }
    assert_text(put_exact_real(text, 0.1F, true), "0.1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_match_printf),
        cmocka_unit_test(reals_match_printf),
        cmocka_unit_test(exact_reals_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
