/* The number formats that C lacks. All of this vectorises, and expects rounding to nearest. */
#pragma once

#include <math.h>
#include <string.h>

#include "kmd/base/util.h"
#include "kmd/shader/isa/hints.h"
#include "kmd/shader/isa/isa.h"
#include "kmd/shader/isa/mode.h"

#define SIGN_32 0x80000000U
#define QUIET_32 0x00400000U
#define INFINITY_32 0x7f800000U
#define INVALID_NAN_32 0xffc00000U /* what a card makes of an invalid operation */
#define QUIET_64 0x0008000000000000U
#define INVALID_NAN_64 0xfff8000000000000U

#ifdef __x86_64__
#define HOST_HAS_CARD_NANS true
#else
#define HOST_HAS_CARD_NANS false
#endif

ALWAYS_INLINE float as_f32(uint32_t word)
{
    return (union {
               uint32_t word;
               float value;
           }){word}
        .value;
}

ALWAYS_INLINE uint32_t bits_f32(float value)
{
    return (union {
               float value;
               uint32_t word;
           }){value}
        .word;
}

ALWAYS_INLINE double as_f64(uint64_t word)
{
    return (union {
               uint64_t word;
               double value;
           }){word}
        .value;
}

ALWAYS_INLINE uint64_t bits_f64(double value)
{
    return (union {
               double value;
               uint64_t word;
           }){value}
        .word;
}

/*
 * The result of arithmetic on a, b and c, with a card's NaN: the first of them that is one, or else
 * INVALID_NAN. x86 does that itself. Arm prefers a signalling NaN, and its own is positive.
 */
#define DEFINE_CARD_RESULT(T, REAL, WORD, QUIET, INVALID_NAN)                                      \
    /* With masks, as GCC does not vectorise a long chain of choices. */                           \
    ALWAYS_INLINE WORD if_nan_##T(REAL tested, WORD then, WORD otherwise)                          \
    {                                                                                              \
        return otherwise ^ ((then ^ otherwise) & -(WORD)(tested != tested));                       \
    }                                                                                              \
    ALWAYS_INLINE REAL card_result_##T(REAL result, REAL a, REAL b, REAL c)                        \
    {                                                                                              \
        WORD nan = if_nan_##T(b, bits_##T(b), if_nan_##T(c, bits_##T(c), INVALID_NAN));            \
        nan = if_nan_##T(a, bits_##T(a), nan) | (QUIET);                                           \
        return HOST_HAS_CARD_NANS ? result : as_##T(if_nan_##T(result, nan, bits_##T(result)));    \
    }
DEFINE_CARD_RESULT(f32, float, uint32_t, QUIET_32, INVALID_NAN_32)
DEFINE_CARD_RESULT(f64, double, uint64_t, QUIET_64, INVALID_NAN_64)

/* Of the low 16 bits. Exact, so a signalling NaN stays one. */
ALWAYS_INLINE float f16_to_f32(uint32_t half)
{
    int32_t shifted = (int32_t)(half & 0x7fff) << 13;
    uint32_t normal = (uint32_t)shifted + (shifted >= 0x7c00 << 13 ? 224U << 23 : 112U << 23);
    uint32_t denormal = bits_f32(as_f32((uint32_t)shifted + (113U << 23)) - 0x1p-14F);
    return as_f32((shifted < 0x400 << 13 ? denormal : normal) | (half << 16 & SIGN_32));
}

ALWAYS_INLINE uint32_t f32_to_f16(float value)
{
    int32_t size = (int32_t)(bits_f32(value) & ~SIGN_32);
    uint32_t normal = ((uint32_t)size - (112U << 23) + 0xfff + (size >> 13 & 1)) >> 13;
    /* The addition rounds at the place of the smallest denormal. */
    uint32_t denormal = bits_f32(fabsf(value) + 0.5F) - bits_f32(0.5F);
    uint32_t half = size < 113 << 23 ? denormal : normal;
    half = size >= 143 << 23 ? 0x7c00 : half;
    half = size > (int32_t)INFINITY_32 ? 0x7e00 | (size >> 13 & 0x1ff) : half;
    return half | (bits_f32(value) >> 16 & 0x8000);
}

/* What a minimum or a maximum does with a NaN. Of two, it gives the first. */
enum nan_rule {
    NAN_LOSES,             /* to a number */
    NAN_LOSES_QUIETLY,     /* the same, and a NaN result is quiet */
    NAN_WINS_IF_SIGNALLING /* and is quieted */
};

ALWAYS_INLINE uint32_t f32_to_f16_rounded(float value, enum rounding rounding)
{
    uint32_t half = f32_to_f16(value);
    bool outward = rounding == (value < 0 ? ROUND_DOWN : ROUND_UP);
    float rounded = fabsf(f16_to_f32(half));
    half += outward && rounded < fabsf(value);
    half -= rounding != ROUND_NEAREST && !outward && rounded > fabsf(value);
    return half;
}

/* With an enum rounding in the low two bits. */
enum {
    F16_FLUSHES = 4,
    F16_SATURATES = 8,
    F16_KEEPS_SIGNALLING = 16 /* for a NaN that came from an f16 */
};

