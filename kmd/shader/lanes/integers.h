/* The longer integer lane operations, in forms that vectorise. */
#pragma once

#include "kmd/shader/formats.h"

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define MEDIAN(a, b, c) GREATER(LESSER(a, b), LESSER(GREATER(a, b), c))

/* A 64-bit integer stays in halves, as it is in registers: joining them would take shuffles. */
struct pair {
    uint32_t low, high;
};

ALWAYS_INLINE struct pair pair_of(uint32_t low, uint32_t high)
{
    return (struct pair){low, high};
}

ALWAYS_INLINE struct pair add_pairs(struct pair a, struct pair b)
{
    return pair_of(a.low + b.low, a.high + b.high + (a.low + b.low < a.low));
}

ALWAYS_INLINE uint32_t pair_is_below(struct pair a, struct pair b)
{
    return (uint32_t)(a.high < b.high) | ((uint32_t)(a.high == b.high) & (a.low < b.low));
}

/* Bit 64 of the sum. */
ALWAYS_INLINE uint32_t signed_sum_is_negative(struct pair a, struct pair b)
{
    return ((a.high & b.high) | ((a.high | b.high) & add_pairs(a, b).high)) >> 31;
}

/* The low word of high:low >> count, for a count below 32. */
ALWAYS_INLINE uint32_t funnel_right(uint32_t high, uint32_t low, uint32_t count)
{
    return low >> count | high << 1 << (31 - count);
}

ALWAYS_INLINE struct pair shift_left_pair(struct pair a, uint32_t count)
{
    uint32_t low = a.low << (count & 31);
    uint32_t high = a.high << (count & 31) | a.low >> 1 >> (~count & 31);
    return pair_of(count & 32 ? 0 : low, count & 32 ? low : high);
}

ALWAYS_INLINE struct pair shift_right_pair(struct pair a, uint32_t count, uint32_t fill)
{
    uint32_t low = funnel_right(a.high, a.low, count & 31);
    uint32_t high = funnel_right(fill, a.high, count & 31);
    return pair_of(count & 32 ? high : low, count & 32 ? fill : high);
}

/* Of the low width bits, of which there may be 0 to 31. */
ALWAYS_INLINE int32_t sign_extend(uint32_t value, uint32_t width)
{
    uint32_t limit = 1U << width;
    return (int32_t)(((value & (limit - 1)) ^ limit >> 1) - (limit >> 1));
}

ALWAYS_INLINE uint32_t u24(uint32_t value)
{
    return value & 0xffffff;
}

ALWAYS_INLINE uint32_t i24(uint32_t value)
{
    return (uint32_t)((int32_t)(value << 8) >> 8);
}

ALWAYS_INLINE int32_t saturate_i32(int64_t value)
{
    return (int32_t)MEDIAN(value, INT32_MIN, INT32_MAX);
}

ALWAYS_INLINE uint32_t high_product(uint32_t a, uint32_t b)
{
    return (uint32_t)((uint64_t)a * b >> 32);
}

ALWAYS_INLINE uint32_t signed_high_product(uint32_t a, uint32_t b)
{
    return high_product(a, b) - (a & SIGN_32 ? b : 0) - (b & SIGN_32 ? a : 0);
}

ALWAYS_INLINE struct pair product(uint32_t a, uint32_t b)
{
    return pair_of(a * b, high_product(a, b));
}

ALWAYS_INLINE struct pair signed_product(uint32_t a, uint32_t b)
{
    return pair_of(a * b, signed_high_product(a, b));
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
