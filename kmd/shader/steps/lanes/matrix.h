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

/* The contents of vector registers. */
typedef float __attribute__((may_alias)) register_f32;

/* For a count that is a multiple of HALF_LANES, which spares the vector loop its remainder. */
#define FOR_ELEMENTS(i, count)                                                                     \
    for (size_t i##_first = 0, i##_end = (count); i##_first < i##_end; i##_first += HALF_LANES)    \
    INDEPENDENT_LANES for (size_t i##_lane = 0, i = i##_first; i##_lane < HALF_LANES;              \
                           i##_lane++, i++)

/* to may be from. */
ALWAYS_INLINE void flush_below(float least_normal, const register_f32 *from, register_f32 *to,
                               size_t count)
{
    FOR_ELEMENTS(i, count)
    to[i] = as_f32(bits_f32(from[i]) & (fabsf(from[i]) < least_normal ? SIGN_32 : UINT32_MAX));
}
