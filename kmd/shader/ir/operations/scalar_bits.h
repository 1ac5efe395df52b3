/* What the operations of scalars_in_c.inc call. */
#pragma once

#include "kmd/shader/ir/operations/words.h"
#include "kmd/shader/ir/registers.h"

static inline uint64_t field_of(uint64_t value, uint32_t control)
{
    unsigned width = bits(control, 22, 16);
    return value >> control % 64 & (width < 64 ? ~(UINT64_MAX << width) : UINT64_MAX);
}

/* Bit 0 of each group of four is set if any of the group is. */
static inline uint64_t any_in_quad(uint64_t mask)
{
    return (mask | mask >> 1 | mask >> 2 | mask >> 3) & 0x1111111111111111;
}

static inline uint64_t quad_mask(uint64_t mask)
{
    uint64_t result = 0;
    FOR_EACH_LANE_IN (lane, mask)
        result |= (uint64_t)1 << lane / 4;
    return result;
}

static inline uint64_t doubled_bits(uint32_t mask)
{
    uint64_t result = 0;
    FOR_EACH_LANE_IN (lane, mask)
        result |= (uint64_t)3 << 2 * lane;
    return result;
}

static inline int first_one(uint64_t value)
{
    return value ? __builtin_ctzll(value) : -1;
}

static inline int zeros_above(uint64_t value, int size)
{
    return value ? __builtin_clzll(value) - (64 - size) : -1;
}
