#include "kmd/shader/translate/arithmetic.h"

#include "kmd/base/log.h"
#include "kmd/shader/ir/transcendentals.h"
#include "kmd/shader/isa/number_formats.h"

enum family {
    MATRIX_PRODUCTS,
    DOT_PRODUCTS,
    TRANSCENDENTALS,
    FAMILY_COUNT
};

/* Once for each family on each target, as a library has hundreds of such instructions. */
static void report_unknown_rule(const struct translator *t, enum family family)
{
    static atomic_bool reported[ISA_COUNT][FAMILY_COUNT];
    if (t->exact_arithmetic && !t->problem && !atomic_exchange(&reported[t->isa->id][family], true))
        log_error(
            "KMD_ARITHMETIC=exact: no rule is known for %s on %s, so its results and those of "
            "its kind may differ from a card's",
            t->instruction->name, t->isa->name);
}

static int least_exponent(const struct isa *isa, enum element element)
{
    if (element == ELEMENT_FP8 || element == ELEMENT_BF8)
        return 1 - fp8_layout(fp8_format(isa, element == ELEMENT_BF8)).bias;
    return element == ELEMENT_F16 ? -14 : -126;
}

static struct sum_rule rule_for(const struct translator *t, const enum element factors[2],
                                enum element result)
{
    return (struct sum_rule){
        .factors = {factors[0], factors[1]},
        .least_exponents = {(int8_t)least_exponent(t->isa, factors[0]),
                            (int8_t)least_exponent(t->isa, factors[1])},
        .result = result,
        .saturates = result == ELEMENT_F16 && t->mode & MODE_FP16_OVERFLOW,
    };
}

/* Whether the sum must follow the card's rule. If not, rule is made fused where that cannot
 * overflow differently. */
static bool follows(const struct translator *t, struct sum_rule *rule, bool is_likely_the_cards)
{
    if (t->exact_arithmetic && is_likely_the_cards)
        return rule->summation != SUM_FUSED;
    /* Products of narrower factors are too small to carry an f32 past its greatest number. */
    enum element element = rule->factors[FACTOR_A];
    if (rule->result == ELEMENT_F32 && element != ELEMENT_BF16 && element != ELEMENT_XF32)
        rule->summation = SUM_FUSED;
    return false;
}

static void set_stages(struct sum_rule *rule, enum summation summation, unsigned products,
                       unsigned depth)
{
    rule->summation = summation;
    rule->products = (uint8_t)min_u64(products, depth);
}

static void choose_matrix_stages(const struct translator *t, struct sum_rule *rule, unsigned depth)
{
    enum element element = rule->factors[FACTOR_A];
    bool is_short_bf16 = element == ELEMENT_BF16 && !strstr(t->instruction->name, "_1k");
    switch (t->isa->id) {
    case ISA_GFX908:
        set_stages(rule, SUM_ROUNDED_ONCE, is_short_bf16 ? 2 : 4, depth);
        break;
    case ISA_GFX90A:
        set_stages(rule, SUM_CDNA2, is_short_bf16 ? 2 : 4, depth);
        break;
    case ISA_GFX942:
        set_stages(rule, SUM_CDNA3, 128 / element_bits(element), depth);
        break;
    case ISA_GFX1100:
    case ISA_GFX1150:
        set_stages(rule, SUM_RDNA3, 2, depth);
        break;
    case ISA_GFX1200:
        set_stages(rule, SUM_RDNA4, 64 / element_bits(element), depth);
        break;
    default:
        /* Whatever the card does, this overflows only if the true sum does. */
        set_stages(rule, SUM_ROUNDED_ONCE, MAX_STAGE_PRODUCTS, depth);
    }
}

bool find_matrix_rule(const struct translator *t, const struct matrix_shape *shape,
                      struct sum_rule *rule)
{
    *rule = rule_for(t, shape->factors, shape->result);
    enum element element = shape->factors[FACTOR_A];
    if (element != ELEMENT_F32 && element != ELEMENT_F64)
        choose_matrix_stages(t, rule, shape->sparse ? shape->depth / 2 : shape->depth);
    /* Nobody has published a measurement of gfx942's sparse forms. They take the dense rule. */
    if (t->isa->id == ISA_GFX950 || (t->isa->id == ISA_GFX942 && shape->sparse))
        report_unknown_rule(t, MATRIX_PRODUCTS);
    return follows(t, rule, t->isa->id != ISA_GFX950);
}

bool find_dot_rule(const struct translator *t, const enum element factors[2], enum element result,
                   struct sum_rule *rule)
{
    unsigned generation = t->isa->generation;
    *rule = rule_for(t, factors, result);
    rule->summation = generation == 12   ? SUM_RDNA4
                      : generation == 11 ? SUM_RDNA3
                                         : SUM_ROUNDED_ONCE;
    rule->products = 32 / element_bits(factors[FACTOR_A]);
    if (generation < 11)
        report_unknown_rule(t, DOT_PRODUCTS);
    return follows(t, rule, generation >= 11);
}

static bool find_transcendental(enum lane_operation operation, enum transcendental *function)
{
    static const uint16_t operations[] = {
        [RECIPROCAL] = LANE_rcp_f32,   [RECIPROCAL_ROOT] = LANE_rsq_f32, [ROOT] = LANE_sqrt_f32,
        [POWER_OF_TWO] = LANE_exp_f32, [LOGARITHM] = LANE_log_f32,       [SINE] = LANE_sin_f32,
        [COSINE] = LANE_cos_f32,
    };
    for (*function = 0; *function < ARRAY_SIZE(operations); ++*function)
        if (operations[*function] == operation)
            return true;
    return false;
}

struct alu_row row_in_arithmetic(const struct translator *t, const struct alu_row *row)
{
    enum transcendental function;
    if (!t->exact_arithmetic || !find_transcendental(row->operation, &function))
        return *row;
    if (t->isa->generation < 11) {
        /* Every integer division starts with a reciprocal, in the runtime's own kernels too. */
        if (function != RECIPROCAL)
            report_unknown_rule(t, TRANSCENDENTALS);
        return *row;
    }
    struct alu_row measured = *row;
    measured.operation = LANE_approximate_as_measured;
    measured.flags |= WITH_CONSTANT;
    measured.constant = function | (row->dst == F16 ? TO_F16 : 0);
    return measured;
}
