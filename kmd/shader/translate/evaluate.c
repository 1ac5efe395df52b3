/* Chooses and chains the operations for a row of the ALU table. */
#include "kmd/shader/isa/number_formats.h"
#include "kmd/shader/translate/alu_table.h"
#include "kmd/shader/translate/output_modifiers.h"

static enum nan_rule nan_rule_of(const struct translator *t)
{
    return t->isa->generation >= 12 ? NAN_LOSES_QUIETLY
           : t->mode & MODE_IEEE    ? NAN_WINS_IF_SIGNALLING
                                    : NAN_LOSES;
}

/* The sibling of an operation that takes its place in this mode, or the operation itself. */
static enum lane_operation variant_of(const struct translator *t, const struct alu_row *row)
{
    bool to_nearest = rounding_of(t, row->dst) == ROUND_NEAREST;
    bool hides_underflow = !to_nearest && !keeps_denormals(t, row->dst, DENORMAL_OUTPUTS);
    switch (row->operation) {
    /* Rounding to nearest twice could go wrong, which in one direction it cannot. */
    case LANE_fma_f32:
        return row->dst == F16 && to_nearest ? LANE_fma_f16 : LANE_fma_f32;
    case LANE_fma_mix:
        return to_nearest ? LANE_fma_mix : LANE_fma_f32;
    case LANE_div_fmas_f32:
        return to_nearest ? LANE_div_fmas_f32 : LANE_div_fmas_directed_f32;
    case LANE_div_fmas_f64:
        return to_nearest ? LANE_div_fmas_f64 : LANE_div_fmas_directed_f64;
    case LANE_div_fixup_f32:
        return hides_underflow ? LANE_div_fixup_flushing_f32 : LANE_div_fixup_f32;
    case LANE_div_fixup_f64:
        return hides_underflow ? LANE_div_fixup_flushing_f64 : LANE_div_fixup_f64;
    case LANE_f32_to_f64:
        return quiets_nan(t) ? LANE_f32_to_f64 : LANE_f32_to_f64_exactly;
    case LANE_med3_f32:
        return nan_rule_of(t) == NAN_LOSES           ? LANE_med3_f32
               : nan_rule_of(t) == NAN_LOSES_QUIETLY ? LANE_med3_num
                                                     : LANE_med3_ieee;
    default:
        return row->operation;
    }
}

static struct operand apply(struct translator *t, enum lane_operation operation, struct operand a,
                            struct operand b, struct operand c)
{
    if (operation == LANE_mov || operation == LANE_mov64)
        return a;
    if (operation == LANE_min_f32 || operation == LANE_max_f32 || operation == LANE_min_f64 ||
        operation == LANE_max_f64)
        c = constant(nan_rule_of(t));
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
    operation = saturating ? saturating : operation;
    if (row->flags & (FLAG_IN | FLAG_OUT | READS_VCC))
        return run_with_flags(t, row, operation, sources);
    return apply(t, operation, sources[0], sources[1], sources[2]);
}

static struct operand product_in_f16(struct translator *t, struct operand a, struct operand b)
{
    struct operand half = compute2(t, LANE_f32_to_f16_as, compute2(t, LANE_mul_f32, a, b),
                                   constant(narrowing_options(t, DENORMALS_FLUSHED)));
    return unpack(t, half, F16, 0, DENORMALS_KEPT);
}

/* Turns the instruction's sources into the operation's. */
static void arrange_sources(struct translator *t, const struct alu_row *row,
                            struct operand sources[3], unsigned neg)
{
    if (row->flags & SUBTRACTS)
        neg ^= row->flags & REVERSED ? 1 : 2;
    for (unsigned n = 0; n < 3; n++)
        if (row->src[n] && neg >> n & 1)
            sources[n] = negate(t, sources[n], row->src[n]);
    if (row->flags & REVERSED) {
        struct operand first = sources[0];
        sources[0] = sources[1];
        sources[1] = first;
    }
    if (row->flags & WITH_CONSTANT)
        sources[1] = constant(row->constant);
    /* Only the quotient is never flushed. */
    if (row->operation == LANE_div_fixup_f16 || row->operation == LANE_div_fixup_f32 ||
        row->operation == LANE_div_fixup_f64)
        for (unsigned n = 1; n < 3; n++)
            sources[n] = flush_source(t, sources[n], row->src[n], DENORMALS_BY_MODE);
}

static struct operand doubled(struct translator *t, struct operand operand, enum type type)
{
    return compute2(t, type == F64 ? LANE_add_f64 : LANE_add_f32, operand, operand);
}

/*
 * A card flushes what is below the normal numbers when rounded at full precision, even if the
 * denormals' coarser grid would round it up to one. The operation at twice the size tells which.
 */
