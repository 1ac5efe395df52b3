/* Small arithmetic and layout helpers used by every layer. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t subtract_or_zero(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static inline uint64_t div_round_up(uint64_t value, uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline uint64_t round_up(uint64_t value, uint64_t multiple)
{
    return div_round_up(value, multiple) * multiple;
}

/* Bits high..low of word, both included, as hardware manuals write them. */
static inline uint32_t bits(uint64_t word, unsigned high, unsigned low)
{
    return (uint32_t)((word >> low) & (((uint64_t)2 << (high - low)) - 1));
}

/* count is 1 to 64. */
static inline uint64_t low_mask(uint64_t count)
{
    return UINT64_MAX >> (64 - count);
}

static inline uint64_t join_u64(uint32_t low, uint32_t high)
{
    return (uint64_t)high << 32 | low;
}
