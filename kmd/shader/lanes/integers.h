/* The longer integer lane operations, in forms that vectorise. */
#pragma once

#include "kmd/shader/lanes/words.h"

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define MEDIAN(a, b, c) GREATER(LESSER(a, b), LESSER(GREATER(a, b), c))

ALWAYS_INLINE int32_t saturate_i32(int64_t value)
{
    return (int32_t)MEDIAN(value, INT32_MIN, INT32_MAX);
}

ALWAYS_INLINE uint32_t count_bits(uint32_t value)
{
    value -= value >> 1 & 0x55555555;
    value = (value & 0x33333333) + (value >> 2 & 0x33333333);
    value = (value + (value >> 4)) & 0x0f0f0f0f;
    value += value >> 8;
    return (value + (value >> 16)) & 63;
}

ALWAYS_INLINE uint32_t reverse_bits(uint32_t value)
{
    value = (value >> 1 & 0x55555555) | (value & 0x55555555) << 1;
    value = (value >> 2 & 0x33333333) | (value & 0x33333333) << 2;
    value = (value >> 4 & 0x0f0f0f0f) | (value & 0x0f0f0f0f) << 4;
    return __builtin_bswap32(value);
}

/* All ones for zero. It reads a float's exponent; clearing the second bit stops a rounding up. */
ALWAYS_INLINE uint32_t leading_zeros(uint32_t value)
{
    uint32_t count = 158 - (bits_f32((float)(int32_t)(value & ~(value >> 1))) >> 23);
    count = value & SIGN_32 ? 0 : count;
    return value ? count : UINT32_MAX;
}

ALWAYS_INLINE uint32_t selected_byte(uint32_t high, uint32_t low, uint32_t selector)
{
    uint32_t byte = (selector & 4 ? high : low) >> selector % 4 * 8;
    uint32_t sign = -((selector & 2 ? high : low) >> (15 + selector % 2 * 16) & 1);
    byte = selector < 8 ? byte : sign;
    byte = selector == 12 ? 0 : byte;
    return selector > 12 ? 0xff : byte & 0xff;
}

ALWAYS_INLINE uint32_t permute_bytes(uint32_t high, uint32_t low, uint32_t selectors)
{
    uint32_t result = 0;
    for (uint32_t shift = 0; shift < 32; shift += 8)
        result |= selected_byte(high, low, selectors >> shift & 0xff) << shift;
    return result;
}

/* If masked, a field that is zero in b does not count. */
ALWAYS_INLINE uint32_t sum_of_differences(uint32_t a, uint32_t b, uint32_t width, bool masked)
{
    uint32_t sum = 0;
    for (uint32_t shift = 0; shift < 32; shift += width) {
        uint32_t x = a >> shift & ((1U << width) - 1), y = b >> shift & ((1U << width) - 1);
        sum += masked && y == 0 ? 0 : GREATER(x, y) - LESSER(x, y);
    }
    return sum;
}

ALWAYS_INLINE uint32_t integer_dot(uint32_t a, uint32_t b, uint32_t width, uint32_t signs)
{
    uint32_t mask = (1U << width) - 1;
    uint32_t a_sign = (signs & 1) << (width - 1), b_sign = (signs >> 1 & 1) << (width - 1);
    uint32_t sum = 0;
    for (uint32_t shift = 0; shift < 32; shift += width)
        sum +=
            (((a >> shift & mask) ^ a_sign) - a_sign) * (((b >> shift & mask) ^ b_sign) - b_sign);
    return sum;
}
