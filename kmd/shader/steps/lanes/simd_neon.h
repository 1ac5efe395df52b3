/* The part of simd.h for NEON. */
#pragma once

#include <arm_neon.h>

/* A bit for each of flags, which are all zeros or all ones. */
ALWAYS_INLINE uint32_t pack_flags(const uint32_t flags[HALF_LANES])
{
    uint32x4_t mask = vdupq_n_u32(0);
    for (size_t i = 0; i < HALF_LANES; i += 4)
        mask = vbslq_u32(vld1q_u32(lane_bits + i), vld1q_u32(flags + i), mask);
    return vaddvq_u32(mask);
}

/* Whether count of low go up by stride, while high, if there is one, is always upper. */
ALWAYS_INLINE bool is_progression(const uint32_t *low, const uint32_t *high, size_t count,
                                  uint32_t stride, uint32_t upper)
{
    uint32x4_t expected = (uint32x4_t){0, 1, 2, 3} * stride + low[0], differences = {0};
    for (size_t i = 0; i < count; i += 4, expected += 4 * stride) {
        differences |= vld1q_u32(low + i) ^ expected;
        if (high)
            differences |= vld1q_u32(high + i) ^ upper;
    }
    return vmaxvq_u32(differences) == 0;
}

/* Half a wave's doubles from their words, and back. */
ALWAYS_INLINE void join_doubles(double values[HALF_LANES], const uint32_t *low,
                                const uint32_t *high)
{
    for (size_t i = 0; i < HALF_LANES; i += 4) {
        uint32x4_t lows = vld1q_u32(low + i), highs = vld1q_u32(high + i);
        vst1q_f64(values + i, vreinterpretq_f64_u32(vzip1q_u32(lows, highs)));
        vst1q_f64(values + i + 2, vreinterpretq_f64_u32(vzip2q_u32(lows, highs)));
    }
}

ALWAYS_INLINE void split_doubles(const double values[HALF_LANES], uint32_t *low, uint32_t *high)
{
    for (size_t i = 0; i < HALF_LANES; i += 4) {
        uint32x4_t first = vreinterpretq_u32_f64(vld1q_f64(values + i));
        uint32x4_t second = vreinterpretq_u32_f64(vld1q_f64(values + i + 2));
        vst1q_u32(low + i, vuzp1q_u32(first, second));
        vst1q_u32(high + i, vuzp2q_u32(first, second));
    }
}

/* The low and the high f16 of each of four words, as f32. */
ALWAYS_INLINE void widen_halves(const uint32_t *words, float *lows, float *highs)
{
    uint32x4_t pairs = vld1q_u32(words);
    vst1q_f32(lows, vcvt_f32_f16(vreinterpret_f16_u16(vmovn_u32(pairs))));
    vst1q_f32(highs, vcvt_f32_f16(vreinterpret_f16_u16(vshrn_n_u32(pairs, 16))));
}
#define WIDENED_LANES 4

ALWAYS_INLINE void transpose(uint32x4_t rows[4])
{
    uint32x4x2_t even = vzipq_u32(rows[0], rows[2]), odd = vzipq_u32(rows[1], rows[3]);
    rows[0] = vzip1q_u32(even.val[0], odd.val[0]);
    rows[1] = vzip2q_u32(even.val[0], odd.val[0]);
    rows[2] = vzip1q_u32(even.val[1], odd.val[1]);
    rows[3] = vzip2q_u32(even.val[1], odd.val[1]);
}

/* Word w of what is at from[i] goes to lane i of row w. */
ALWAYS_INLINE void gather_chunk(uint32_t *rows, size_t row_words, uint8_t *const from[CHUNK_LANES],
                                size_t words)
{
    for (size_t i = 0; i < CHUNK_LANES; i += 4) {
        uint32x4_t items[4] = {0};
        if (words == 1) {
            items[0] = (uint32x4_t){load_word(from[i]), load_word(from[i + 1]),
                                    load_word(from[i + 2]), load_word(from[i + 3])};
        } else {
            for (size_t n = 0; n < 4; n++)
                load_untorn(&items[n], from[i + n], 4 * words);
            transpose(items);
        }
        for (size_t word = 0; word < words; word++)
            vst1q_u32(rows + word * row_words + i, items[word]);
    }
}

/* The reverse, in the order of the lanes. */
ALWAYS_INLINE void scatter_chunk(const uint32_t *rows, size_t row_words,
                                 uint8_t *const to[CHUNK_LANES], size_t words)
{
    for (size_t i = 0; i < CHUNK_LANES; i += 4) {
        uint32x4_t items[4];
        for (size_t word = 0; word < 4; word++)
            items[word] = vld1q_u32(rows + (word < words ? word : 0) * row_words + i);
        transpose(items);
        for (size_t n = 0; n < 4; n++)
            store_untorn(to[i + n], words == 1 ? (const void *)&rows[i + n] : &items[n], 4 * words);
    }
}
