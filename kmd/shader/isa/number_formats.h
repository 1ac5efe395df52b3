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

/* With an enum rounding in the low two bits. */
enum {
    F16_FLUSHES = 4,
    F16_SATURATES = 8
};

ALWAYS_INLINE uint32_t f32_to_f16_as(float value, uint32_t options)
{
    uint32_t half = f32_to_f16(value);
    uint32_t rounding = options & 3;
    bool outward = rounding == (value < 0 ? ROUND_DOWN : ROUND_UP);
    float rounded = fabsf(f16_to_f32(half));
    half += outward && rounded < fabsf(value);
    half -= rounding != ROUND_NEAREST && !outward && rounded > fabsf(value);
    half -= options & F16_SATURATES && (half & 0x7fff) == 0x7c00 && fabsf(value) < INFINITY;
    return options & F16_FLUSHES && !(half & 0x7c00) ? half & 0x8000 : half;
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
    FP8_SATURATES = 4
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
    return as_f32(bits_f32(value) | (byte << 24 & SIGN_32));
}

/* If stochastic, it rounds away from zero when the part dropped and random / 2^32 add up to one. */
ALWAYS_INLINE uint32_t f32_to_fp8(float value, uint32_t format, bool stochastic, uint32_t random)
{
    struct fp8_layout layout = fp8_layout(format);
    float size = fabsf(value) < 0x1p20F ? fabsf(value) : 0x1p20F;
    int32_t exponent = (int32_t)(bits_f32(size) >> 23) - 127;
    exponent = exponent > 1 - layout.bias ? exponent : 1 - layout.bias;
    double units = size * as_f32((uint32_t)(layout.mantissa_bits - exponent + 127) << 23);
    int32_t code = (int32_t)(stochastic ? units + random * 0x1p-32 : rint(units)) +
                   ((exponent + layout.bias - 1) << layout.mantissa_bits);
    /* The code after the largest is infinity, or NaN where there is no infinity. */
    if (code > layout.largest)
        code = layout.largest + !(format & FP8_SATURATES);
    if (value != value)
        code = format & FP8_UNSIGNED_ZERO ? 0x80 : 0x7f;
    if (format & FP8_UNSIGNED_ZERO && code == 0)
        return 0;
    return (uint32_t)code | (bits_f32(value) >> 24 & 0x80);
}
