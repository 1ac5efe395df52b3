/*
 * The step of every matrix instruction. It unpacks A and B to dense arrays, indexed by k and then
 * by the row of A or the column of B, with all blocks side by side. Then it works out D in tiles.
 */
#pragma once

#include <float.h>

#include "kmd/shader/ir/matrix_plan.h"
#include "kmd/shader/isa/number_formats.h"
#include "kmd/shader/steps/lanes/simd.h"

union dense_matrix {
    alignas(64) float f32[MAX_MATRIX_ELEMENTS];
    double f64[MAX_MATRIX_ELEMENTS / 2];
};

struct dense_factors {
    union dense_matrix values[2];
    uint32_t choices[MAX_MATRIX_ELEMENTS / 2]; /* of a sparse A: the offset of a row of B */
};

/* Integers become floats, in which the sums of their products are exact. */
typedef void factor_unpacker(struct wave *wave, const struct ir_op *op,
                             struct dense_factors *dense);
DECLARE_WIDE(factor_unpacker, unpack_factors);

/* results = a * b + addends. The last two may be the same, and are laid out as in struct tile. */
struct product {
    const void *a, *b, *addends;
    void *results;
    void *saved_addends; /* gets a copy of them from a fused sum, unless it is NULL */
    const uint32_t *choices;
    const union matrix_part *tiles;
    size_t tile_count, stride, width, a_elements;
    enum tile_kind kind;
    float nan; /* what a fused sum gives for any NaN */
};

typedef void rule_multiplier(const struct matrix_plan *plan, const struct product *product);
DECLARE_WIDE(rule_multiplier, multiply_by_rule);

/* The contents of vector registers. */
typedef float __attribute__((may_alias)) register_f32;

/* to may be from. */
ALWAYS_INLINE void flush_below(float least_normal, const register_f32 *from, register_f32 *to,
                               size_t count)
{
    FOR_ELEMENTS (i, count)
        to[i] = as_f32(bits_f32(from[i]) & (fabsf(from[i]) < least_normal ? SIGN_32 : UINT32_MAX));
}
