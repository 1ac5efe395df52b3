/*
 * The transcendental instructions, to within an ULP. libm's would not vectorise, and would give
 * different bits from one host to the next. The polynomials are Taylor series.
 */
#pragma once

#include "kmd/shader/lanes/reals.h"

/* One Newton step mends the two roundings. */
ALWAYS_INLINE float reciprocal_root(float value)
{
    float root = sqrt(value), guess = 1 / root;
    float error = fma(-0.5F * guess, fma(-root, root, value) * guess, fma(-guess, root, 1.0F));
    return error == error ? fma(guess, error, guess) : guess;
}

ALWAYS_INLINE float power_of_two(float exponent)
{
    float bounded = exponent < 128 ? GREATER(exponent, -126) : 128;
    float whole = rint(bounded), x = bounded - whole;
    float sum = (float)(M_LN2 * M_LN2 * M_LN2 * M_LN2 * M_LN2 * M_LN2 * M_LN2 / 5040);
    sum = fma(sum, x, (float)(M_LN2 * M_LN2 * M_LN2 * M_LN2 * M_LN2 * M_LN2 / 720));
    sum = fma(sum, x, (float)(M_LN2 * M_LN2 * M_LN2 * M_LN2 * M_LN2 / 120));
    sum = fma(sum, x, (float)(M_LN2 * M_LN2 * M_LN2 * M_LN2 / 24));
    sum = fma(sum, x, (float)(M_LN2 * M_LN2 * M_LN2 / 6));
    sum = fma(sum, x, (float)(M_LN2 * M_LN2 / 2));
    sum = fma(fma(sum, x, (float)M_LN2), x, 1.0F);
    float power = as_f32(bits_f32(sum) + ((uint32_t)(int32_t)whole << 23));
    power = exponent < -126 ? 0 : power;
    return exponent != exponent ? exponent + exponent : power;
}

/* With m near one and s = (m - 1) / (m + 1), ln m = 2 (s + s^3 / 3 + ...). */
ALWAYS_INLINE float binary_logarithm(float value)
{
    int32_t exponent = (int32_t)(bits_f32(value) - bits_f32((float)M_SQRT1_2)) >> 23;
    float x = as_f32(bits_f32(value) - ((uint32_t)exponent << 23)) - 1;
    float s = x / (2 + x), square = s * s;
    float tail = fma(fma(fma(2.0F / 9, square, 2.0F / 7), square, 2.0F / 5), square, 2.0F / 3);
    /* ln m = x - rest, as 2 s = x - x s. Only the small part then carries the error of s. */
    float rest = s * fma(-square, tail, x);
    float high = (float)M_LOG2E, low = (float)(M_LOG2E - (float)M_LOG2E);
    float head = x * high;
    float small = fma(-rest, high, fma(x, low, fma(x, high, -head)));
    float sum = (float)exponent + head;
    float result = sum + (((float)exponent - sum) + head + small);
    result = value < INFINITY ? result : value + value;
    result = value < 0 ? -NAN : result;
    return value == 0 ? -INFINITY : result;
}

/* sin(2 pi (turns + phase)) */
ALWAYS_INLINE float sine_of_turns(float turns, double phase)
{
    double near = (double)(turns - rint(turns)) + phase;
    near = fabs(near) > 0.25 ? copysign(0.5, near) - near : near;
    double x = 2 * M_PI * near, square = x * x;
    double sum = 1.0 / 6227020800;
    sum = fma(sum, square, -1.0 / 39916800);
    sum = fma(sum, square, 1.0 / 362880);
    sum = fma(sum, square, -1.0 / 5040);
    sum = fma(sum, square, 1.0 / 120);
    sum = fma(sum, square, -1.0 / 6);
    return (float)fma(sum * square, x, x);
}

/* 53 bits of 2 / pi, from where they matter to the product with value. */
static inline double segment_of_two_over_pi(double value, uint32_t segment)
{
    /* The 1201 bits after the binary point that hardware has. */
    static const uint64_t digits[] = {
        0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
        0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
        0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
        0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
        0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000, 0};
    int32_t exponent = (int32_t)exponent_field_f64(value);
    uint32_t shift = segment % 32 * 53 + (uint32_t)GREATER(exponent - 1077, 0);
    if (shift / 64 + 1 >= ARRAY_SIZE(digits))
        return 0;
    const uint64_t *at = &digits[shift / 64];
    uint64_t window = at[0] << shift % 64 | at[1] >> 1 >> (63 - shift % 64);
    return scale_f64((double)(window >> 11), (exponent >= 1968 ? 128 : 0) - 53 - (int32_t)shift);
}
