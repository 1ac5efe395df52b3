/* The few things that compilers do not vectorise well, in plain C unless the width has better. */
#pragma once

#include <string.h>

#include "kmd/shader/isa/number_formats.h"
#include "kmd/shader/memory/untorn.h"
#include "kmd/shader/steps/lanes/lanes.h"

#ifdef __clang__
#define INDEPENDENT_LANES _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT_LANES _Pragma("GCC ivdep")
#endif

/*
 * Rows may be the same or apart, but never overlap in part, so lanes do not depend on each other.
 */
#define FOR_HALF(i) INDEPENDENT_LANES for (size_t i = 0; i < HALF_LANES; i++)

/* For a count that is a multiple of HALF_LANES, which spares the vector loop its remainder. */
#define FOR_ELEMENTS(i, count)                                                                     \
    for (size_t i##_first = 0, i##_end = (count); i##_first < i##_end; i##_first += HALF_LANES)    \
    INDEPENDENT_LANES for (size_t i##_lane = 0, i = i##_first; i##_lane < HALF_LANES;              \
                           i##_lane++, i++)

/* Steps store whole chunks, as the next could not load one quickly from smaller stores. */
#ifdef __AVX512F__
#define CHUNK_LANES 16
#else
#define CHUNK_LANES 8
#endif

#define EIGHT_BITS(n)                                                                              \
    1U << (n), 2U << (n), 4U << (n), 8U << (n), 16U << (n), 32U << (n), 64U << (n), 128U << (n)
static const uint32_t lane_bits[HALF_LANES] = {EIGHT_BITS(0), EIGHT_BITS(8), EIGHT_BITS(16),
                                               EIGHT_BITS(24)};

/* All ones if lane i has its bit in mask. */
ALWAYS_INLINE uint32_t spread_bit(uint32_t mask, size_t i)
{
    return (mask & lane_bits[i]) == lane_bits[i] ? UINT32_MAX : 0;
}

ALWAYS_INLINE uint32_t load_word(const uint8_t *from)
{
    uint32_t word;
    memcpy(&word, from, sizeof(word));
    return word;
}

#ifdef __AVX2__
#include "kmd/shader/steps/lanes/simd_avx.h"
#elif defined(__aarch64__)
#include "kmd/shader/steps/lanes/simd_neon.h"
#else

ALWAYS_INLINE uint32_t pack_flags(const uint32_t flags[HALF_LANES])
{
    uint32_t mask = 0;
    for (size_t i = 0; i < HALF_LANES; i++)
        mask |= flags[i] & lane_bits[i];
    return mask;
}

ALWAYS_INLINE bool is_progression(const uint32_t *low, const uint32_t *high, size_t count,
                                  uint32_t stride, uint32_t upper)
{
    uint32_t differences = 0;
    for (uint32_t i = 0; i < count; i++)
        differences |= (low[i] ^ (low[0] + i * stride)) | (high ? high[i] ^ upper : 0);
    return differences == 0;
}

ALWAYS_INLINE void join_doubles(double values[HALF_LANES], const uint32_t *low,
                                const uint32_t *high)
{
    for (size_t i = 0; i < HALF_LANES; i++)
        values[i] = as_f64(join_u64(low[i], high[i]));
}

ALWAYS_INLINE void split_doubles(const double values[HALF_LANES], uint32_t *low, uint32_t *high)
{
    for (size_t i = 0; i < HALF_LANES; i++) {
        low[i] = (uint32_t)bits_f64(values[i]);
        high[i] = (uint32_t)(bits_f64(values[i]) >> 32);
    }
}

ALWAYS_INLINE void gather_chunk(uint32_t *rows, size_t row_words, uint8_t *const from[CHUNK_LANES],
                                size_t words)
{
    for (size_t i = 0; i < CHUNK_LANES; i++) {
        uint32_t item[4] = {0};
        load_untorn(item, from[i], 4 * words);
        for (size_t word = 0; word < words; word++)
            rows[word * row_words + i] = item[word];
    }
}

ALWAYS_INLINE void scatter_chunk(const uint32_t *rows, size_t row_words,
                                 uint8_t *const to[CHUNK_LANES], size_t words)
{
    for (size_t i = 0; i < CHUNK_LANES; i++) {
        uint32_t item[4];
        for (size_t word = 0; word < words; word++)
            item[word] = rows[word * row_words + i];
        store_untorn(to[i], item, 4 * words);
    }
}

#endif