static struct operand flush_if_tiny(struct translator *t, const struct alu_row *row,
                                    enum lane_operation operation, const struct operand sources[3],
                                    struct operand value)
{
    struct operand twice[3] = {sources[0], sources[1], sources[2]};
    switch (row->operation) {
    case LANE_fma_f32:
    case LANE_fma_f64:
    case LANE_fma_legacy:
    case LANE_div_fmas_f32:
    case LANE_div_fmas_f64:
        twice[2] = doubled(t, sources[2], row->dst);
        /* fall through */
    case LANE_mul_f32:
    case LANE_mul_f64:
    case LANE_mul_legacy:
    case LANE_mullit:
    case LANE_f64_to_f32:
        twice[0] = doubled(t, sources[0], row->src[0]);
        break;
    case LANE_ldexp_f32:
    case LANE_ldexp_f64:
        twice[1] = compute2(t, LANE_add_sat_i32, sources[1], constant(1));
        break;
    default:
        return value; /* A tiny sum is exact. */
    }
    return compute2(t, row->dst == F64 ? LANE_flush_tiny_f64 : LANE_flush_tiny_f32, value,
                    run_operations(t, row, operation, twice));
}

/* Under FP16_OVFL, only an infinite source makes an infinite f16: even 1 / 0 is finite. */
static struct operand keep_finite(struct translator *t, const struct alu_row *row,
                                  const struct operand sources[3], struct operand value)
{
    struct operand greatest = absolute(t, sources[0], F32);
    for (unsigned n = 1; n < 3 && row->src[n]; n++)
        greatest = compute2(t, LANE_max_u32, greatest, absolute(t, sources[n], F32));
    return compute2(t, LANE_finite_unless, value, greatest);
}

/* The host has quieted whichever NaN came through. The first source has the last word. */
static struct operand restore_signalling(struct translator *t, const struct alu_row *row,
                                         const struct operand sources[3], struct operand value)
{
    for (unsigned n = 3; n--;)
        if (is_real(row->src[n]) && words_in(row->src[n]) == words_in(row->dst))
            value = compute2(t, row->dst == F64 ? LANE_restore_nan_f64 : LANE_restore_nan_f32,
                             value, sources[n]);
    return value;
}

static struct result_rules rules_of(const struct translator *t, const struct alu_row *row)
{
    enum denormals denormals = row->flags & SELECTS         ? DENORMALS_KEPT
                               : row->flags & KEEPS_SOURCES ? DENORMALS_BY_MODE
                                                            : denormals_of(row);
    struct result_rules rules = usual_rules(t, row->dst, denormals);
    if (row->flags & TRANSCENDENTAL)
        rules.rounding = ROUND_NEAREST;
    if (row->flags & ALWAYS_SCALES || (row->flags & TRANSCENDENTAL && row->dst == F32))
        rules.takes_omod = allows_omod(t);
    rules.keeps_signalling = !quiets_nan(t) && !(row->flags & QUIETS);
    return rules;
}

static struct operand clamp_half_word(struct translator *t, struct operand value, enum type type)
{
    if (t->instruction->clamp && type == U16)
        return compute2(t, LANE_min_u32, value, constant(UINT16_MAX));
    if (t->instruction->clamp && type == I16)
        return compute(t, LANE_med3_i32, value, constant((uint32_t)INT16_MIN), constant(INT16_MAX));
    return value;
}

struct operand evaluate(struct translator *t, const struct alu_row *row, struct operand sources[3],
                        unsigned neg)
{
    arrange_sources(t, row, sources, neg);
    struct operand operands[3] = {sources[0], sources[1], sources[2]};
    if (row->flags & UNFUSED) {
        operands[0] = product_in_f16(t, sources[0], sources[1]);
        operands[1] = sources[2];
    }

    enum lane_operation operation = variant_of(t, row);
    struct result_rules rules = rules_of(t, row);
    enum type rounded = is_real(row->dst) ? row->dst : row->src[0];
    enum rounding rounding = row->flags & ROUNDS ? rounding_of(t, rounded) : ROUND_NEAREST;
    begin_rounding(t, rounding);
    struct operand value = run_operations(t, row, operation, operands);
    if ((row->dst == F32 || row->dst == F64) && flushes_result(t, row->dst, rules))
        value = flush_if_tiny(t, row, operation, operands, value);
    end_rounding(t, rounding);
    if (!is_real(row->dst))
        return clamp_half_word(t, value, row->dst);

    if (row->dst == F16 && t->mode & MODE_FP16_OVERFLOW &&
        (row->flags & TRANSCENDENTAL || row->operation == LANE_fma_mix))
        value = keep_finite(t, row, sources, value);
    if (rules.keeps_signalling && !(row->flags & SELECTS))
        value = restore_signalling(t, row, sources, value);
    return repack_by(t, value, row->dst, rules);
}
