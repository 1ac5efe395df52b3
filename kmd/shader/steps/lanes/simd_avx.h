/* The part of simd.h for AVX2 and AVX-512. */
#pragma once

#include <immintrin.h>

ALWAYS_INLINE __m128i load_item(const uint8_t *from, size_t words)
{
    if (words == 4)
        return _mm_loadu_si128((const __m128i *)from);
    __m128i low = _mm_loadl_epi64((const __m128i *)from);
    return words == 3 ? _mm_insert_epi32(low, (int)load_word(from + 8), 2) : low;
}

#ifdef __AVX512F__

typedef __m512i chunk;
typedef __m512i_u loose_chunk;
#define MM(name) _mm512_##name

ALWAYS_INLINE bool is_zero(chunk value)
{
    return _mm512_test_epi32_mask(value, value) == 0;
}

ALWAYS_INLINE chunk join_items(const __m128i items[4])
{
    return _mm512_inserti64x4(_mm512_castsi256_si512(_mm256_setr_m128i(items[0], items[1])),
                              _mm256_setr_m128i(items[2], items[3]), 1);
}

/* Between words in the order of their lanes, and the order in which interleaving pairs them. */
ALWAYS_INLINE chunk before_interleaving(chunk words)
{
    return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 4, 1, 5, 2, 6, 3, 7), words);
}

ALWAYS_INLINE chunk after_parting(chunk words)
{
    return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), words);
}

/* The f16 in each word, as an f32. */
ALWAYS_INLINE chunk widen_low_halves(chunk words)
{
    return (chunk)_mm512_cvtph_ps(_mm512_cvtepi32_epi16(words));
}

/* A bit for each of flags, which are all zeros or all ones. */
ALWAYS_INLINE uint32_t pack_flags(const uint32_t flags[HALF_LANES])
{
    const loose_chunk *chunks = (const loose_chunk *)flags;
    return _mm512_kunpackw(_mm512_movepi32_mask(chunks[1]), _mm512_movepi32_mask(chunks[0]));
}

#else

typedef __m256i chunk;
typedef __m256i_u loose_chunk;
#define MM(name) _mm256_##name

ALWAYS_INLINE bool is_zero(chunk value)
{
    return _mm256_testz_si256(value, value);
}

ALWAYS_INLINE chunk join_items(const __m128i items[2])
{
    return _mm256_setr_m128i(items[0], items[1]);
}

ALWAYS_INLINE chunk before_interleaving(chunk words)
{
    return _mm256_permute4x64_epi64(words, 0xd8);
}

#define after_parting before_interleaving

ALWAYS_INLINE chunk widen_low_halves(chunk words)
{
    chunk halves = _mm256_shuffle_epi8(words, _mm256_set1_epi64x(0x0d0c090805040100));
    return (chunk)_mm256_cvtph_ps(_mm256_castsi256_si128(after_parting(halves)));
}

