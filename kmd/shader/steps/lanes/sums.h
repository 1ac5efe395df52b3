/* Sums by the card's rule, for matrix and dot products. */
#pragma once

#include "kmd/shader/steps/lanes/simd.h"
#include "kmd/shader/steps/stage.h"

/*
 * Splits count factors, a multiple of HALF_LANES, so that multiplying significands and adding
 * exponents gives the products of a struct stage.
 */
typedef void factor_splitter(const struct sum_rule *rule, enum factor which, const float *values,
                             size_t count, float *significands, int32_t *exponents);
DECLARE_WIDE(factor_splitter, split_factors);

/*
 * Adds a stage's products to count sums, a multiple of HALF_LANES. A sum with a 16-bit result is
 * held as the f32 of the same value.
 */
typedef void stage_adder(const struct sum_rule *rule, const struct stage *stage, float *sums,
                         size_t count);
DECLARE_WIDE(stage_adder, add_stage);

/* Whether a fused sum has left the result's range from an addend within it. */
ALWAYS_INLINE bool has_overflowed(float sum, float addend, uint32_t threshold)
{
    return !(fabsf(sum) < as_f32(threshold)) & (fabsf(addend) < INFINITY);
}
