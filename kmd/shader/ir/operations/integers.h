/* The longer integer lane operations, in forms that vectorise. */
#pragma once

#include "kmd/shader/ir/operations/words.h"

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define MEDIAN(a, b, c) GREATER(LESSER(a, b), LESSER(GREATER(a, b), c))

ALWAYS_INLINE int32_t saturate_i32(int64_t value)
{
    return (int32_t)MEDIAN(value, INT32_MIN, INT32_MAX);
}

ALWAYS_INLINE struct pair saturated_sum_u64(struct pair a, struct pair b)
{
    struct pair sum = pair_add(a, b);
    uint32_t carry = pair_below(sum, b);
    return pair_of(sum.low | carry, sum.high | carry);
}

ALWAYS_INLINE struct pair saturated_sum_i64(struct pair a, struct pair b)
{
    struct pair sum = pair_add(a, b);
    uint32_t overflows = sum_overflows(a.high, b.high, sum.high);
    return pair_of(pick(overflows, ~sign_of(a.high), sum.low),
                   pick(overflows, extreme_like(a.high), sum.high));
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