ALWAYS_INLINE uint32_t f32_to_f16_as(float value, uint32_t options)
{
    uint32_t half = f32_to_f16_rounded(value, options & 3);
    half -= options & F16_SATURATES && (half & 0x7fff) == 0x7c00 && fabsf(value) < INFINITY;
    if (options & F16_KEEPS_SIGNALLING && value != value && !(bits_f32(value) & QUIET_32))
        half ^= 0x200;
    /* What reaches the least normal number only on the denormals' coarser grid is flushed too. */
    bool is_tiny = (f32_to_f16_rounded(2 * value, options & 3) & 0x7fff) < 0x800;
    return options & F16_FLUSHES && is_tiny ? half & 0x8000 : half;
}

ALWAYS_INLINE float bf16_to_f32(uint32_t half)
{
    return as_f32(half << 16);
}

ALWAYS_INLINE uint32_t f32_to_bf16(float value)
{
    uint32_t word = bits_f32(value);
    return value != value ? word >> 16 | 0x40 : (word + 0x7fff + (word >> 16 & 1)) >> 16;
}

/* An 8-bit format is E4M3 as OCP defines it, changed by these. */
enum {
    FP8_E5M2 = 1,
    FP8_UNSIGNED_ZERO = 2,
    FP8_SATURATES = 4,
    FP8_KEEPS_INFINITY = 8, /* from saturating */
    FP8_NEGATIVE_NAN = 16   /* in either direction, whatever the source's sign */
};

ALWAYS_INLINE uint32_t fp8_format(const struct isa *isa, bool e5m2)
{
    return (e5m2 ? FP8_E5M2 : 0) | (isa->traits & TRAIT_FP8_UNSIGNED_ZERO ? FP8_UNSIGNED_ZERO : 0);
}

struct fp8_layout {
    int32_t mantissa_bits, bias, largest;
};

ALWAYS_INLINE struct fp8_layout fp8_layout(uint32_t format)
{
    bool unsigned_zero = format & FP8_UNSIGNED_ZERO;
    if (format & FP8_E5M2)
        return (struct fp8_layout){2, 15 + unsigned_zero, unsigned_zero ? 0x7f : 0x7b};
    return (struct fp8_layout){3, 7 + unsigned_zero, unsigned_zero ? 0x7f : 0x7e};
}

/* Of the low 8 bits. */
ALWAYS_INLINE float fp8_to_f32(uint32_t byte, uint32_t format)
{
    struct fp8_layout layout = fp8_layout(format);
    int32_t size = (int32_t)(byte & 0x7f);
    int32_t exponent = size >> layout.mantissa_bits;
    exponent = exponent ? exponent : 1;
    int32_t significand = size - ((exponent - 1) << layout.mantissa_bits);
    float unit = as_f32((uint32_t)(exponent - layout.bias - layout.mantissa_bits + 127) << 23);
    float value = (float)significand * unit;
    value = size > layout.largest ? (size == 0x7c ? INFINITY : NAN) : value;
    value = format & FP8_UNSIGNED_ZERO && (byte & 0xff) == 0x80 ? NAN : value;
    bool is_negative = byte & 0x80 || (format & FP8_NEGATIVE_NAN && value != value);
    return as_f32(bits_f32(value) | (is_negative ? SIGN_32 : 0));
}

/*
 * If stochastic, it rounds away from zero when the part dropped and random / 2^32 add up to one.
 * Both are first cut to as many bits as a normal result drops.
 */
ALWAYS_INLINE uint32_t f32_to_fp8(float value, uint32_t format, bool stochastic, uint32_t random)
{
    struct fp8_layout layout = fp8_layout(format);
    float size = fabsf(value) < 0x1p20F ? fabsf(value) : 0x1p20F;
    int32_t exponent = (int32_t)(bits_f32(size) >> 23) - 127;
    exponent = exponent > 1 - layout.bias ? exponent : 1 - layout.bias;
    double units = size * as_f32((uint32_t)(layout.mantissa_bits - exponent + 127) << 23);
    int32_t dropped_bits = 23 - layout.mantissa_bits;
    uint32_t fixed_point = (uint32_t)(int32_t)(units * (1 << dropped_bits));
    int32_t at_random = (int32_t)(fixed_point + (random >> (32 - dropped_bits))) >> dropped_bits;
    int32_t code = (stochastic ? at_random : (int32_t)rint(units)) +
                   ((exponent + layout.bias - 1) << layout.mantissa_bits);
    bool saturates =
        format & FP8_SATURATES && !(format & FP8_KEEPS_INFINITY && fabsf(value) == INFINITY);
    /* The code after the largest is infinity, or NaN where there is no infinity. */
    if (code > layout.largest)
        code = layout.largest + !saturates;
    if (value != value && format & FP8_NEGATIVE_NAN)
        return format & FP8_E5M2 ? 0xfe : 0xff;
    if (value != value)
        code = format & FP8_UNSIGNED_ZERO ? 0x80 : 0x7f;
    if (format & FP8_UNSIGNED_ZERO && code == 0)
        return 0;
    return (uint32_t)code | (bits_f32(value) >> 24 & 0x80);
}
