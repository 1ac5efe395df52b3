/* The step of IR_DOT: a floating-point dot product by the card's rule. */
#include "kmd/shader/steps/lanes/sums.h"

/* One element of each lane's word. Only GFX12 has dot products of FP8, in OCP's formats. */
static void widen(enum element element, const uint32_t *restrict words, size_t part, size_t lanes,
                  float *restrict values)
{
    unsigned shift = part * element_bits(element);
    if (element == ELEMENT_F16) {
        FOR_ELEMENTS (i, lanes)
            values[i] = f16_to_f32(words[i] >> shift);
    } else if (element == ELEMENT_BF16) {
        FOR_ELEMENTS (i, lanes)
            values[i] = bf16_to_f32(words[i] >> shift);
    } else if (element == ELEMENT_BF8) {
        FOR_ELEMENTS (i, lanes)
            values[i] = fp8_to_f32(words[i] >> shift, FP8_E5M2);
    } else {
        FOR_ELEMENTS (i, lanes)
            values[i] = fp8_to_f32(words[i] >> shift, 0);
    }
}

static void sum_by_rule(struct wave *wave, const struct ir_op *op, float *sums)
{
    const struct sum_rule *rule = op->table.bytes;
    size_t lanes = wave->lanes;
    struct stage stage;
    for (size_t part = 0; part < rule->products; part++) {
        alignas(64) float values[MAX_LANES], significands[2][MAX_LANES];
        alignas(64) int32_t exponents[2][MAX_LANES];
        for (unsigned n = 0; n < 2; n++) {
            widen(rule->factors[n], source_row(wave, op, n), part, lanes, values);
            WIDE(split_factors)(rule, n, values, lanes, significands[n], exponents[n]);
        }
        FOR_ELEMENTS (i, lanes) {
            stage.significands[part][i] = significands[FACTOR_A][i] * significands[FACTOR_B][i];
            stage.exponents[part][i] = exponents[FACTOR_A][i] + exponents[FACTOR_B][i];
        }
    }
    const uint32_t *addends = source_row(wave, op, 2);
    FOR_ELEMENTS (i, lanes)
        sums[i] = as_f32(addends[i]);
    WIDE(add_stage)(rule, &stage, sums, lanes);
}

static void mend_overflows(struct wave *wave, const struct ir_op *op, float *sums)
{
    const struct sum_rule *rule = op->table.bytes;
    const uint32_t *addends = source_row(wave, op, 2), *fused = source_row(wave, op, DOT_FUSED_SUM);
    uint32_t threshold = overflow_threshold(rule->result), overflowed[MAX_LANES], any = 0;
    FOR_ELEMENTS (i, wave->lanes) {
        sums[i] = as_f32(fused[i]);
        overflowed[i] = has_overflowed(sums[i], as_f32(addends[i]), threshold);
        any |= overflowed[i];
    }
    if (likely(!any))
        return;
    sum_by_rule(wave, op, sums);
    FOR_ELEMENTS (i, wave->lanes)
        sums[i] = overflowed[i] ? sums[i] : as_f32(fused[i]);
}

/* Not inlined, as its arrays would keep the step from ending in a jump. */
__attribute__((noinline)) static void run_dot(struct wave *wave, const struct ir_op *op)
{
    alignas(64) float sums[MAX_LANES];
    if (op->src[DOT_FUSED_SUM].words)
        mend_overflows(wave, op, sums);
    else
        sum_by_rule(wave, op, sums);
    uint32_t *results = result_row(wave, op);
    FOR_ELEMENTS (i, wave->lanes)
        results[i] = bits_f32(sums[i]);
}

struct step *WIDE(sum_dot_product)(struct wave *wave, struct step *step)
{
    run_dot(wave, &step->op);
    return next_step(wave, step);
}
