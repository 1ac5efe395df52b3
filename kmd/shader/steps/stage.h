/* One stage of a sum by the card's rule: its products, for many sums side by side. */
#pragma once

#include <stdalign.h>

#include "kmd/shader/ir/sum_rule.h"
#include "kmd/shader/isa/number_formats.h"

enum {
    STAGE_LANES = 64,
    PRODUCT_FRACTION_BITS = 24,

    /* The exponents of factors that have none. That of a product still tells which it had. */
    ZERO_EXPONENT = -1024,
    INFINITE_EXPONENT = 4096,
    NAN_EXPONENT = 16384,
};

/*
 * A product is significand * 2^(exponent - PRODUCT_FRACTION_BITS). It is not normalised: hardware
 * aligns it by the sum of its factors' exponents. The significand is a whole number below 2^26, and
 * a float so that zero has a sign. For SUM_CDNA2 the significand is all of the product.
 */
struct stage {
    alignas(64) float significands[MAX_STAGE_PRODUCTS][STAGE_LANES];
    int32_t exponents[MAX_STAGE_PRODUCTS][STAGE_LANES];
};

ALWAYS_INLINE double two_to(int32_t exponent)
{
    return as_f64((uint64_t)(exponent + 1023) << 52);
}

/*
 * Adds one lane's products to addend. It is for the lanes that steps/lanes/sums.c cannot do: those
 * with a product that is not finite, and for SUM_ROUNDED_ONCE any.
 */
float add_unusual_products(const struct sum_rule *rule, const struct stage *stage, size_t lane,
                           float addend);
