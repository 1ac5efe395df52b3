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
#define EXTREME_QUOTIENT 96
#define TINY_NUMERATOR 24
#include "kmd/shader/ir/operations/reals.inc"

#define T f64
#define REAL double
#define WORD uint64_t
#define SIGNED_WORD int64_t
#define MANTISSA_BITS 52
#define BIAS 1023
#define DIVISION_SCALE 128
#define EXTREME_QUOTIENT 768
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

ALWAYS_INLINE float median_f32(float a, float b, float c, enum nan_rule rule)
{
    float low = least_f32(a, b, rule), high = greatest_f32(a, b, NAN_LOSES);
    float median = greatest_f32(low, least_f32(high, c, NAN_LOSES), NAN_LOSES);
    return (isunordered(a, b) | (c != c)) ? least_f32(low, c, rule) : median;
}

/* Zero times anything is zero. */
ALWAYS_INLINE float legacy_product(float a, float b)
{
    return a == 0 || b == 0 ? 0 : as_f32(f_mul(bits_f32(a), bits_f32(b)));
}

/* A signalling NaN stays one. */
ALWAYS_INLINE double widen_exactly(float value)
{
    uint64_t quiet_bit = value != value ? ~bits_f32(value) & QUIET_32 : 0;
    return as_f64(bits_f64(value) ^ quiet_bit << (52 - 23));
}

struct cube_face {
    float id, s, t, major;
};

/* In every mode, denormals count as zero in choosing the face, and are copied as they are. */
ALWAYS_INLINE struct cube_face cube_face(float x, float y, float z)
{
    float along_x = flush_f32(x), along_y = flush_f32(y), along_z = flush_f32(z);
    if (fabs(along_z) >= fabs(along_x) && fabs(along_z) >= fabs(along_y))
        return (struct cube_face){along_z < 0 ? 5 : 4, along_z < 0 ? -x : x, -y, along_z};
    if (fabs(along_y) >= fabs(along_x))
        return (struct cube_face){along_y < 0 ? 3 : 2, x, along_y < 0 ? -z : z, along_y};
    return (struct cube_face){along_x < 0 ? 1 : 0, along_x < 0 ? z : -z, -y, along_x};
}

/* Adding zero makes -0 positive, except when rounding down. */
ALWAYS_INLINE float twice_major_axis(float major)
{
    return major + (major == 0 ? fabs(major) : major);
}
