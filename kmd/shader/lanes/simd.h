/* The few things that compilers do not vectorise well, for AVX2 and in plain C. */
#pragma once

#include <string.h>

#include "kmd/shader/formats.h"
#include "kmd/shader/lanes/lanes.h"

#ifdef __clang__
#define INDEPENDENT_LANES _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT_LANES _Pragma("GCC ivdep")
#endif

/* Rows may be the same or apart, but never overlap in part, so lanes do not depend on each other.
 */
#define FOR_HALF(i) INDEPENDENT_LANES for (size_t i = 0; i < HALF_LANES; i++)

enum {
    CHUNK_LANES = 8
};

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

#include <immintrin.h>

ALWAYS_INLINE __m256i load_chunk(const uint32_t *lanes)
{
    return _mm256_loadu_si256((const __m256i *)lanes);
}

ALWAYS_INLINE void store_chunk(uint32_t *lanes, __m256i chunk)
{
    _mm256_storeu_si256((__m256i *)lanes, chunk);
}

/* A bit for each of flags, which are all zeros or all ones. */
ALWAYS_INLINE uint32_t pack_flags(const uint32_t flags[HALF_LANES])
{
    __m256i bytes =
        _mm256_packs_epi16(_mm256_packs_epi32(load_chunk(flags), load_chunk(flags + 8)),
                           _mm256_packs_epi32(load_chunk(flags + 16), load_chunk(flags + 24)));
    return (uint32_t)_mm256_movemask_epi8(
        _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

/* Whether count of low go up by stride, while high, if there is one, is always upper. */
ALWAYS_INLINE bool is_progression(const uint32_t *low, const uint32_t *high, size_t count,
                                  uint32_t stride, uint32_t upper)
{
    __m256i first = _mm256_set1_epi32((int)low[0]), differences = _mm256_setzero_si256();
    for (int i = 0, step = (int)stride; i < (int)count; i += CHUNK_LANES) {
        __m256i rise =
            _mm256_setr_epi32(i * step, (i + 1) * step, (i + 2) * step, (i + 3) * step,
                              (i + 4) * step, (i + 5) * step, (i + 6) * step, (i + 7) * step);
        differences |= load_chunk(low + i) ^ _mm256_add_epi32(first, rise);
        if (high)
            differences |= load_chunk(high + i) ^ _mm256_set1_epi32((int)upper);
    }
    return _mm256_testz_si256(differences, differences);
}

/* Half a wave's doubles from their words, and back. */
ALWAYS_INLINE void join_doubles(double values[HALF_LANES], const uint32_t *low,
                                const uint32_t *high)
{
    for (size_t i = 0; i < HALF_LANES; i += CHUNK_LANES) {
        __m256i lows = _mm256_permute4x64_epi64(load_chunk(low + i), 0xd8),
                highs = _mm256_permute4x64_epi64(load_chunk(high + i), 0xd8);
        _mm256_storeu_pd(values + i, (__m256d)_mm256_unpacklo_epi32(lows, highs));
        _mm256_storeu_pd(values + i + 4, (__m256d)_mm256_unpackhi_epi32(lows, highs));
    }
}

ALWAYS_INLINE void split_doubles(const double values[HALF_LANES], uint32_t *low, uint32_t *high)
{
    for (size_t i = 0; i < HALF_LANES; i += CHUNK_LANES) {
        __m256 first = (__m256)_mm256_loadu_pd(values + i),
               second = (__m256)_mm256_loadu_pd(values + i + 4);
        store_chunk(low + i, _mm256_permute4x64_epi64(
                                 (__m256i)_mm256_shuffle_ps(first, second, 0x88), 0xd8));
        store_chunk(high + i, _mm256_permute4x64_epi64(
                                  (__m256i)_mm256_shuffle_ps(first, second, 0xdd), 0xd8));
    }
}

ALWAYS_INLINE void transpose(__m256i rows[4])
{
    __m256i low01 = _mm256_unpacklo_epi32(rows[0], rows[1]),
            high01 = _mm256_unpackhi_epi32(rows[0], rows[1]);
    __m256i low23 = _mm256_unpacklo_epi32(rows[2], rows[3]),
            high23 = _mm256_unpackhi_epi32(rows[2], rows[3]);
    rows[0] = _mm256_unpacklo_epi64(low01, low23);
    rows[1] = _mm256_unpackhi_epi64(low01, low23);
    rows[2] = _mm256_unpacklo_epi64(high01, high23);
    rows[3] = _mm256_unpackhi_epi64(high01, high23);
}

ALWAYS_INLINE __m128i load_item(const uint8_t *from, size_t words)
{
    if (words == 4)
        return _mm_loadu_si128((const __m128i *)from);
    __m128i low = _mm_loadl_epi64((const __m128i *)from);
    return words == 3 ? _mm_insert_epi32(low, (int)load_word(from + 8), 2) : low;
}

/* Word w of what is at from[i] goes to lane i of row w. */
ALWAYS_INLINE void gather_chunk(uint32_t *rows, size_t row_words, uint8_t *const from[CHUNK_LANES],
                                size_t words)
{
    if (words == 1) {
        store_chunk(rows, _mm256_setr_epi32((int)load_word(from[0]), (int)load_word(from[1]),
                                            (int)load_word(from[2]), (int)load_word(from[3]),
                                            (int)load_word(from[4]), (int)load_word(from[5]),
                                            (int)load_word(from[6]), (int)load_word(from[7])));
        return;
    }
    __m256i items[4];
    for (size_t i = 0; i < 4; i++)
        items[i] = _mm256_setr_m128i(load_item(from[i], words), load_item(from[i + 4], words));
    transpose(items);
    for (size_t word = 0; word < words; word++)
        store_chunk(rows + word * row_words, items[word]);
}

/* The reverse, in the order of the lanes. */
ALWAYS_INLINE void scatter_chunk(const uint32_t *rows, size_t row_words,
                                 uint8_t *const to[CHUNK_LANES], size_t words)
{
    if (words == 1) {
        for (size_t i = 0; i < CHUNK_LANES; i++)
            memcpy(to[i], &rows[i], sizeof(*rows));
        return;
    }
    __m256i items[4];
    for (size_t word = 0; word < 4; word++)
        items[word] = load_chunk(rows + (word < words ? word : 0) * row_words);
    transpose(items);
    for (size_t i = 0; i < CHUNK_LANES; i++) {
        __m128i item =
            i < 4 ? _mm256_castsi256_si128(items[i]) : _mm256_extracti128_si256(items[i - 4], 1);
        memcpy(to[i], &item, 4 * words);
    }
}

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
        uint32_t item[4];
        memcpy(item, from[i], 4 * words);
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
        memcpy(to[i], item, 4 * words);
    }
}

#endif
