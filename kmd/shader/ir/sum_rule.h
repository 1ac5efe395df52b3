/* How a card adds products to an accumulator. docs/reference/arithmetic.md spells each rule out. */
#pragma once

#include "kmd/shader/isa/matrix_shape.h"

/* A long sum goes in stages. Each adds a few products to the accumulator, and rounds. */
enum summation {
    SUM_FUSED, /* one fused multiply-add for each product, as the fast mode does */
    SUM_ROUNDED_ONCE,
    SUM_CDNA2,
    SUM_CDNA3,
    SUM_RDNA3,
    SUM_RDNA4,
};

#define MAX_STAGE_PRODUCTS 32

struct sum_rule {
    uint8_t summation;         /* enum summation */
    uint8_t products;          /* in a stage */
    uint8_t factors[2];        /* enum element */
    int8_t least_exponents[2]; /* of each factor's normal numbers */
    uint8_t result;            /* enum element */
    bool saturates;            /* an f16 result stops at the greatest number */
};

static inline bool sums_fp8(const struct sum_rule *rule)
{
    return rule->factors[FACTOR_A] == ELEMENT_FP8 || rule->factors[FACTOR_A] == ELEMENT_BF8;
}

/* The bits of the least f32 that rounds to infinity as a result. */
static inline uint32_t overflow_threshold(enum element result)
{
    return result == ELEMENT_F16 ? 0x477ff000 : result == ELEMENT_BF16 ? 0x7f7f8000 : 0x7f800000;
}

/*
 * The sources of IR_DOT are a register of each factor's elements, and the addend as an f32. If it
 * also has this one, that is its result, except where it has overflowed from a finite addend.
 */
#define DOT_FUSED_SUM 3
