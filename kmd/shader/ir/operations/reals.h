/* The longer floating-point lane operations, in forms that vectorise. */
#pragma once

#include <float.h>
#include <tgmath.h>

#include "kmd/shader/ir/operations/integers.h"

#define T f32
#define REAL float
#define WORD uint32_t
#define SIGNED_WORD int32_t
#define MANTISSA_BITS 23
#define BIAS 127
#define DIVISION_SCALE 64
#define HUGE_QUOTIENT 96
#define TINY_NUMERATOR 23
#include "kmd/shader/ir/operations/reals.inc"

#define T f64
#define REAL double
#define WORD uint64_t
#define SIGNED_WORD int64_t
#define MANTISSA_BITS 52
#define BIAS 1023
#define DIVISION_SCALE 128
#define HUGE_QUOTIENT 768
#define TINY_NUMERATOR 53
#include "kmd/shader/ir/operations/reals.inc"

/* As f_scale. */
ALWAYS_INLINE double scale_f64(double value, int32_t exponent)
{
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++) {
        int32_t part = (-(exponent > 1023) & 1023) | (-(exponent < -1022) & (-1022 + 53));
        value *= two_to_f64(part);
        exponent -= part;
    }
    return value * two_to_f64(MEDIAN(exponent, -1022, 1023));
}

ALWAYS_INLINE float flush_f32(float value)
{
    return as_f32(f_flush(bits_f32(value)));
}

/* NaN gives zero. */
ALWAYS_INLINE float within(float value, float low, float high)
{
    return value == value ? LESSER(GREATER(value, low), high) : 0;
}

ALWAYS_INLINE float median_f32(float a, float b, float c, bool signals)
{
    float low = least_f32(a, b, signals), high = greatest_f32(a, b, false);
    float median = greatest_f32(low, least_f32(high, c, false), false);
    return (isunordered(a, b) | (c != c)) ? least_f32(low, c, signals) : median;
}

struct cube_face {
    float id, s, t, major;
};

ALWAYS_INLINE struct cube_face cube_face(float x, float y, float z)
{
    if (fabs(z) >= fabs(x) && fabs(z) >= fabs(y))
        return (struct cube_face){z < 0 ? 5 : 4, z < 0 ? -x : x, -y, z};
    if (fabs(y) >= fabs(x))
        return (struct cube_face){y < 0 ? 3 : 2, x, y < 0 ? -z : z, y};
    return (struct cube_face){x < 0 ? 1 : 0, x < 0 ? z : -z, -y, x};
}
