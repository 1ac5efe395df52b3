/* Chooses and chains the operations for a row of the ALU table. */
#include "kmd/shader/isa/number_formats.h"
#include "kmd/shader/translate/alu_table.h"

struct signed_source {
    struct operand operand;
    bool is_negated; /* it is still to be */
};

static void exchange(struct signed_source sources[3])
{
    struct signed_source first = sources[0];
    sources[0] = sources[1];
    sources[1] = first;
}

/*
 * Negating takes an operation of its own, unless a sibling of this one or a constant takes it on.
 */
static enum lane_operation fold_signs(enum lane_operation operation,
                                      struct signed_source sources[3])
{
    struct signed_source *a = &sources[0], *b = &sources[1], *c = &sources[2];
    bool wide = operation == LANE_add_f64 || operation == LANE_fma_f64;
    bool fused = operation == LANE_fma_f32 || operation == LANE_fma_f64;
    if (fused || operation == LANE_mul_f32 || operation == LANE_mul_f64) {
        bool negates_product = a->is_negated != b->is_negated;
        a->is_negated = negates_product && !is_constant(b->operand);
        b->is_negated = negates_product && is_constant(b->operand);
    }
    if (fused && a->is_negated) {
        a->is_negated = false;
        return wide ? LANE_fnma_f64 : LANE_fnma_f32;
    }
    if (fused && c->is_negated) {
        c->is_negated = false;
        return wide ? LANE_fms_f64 : LANE_fms_f32;
    }
    if ((operation == LANE_add_f32 || operation == LANE_add_f64) &&
        (a->is_negated || b->is_negated)) {
        if (!b->is_negated)
            exchange(sources);
        b->is_negated = false;
        return wide ? LANE_sub_f64 : LANE_sub_f32;
    }
    return operation;
}

static struct operand apply(struct translator *t, enum lane_operation operation, struct operand a,
                            struct operand b, struct operand c)
{
    if (operation == LANE_mov || operation == LANE_mov64)
        return a;
    if (operation == LANE_min_f32 || operation == LANE_max_f32 || operation == LANE_min_f64 ||
        operation == LANE_max_f64)
        c = constant((t->mode & MODE_IEEE) != 0);
    if (operation == LANE_med3_f32 && t->mode & MODE_IEEE)
        operation = LANE_med3_ieee;
    if (operation == LANE_shl_add64 && is_constant(b) && b.constant == 0)
        return compute2(t, LANE_add64, a, c);
    return compute(t, operation, a, b, c);
}

static struct operand pack_halves(struct translator *t, const struct alu_row *row,
                                  const struct operand sources[3])
{
    uint32_t options = narrowing_options(t, DENORMALS_BY_MODE);
    options = row->constant ? (options & ~3U) | row->constant : options;
    struct operand low = compute2(t, row->operation, sources[0], constant(options));
    return compute2(t, LANE_pack16, low,
                    compute2(t, row->operation, sources[1], constant(options)));
}

static struct operand run_with_flags(struct translator *t, const struct alu_row *row,
                                     enum lane_operation operation, const struct operand sources[3])
{
    const struct instruction *instruction = t->instruction;
    bool named = row->flags & FLAG_IN && instruction->format == FORMAT_VOP3;
    bool reads_flags = row->flags & (FLAG_IN | READS_VCC);
    uint8_t flags_in = mask_source(t, named ? instruction->src[2] : CODE_VCC);
    struct operand value = compute(t, operation, sources[0], sources[1], sources[2]);
    if (reads_flags)
        t->computed->src[FLAGS_IN] = in_mask(t, flags_in);
    if (row->flags & FLAG_OUT) {
        t->computed->mask = in_mask(t, t->write_mask);
        t->computed->flags_out =
            in_mask(t, scalar_destination(t, instruction->scalar_dst, t->lanes / HALF_LANES));
    }
    return value;
}

static struct operand run_operations(struct translator *t, const struct alu_row *row,
                                     enum lane_operation operation, const struct operand sources[3])
{
    enum lane_operation saturating = t->instruction->clamp ? row->saturating : 0;
    if (row->flags & PACKS)
        return pack_halves(t, row, sources);
    if (row->then) {
        struct operand first = apply(t, operation, sources[0], sources[1], NO_OPERAND);
        return apply(t, saturating ? saturating : row->then, first, sources[2], NO_OPERAND);
    }
    if (!(row->flags & (FLAG_IN | FLAG_OUT | READS_VCC)))
        return apply(t, saturating ? saturating : operation, sources[0], sources[1], sources[2]);
    if (t->instruction->clamp && !saturating && row->flags & FLAG_OUT && row->dst != F32 &&
        row->dst != F64)
        reject(t, "is not implemented with clamp");
    /* First, as the flags may overwrite a source. */
    struct operand saturated =
        saturating ? compute2(t, saturating, sources[0], sources[1]) : NO_OPERAND;
    struct operand value = run_with_flags(t, row, operation, sources);
    return saturating ? saturated : value;
}

static struct operand product_in_f16(struct translator *t, struct operand a, struct operand b)
{
    struct operand half = compute2(t, LANE_f32_to_f16_as, compute2(t, LANE_mul_f32, a, b),
                                   constant(narrowing_options(t, DENORMALS_FLUSHED)));
    return unpack(t, half, F16, 0, DENORMALS_KEPT);
}

struct operand evaluate(struct translator *t, const struct alu_row *row, struct operand sources[3],
                        unsigned neg)
{
    enum rounding rounding = row->flags & ROUNDS ? rounding_of(t, row->dst) : ROUND_NEAREST;
    enum lane_operation operation = row->operation;
    /* Rounding to nearest twice could go wrong, which in one direction it cannot. */
    if (operation == LANE_fma_f32 && row->dst == F16 && rounding == ROUND_NEAREST)
        operation = LANE_fma_f16;
    struct signed_source terms[3];
    for (unsigned n = 0; n < 3; n++)
        terms[n] = (struct signed_source){sources[n], row->src[n] && neg >> n & 1};
    if (!(row->flags & UNFUSED))
        operation = fold_signs(operation, terms);
    for (unsigned n = 0; n < 3; n++)
        if (terms[n].is_negated)
            terms[n].operand = negate(t, terms[n].operand, row->src[n]);
    if (row->flags & REVERSED)
        exchange(terms);
    for (unsigned n = 0; n < 3; n++)
        sources[n] = terms[n].operand;
    if (row->flags & WITH_CONSTANT)
        sources[1] = constant(row->constant);
    if (row->flags & UNFUSED) {
        sources[0] = product_in_f16(t, sources[0], sources[1]);
        sources[1] = sources[2];
    }

    begin_rounding(t, rounding);
    struct operand value = run_operations(t, row, operation, sources);
    end_rounding(t, rounding);

    if (t->instruction->clamp && row->dst == U16)
        return compute2(t, LANE_min_u32, value, constant(UINT16_MAX));
    if (t->instruction->clamp && row->dst == I16)
        return compute(t, LANE_med3_i32, value, constant((uint32_t)INT16_MIN), constant(INT16_MAX));
    return value;
}
