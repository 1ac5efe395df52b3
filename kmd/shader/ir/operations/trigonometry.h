/* Sine, cosine and the reduction of their arguments, to within an ULP and the same on any host. */
#pragma once

#include "kmd/shader/ir/operations/reals.h"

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
    return card_result_f32((float)fma(sum * square, x, x), turns, turns, turns);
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
