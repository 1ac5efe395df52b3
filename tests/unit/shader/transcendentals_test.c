/*
 * The exact mode's transcendental functions give what cards gave. The measurements are AMD's, on a
 * gfx1100 and a gfx1201, from emulation/rocjitsu/tests/transcendental_test.cpp in
 * ROCm/rocm-systems. A digest is 64-bit FNV-1a over whole results, in the order of their arguments.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "kmd/shader/ir/transcendentals.h"
#include "kmd/shader/isa/number_formats.h"

#define EMPTY_DIGEST 14695981039346656037U

static uint64_t digest_with(uint64_t digest, uint32_t result)
{
    return (digest ^ result) * 1099511628211U;
}

static uint64_t digest_of_range(enum transcendental function, float first, float end)
{
    uint64_t digest = EMPTY_DIGEST;
    for (uint32_t argument = bits_f32(first); argument < bits_f32(end); argument++)
        digest = digest_with(digest, approximate_as_measured(argument, function));
    return digest;
}

static void every_significand_gives_the_cards_result(void **state)
{
    (void)state;
    assert_int_equal(digest_of_range(RECIPROCAL, 1, 2), 0xd54ec24992572df9);
    assert_int_equal(digest_of_range(RECIPROCAL_ROOT, 1, 4), 0x010bc79eb6e48caf);
    assert_int_equal(digest_of_range(ROOT, 1, 4), 0x514d49d31f12176b);
    assert_int_equal(digest_of_range(LOGARITHM, 0.5F, 2), 0xc33a54efbae098be);
}

static uint64_t digest_of_powers(float step)
{
    uint64_t digest = EMPTY_DIGEST;
    for (int i = 0; i < 1 << 24; i++)
        digest =
            digest_with(digest, approximate_as_measured(bits_f32((float)i * step), POWER_OF_TWO));
    return digest;
}

static void every_fraction_gives_the_cards_power(void **state)
{
    (void)state;
    assert_int_equal(digest_of_powers(0x1p-24F), 0x68959bb684f42e5f);
    assert_int_equal(digest_of_powers(-0x1p-24F), 0x88b75684494db8d3);
}

static uint64_t digest_of_halves(uint32_t function)
{
    uint64_t digest = EMPTY_DIGEST;
    for (uint32_t half = 0; half <= UINT16_MAX; half++) {
        uint32_t result = approximate_as_measured(bits_f32(f16_to_f32(half)), function | TO_F16);
        digest = digest_with(digest, f32_to_f16(as_f32(result)));
    }
    return digest;
}

static void every_half_gives_the_cards_result(void **state)
{
    (void)state;
    assert_int_equal(digest_of_halves(LOGARITHM), 0xab561022e31ba143);
    assert_int_equal(digest_of_halves(POWER_OF_TWO), 0x7a49d8175530c589);
}

static void sines_and_cosines_are_the_cards(void **state)
{
    (void)state;
    static const struct {
        uint32_t turns, sine, cosine;
    } measured[] = {
        {0x007fffff, 0x01c90fd3, 0x3f800000}, /* a denormal */
        {0x3b8419b1, 0x3ccf7b0d, 0x3f7feaf9}, /* the first interval */
        {0x3dc084ad, 0x3f0e9072, 0x3f54a13b}, /* a later one */
        {0x3e000000, 0x3f3504f4, 0x3f3504f3}, /* where the two should be equal */
        {0x3f3ffe94, 0xbf800000, 0xb90ef149}, /* reflected */
    };
    for (size_t i = 0; i < ARRAY_SIZE(measured); i++) {
        assert_int_equal(approximate_as_measured(measured[i].turns, SINE), measured[i].sine);
        assert_int_equal(approximate_as_measured(measured[i].turns, COSINE), measured[i].cosine);
    }
}

static double true_value(enum transcendental function, double x)
{
    double angle = 2 * M_PI * (x - rint(x));
    const double values[] = {1 / x, 1 / sqrt(x), sqrt(x), exp2(x), log2(x), sin(angle), cos(angle)};
    return values[function];
}

/* The digests reach few exponents, and no sine. */
static void all_exponents_are_near_the_true_value(void **state)
{
    (void)state;
    for (enum transcendental function = RECIPROCAL; function <= COSINE; function++)
        for (uint64_t argument = 0; argument <= UINT32_MAX; argument += 65521) {
            float x = as_f32((uint32_t)argument);
            double found = as_f32(approximate_as_measured((uint32_t)argument, function));
            double wanted = true_value(function, x);
            double allowed = function >= SINE ? 0x1p-23 : 0x1p-22 * fabs(wanted) + 0x1p-126;
            if (isnormal(x) && !(fabs(found - wanted) <= allowed) && found != (float)wanted &&
                !(isnan(found) && isnan(wanted)))
                fail_msg("function %d of %a is %a, not %a", function, x, found, wanted);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_significand_gives_the_cards_result),
        cmocka_unit_test(every_fraction_gives_the_cards_power),
        cmocka_unit_test(every_half_gives_the_cards_result),
        cmocka_unit_test(sines_and_cosines_are_the_cards),
        cmocka_unit_test(all_exponents_are_near_the_true_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