ALWAYS_INLINE uint32_t pack_flags(const uint32_t flags[HALF_LANES])
{
    const loose_chunk *chunks = (const loose_chunk *)flags;
    chunk bytes = _mm256_packs_epi16(_mm256_packs_epi32(chunks[0], chunks[1]),
                                     _mm256_packs_epi32(chunks[2], chunks[3]));
    return (uint32_t)_mm256_movemask_epi8(
        _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

#endif

ALWAYS_INLINE chunk load_chunk(const void *lanes)
{
    return *(const loose_chunk *)lanes;
}

ALWAYS_INLINE void store_chunk(void *lanes, chunk value)
{
    *(loose_chunk *)lanes = value;
}

/* The low and the high f16 of each of a chunk's words, as f32. */
ALWAYS_INLINE void widen_halves(const uint32_t *words, float *lows, float *highs)
{
    chunk pairs = load_chunk(words);
    store_chunk(lows, widen_low_halves(pairs));
    store_chunk(highs, widen_low_halves(MM(srli_epi32)(pairs, 16)));
}
#define WIDENED_LANES CHUNK_LANES

/* Whether count of low go up by stride, while high, if there is one, is always upper. */
ALWAYS_INLINE bool is_progression(const uint32_t *low, const uint32_t *high, size_t count,
                                  uint32_t stride, uint32_t upper)
{
    typedef uint32_t words __attribute__((vector_size(sizeof(chunk))));
    const words lanes = {
        0,
        1,
        2,
        3,
        4,
        5,
        6,
        7,
#if CHUNK_LANES == 16
        8,
        9,
        10,
        11,
        12,
        13,
        14,
        15
#endif
    };
    words differences = {0};
    for (uint32_t i = 0; i < count; i += CHUNK_LANES) {
        differences |= (words)load_chunk(low + i) ^ ((lanes + i) * stride + low[0]);
        if (high)
            differences |= (words)load_chunk(high + i) ^ upper;
    }
    return is_zero((chunk)differences);
}

/* Half a wave's doubles from their words, and back. */
ALWAYS_INLINE void join_doubles(double values[HALF_LANES], const uint32_t *low,
                                const uint32_t *high)
{
    for (size_t i = 0; i < HALF_LANES; i += CHUNK_LANES) {
        chunk lows = before_interleaving(load_chunk(low + i));
        chunk highs = before_interleaving(load_chunk(high + i));
        store_chunk(values + i, MM(unpacklo_epi32)(lows, highs));
        store_chunk(values + i + CHUNK_LANES / 2, MM(unpackhi_epi32)(lows, highs));
    }
}

ALWAYS_INLINE void split_doubles(const double values[HALF_LANES], uint32_t *low, uint32_t *high)
{
    typedef float floats __attribute__((vector_size(sizeof(chunk))));
    for (size_t i = 0; i < HALF_LANES; i += CHUNK_LANES) {
        floats first = (floats)load_chunk(values + i);
        floats second = (floats)load_chunk(values + i + CHUNK_LANES / 2);
        store_chunk(low + i, after_parting((chunk)MM(shuffle_ps)(first, second, 0x88)));
        store_chunk(high + i, after_parting((chunk)MM(shuffle_ps)(first, second, 0xdd)));
    }
}

/* Each four words of the four rows, by themselves. */
ALWAYS_INLINE void transpose(chunk rows[4])
{
    chunk low01 = MM(unpacklo_epi32)(rows[0], rows[1]);
    chunk high01 = MM(unpackhi_epi32)(rows[0], rows[1]);
    chunk low23 = MM(unpacklo_epi32)(rows[2], rows[3]);
    chunk high23 = MM(unpackhi_epi32)(rows[2], rows[3]);
    rows[0] = MM(unpacklo_epi64)(low01, low23);
    rows[1] = MM(unpackhi_epi64)(low01, low23);
    rows[2] = MM(unpacklo_epi64)(high01, high23);
    rows[3] = MM(unpackhi_epi64)(high01, high23);
}

/* Word w of what is at from[i] goes to lane i of row w. */
ALWAYS_INLINE void gather_chunk(uint32_t *rows, size_t row_words, uint8_t *const from[CHUNK_LANES],
                                size_t words)
{
    __m128i items[CHUNK_LANES / 4];
    if (words == 1) {
        for (size_t i = 0; i < CHUNK_LANES; i += 4)
            items[i / 4] = _mm_setr_epi32((int)load_word(from[i]), (int)load_word(from[i + 1]),
                                          (int)load_word(from[i + 2]), (int)load_word(from[i + 3]));
        store_chunk(rows, join_items(items));
        return;
    }
    chunk chunks[4];
    for (size_t n = 0; n < 4; n++) {
        for (size_t i = 0; i < CHUNK_LANES; i += 4)
            items[i / 4] = load_item(from[i + n], words);
        chunks[n] = join_items(items);
    }
    transpose(chunks);
    for (size_t word = 0; word < words; word++)
        store_chunk(rows + word * row_words, chunks[word]);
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
    chunk chunks[4];
    for (size_t word = 0; word < 4; word++)
        chunks[word] = load_chunk(rows + (word < words ? word : 0) * row_words);
    transpose(chunks);
    for (size_t i = 0; i < CHUNK_LANES; i++)
        store_untorn(to[i], (const __m128i *)&chunks[i % 4] + i / 4, 4 * words);
}
