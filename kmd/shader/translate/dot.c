/* Dot products of the parts of two registers. */
#include "kmd/shader/translate/dot.h"

#include "kmd/shader/isa/number_formats.h"
#include "kmd/shader/translate/arithmetic.h"
#include "kmd/shader/translate/output_modifiers.h"

enum part_type {
    HALF,
    BRAIN,
    FP8,
    SHORT,
    BYTE,
    NIBBLE
};

/* A bit for each of a and b. It says that an integer is signed, or that an FP8 is E5M2. */
enum {
    BOTH = 3,
    BY_NEG = 4
};

static const struct dot_row {
    char names[32];
    enum part_type parts;
    unsigned variant;
    bool accumulates;
    enum type result;
} rows[] = {
    {"dot2_f32_f16", HALF, 0, false, F32},
    {"dot2c_f32_f16 dot2acc_f32_f16", HALF, 0, true, F32},
    {"dot2_f16_f16", HALF, 0, false, F16},
    {"dot2_f32_bf16", BRAIN, 0, false, F32},
    {"dot2c_f32_bf16 dot2acc_f32_bf16", BRAIN, 0, true, F32},
    {"dot2_bf16_bf16", BRAIN, 0, false, H16},
    {"dot4_f32_fp8_fp8", FP8, 0, false, F32},
    {"dot4_f32_bf8_fp8", FP8, 1, false, F32},
    {"dot4_f32_fp8_bf8", FP8, 2, false, F32},
    {"dot4_f32_bf8_bf8", FP8, BOTH, false, F32},
    {"dot2_u32_u16", SHORT, 0, false, B32},
    {"dot2_i32_i16", SHORT, BOTH, false, B32},
    {"dot2c_i32_i16", SHORT, BOTH, true, B32},
    {"dot4_u32_u8", BYTE, 0, false, B32},
    {"dot4_i32_i8", BYTE, BOTH, false, B32},
    {"dot4c_i32_i8", BYTE, BOTH, true, B32},
    {"dot4_i32_iu8", BYTE, BY_NEG, false, B32},
    {"dot8_u32_u4", NIBBLE, 0, false, B32},
    {"dot8_i32_i4", NIBBLE, BOTH, false, B32},
    {"dot8c_i32_i4", NIBBLE, BOTH, true, B32},
    {"dot8_i32_iu4", NIBBLE, BY_NEG, false, B32},
};

static bool is_packed(const struct translator *t)
{
    return t->instruction->format == FORMAT_VOP3P;
}

static bool is_inline_float(unsigned code)
{
    return code >= CODE_FIRST_FLOAT && code <= CODE_LAST_FLOAT;
}

/* An inline constant fills both halves, except that VOP3P leaves an f16 in the lower one. */
static struct operand fetch_factor(struct translator *t, const struct dot_row *row, unsigned n)
{
    unsigned code = t->instruction->src[n];
    struct operand factor = fetch_source(t, n, code, B32);
    if (row->parts > BRAIN || !is_constant(factor) || code == CODE_LITERAL)
        return factor;
    uint64_t value = source_operand(t, code, row->parts == HALF ? KIND_F16 : KIND_BF16).constant;
    return constant(is_packed(t) && row->parts == HALF ? value : (value & 0xffff) * 0x10001);
}

static unsigned shift_of(const struct translator *t, unsigned n, unsigned part)
{
    const struct instruction *instruction = t->instruction;
    return 16 *
           (is_packed(t) ? (part ? instruction->op_sel_hi : instruction->op_sel) >> n & 1 : part);
}

/* Source n with the halves that op_sel and op_sel_hi choose. */
static struct operand choose_halves(struct translator *t, struct operand factor, unsigned n)
{
    if (shift_of(t, n, 0) == 0 && shift_of(t, n, 1) == 16)
        return factor;
    struct operand low = extract(t, factor, shift_of(t, n, 0), 16, false);
    return compute2(t, LANE_pack16, low, extract(t, factor, shift_of(t, n, 1), 16, false));
}

/* The same for parts of under 16 bits, whose inline constants are taken whole. */
static struct operand choose_small_parts(struct translator *t, struct operand factor, unsigned n)
{
    /* CDNA 3 and 4 have no such choice. */
    bool can_choose = t->isa->id != ISA_GFX942 && t->isa->id != ISA_GFX950;
    bool is_inline = is_constant(factor) && t->instruction->src[n] != CODE_LITERAL;
    return can_choose && !is_inline ? choose_halves(t, factor, n) : factor;
}

/* Source n of a floating-point product, after its modifiers. */
static struct operand modified_factor(struct translator *t, const struct dot_row *row,
                                      struct operand factor, unsigned n)
{
    const struct instruction *instruction = t->instruction;
    if (row->parts == FP8)
        return choose_small_parts(t, factor, n);
    factor = choose_halves(t, factor, n);
    if (instruction->abs >> n & 1)
        factor = compute2(t, LANE_and, factor, constant(0x7fff7fff));
    unsigned high_neg = is_packed(t) ? instruction->neg_hi : instruction->neg;
    uint32_t flips = (instruction->neg >> n & 1U) << 15 | (high_neg >> n & 1) << 31;
    return flips ? compute2(t, LANE_xor, factor, constant(flips)) : factor;
}

static enum element element_of(const struct dot_row *row, unsigned n)
{
    if (row->parts == FP8)
        return row->variant >> n & 1 ? ELEMENT_BF8 : ELEMENT_FP8;
    return row->parts == HALF ? ELEMENT_F16 : ELEMENT_BF16;
}

static struct operand real_part(struct translator *t, enum element element, struct operand factor,
                                unsigned part)
{
    if (element == ELEMENT_F16)
        return unpack(t, factor, F16, 16 * part, DENORMALS_KEPT);
    if (element == ELEMENT_BF16)
        return compute2(t, part ? LANE_and : LANE_shl, factor, constant(part ? 0xffff0000 : 16));
    return compute2(t, LANE_fp8_to_f32, extract(t, factor, 8 * part, 8, false),
                    constant(fp8_format(t->isa, element == ELEMENT_BF8)));
}

static struct operand read_addend(struct translator *t, const struct dot_row *row)
{
    const struct instruction *instruction = t->instruction;
    if (row->accumulates)
        return fetch_source(t, DESTINATION, instruction->dst, B32);
    if (row->result == B32)
        return fetch_source(t, 2, instruction->src[2], B32);
    if (row->result != H16) {
        struct operand addend = read_source(t, 2, instruction->src[2], row->result, DENORMALS_KEPT);
        addend = (instruction->abs | instruction->neg_hi) & 4 ? absolute(t, addend, F32) : addend;
        return instruction->neg & 4 ? negate(t, addend, F32) : addend;
    }
    if (is_inline_float(instruction->src[2]))
        return read_modified(t, 2, F32, DENORMALS_KEPT);
    return compute2(t, LANE_shl, read_modified(t, 2, H16, DENORMALS_KEPT), constant(16));
}

static struct operand fused_sum(struct translator *t, const struct sum_rule *rule,
                                const struct operand factors[2], struct operand sum)
{
    for (unsigned part = 0; part < rule->products; part++) {
        struct operand a = real_part(t, rule->factors[0], factors[0], part);
        sum = compute(t, LANE_fma_f32, a, real_part(t, rule->factors[1], factors[1], part), sum);
    }
    return sum;
}

/* fused may be NULL. */
static struct operand sum_by_rule(struct translator *t, const struct sum_rule *rule,
                                  const struct operand factors[2], struct operand addend,
                                  const struct operand *fused)
{
    uint32_t sources[] = {as_rows(t, factors[0], 1), as_rows(t, factors[1], 1),
                          as_rows(t, addend, 1)};
    struct ir_op *op = emit_with_table(t, IR_DOT, rule, sizeof(*rule));
    op->mask = in_mask(t, SCALAR_ONES);
    op->dst = in_row(temporary_rows(t, 1));
    for (size_t n = 0; n < ARRAY_SIZE(sources); n++)
        op->src[n] = in_row(sources[n]);
    if (fused)
        op->src[DOT_FUSED_SUM] = *fused;
    return op->dst;
}

/* MODE has no say in its rounding or its denormals. */
static struct operand real_dot(struct translator *t, const struct dot_row *row,
                               struct operand factors[2], struct operand addend)
{
    const enum element elements[2] = {element_of(row, 0), element_of(row, 1)};
    for (unsigned n = 0; n < 2; n++)
        factors[n] = modified_factor(t, row, factors[n], n);
    struct sum_rule rule;
    struct operand sum;
    if (find_dot_rule(t, elements, row->result == F32 ? ELEMENT_F32 : elements[0], &rule)) {
        sum = sum_by_rule(t, &rule, factors, addend, NULL);
    } else {
        sum = fused_sum(t, &rule, factors, addend);
        if (rule.summation != SUM_FUSED)
            sum = sum_by_rule(t, &rule, factors, addend, &sum);
    }
    if (row->result == F32)
        return repack(t, sum, F32, DENORMALS_KEPT);
    return compute1(t, row->result == F16 ? LANE_f32_to_f16 : LANE_f32_to_bf16, sum);
}

static struct operand integer_dot(struct translator *t, const struct dot_row *row,
                                  struct operand factors[2], struct operand addend)
{
    unsigned signs = row->variant == BY_NEG ? t->instruction->neg & BOTH : row->variant;
    bool is_signed = row->variant != 0;
    for (unsigned n = 0; n < 2; n++)
        factors[n] = row->parts == SHORT ? choose_halves(t, factors[n], n)
                                         : choose_small_parts(t, factors[n], n);
    if (row->parts == SHORT && t->instruction->clamp)
        return compute(t, is_signed ? LANE_dot2_sat_i16 : LANE_dot2_sat_u16, factors[0], factors[1],
                       addend);
    enum lane_operation operation = row->parts == SHORT  ? LANE_dot2
                                    : row->parts == BYTE ? LANE_dot4
                                                         : LANE_dot8;
    struct operand sum = compute(t, operation, factors[0], factors[1], constant(signs));
    enum lane_operation saturating = is_signed ? LANE_add_sat_i32 : LANE_add_sat_u32;
    return compute2(t, t->instruction->clamp ? saturating : LANE_add, sum, addend);
}

bool run_dot(struct translator *t, struct name name, struct operand *value)
{
    const struct dot_row *row = FIND_ROW(t, rows, name.text);
    if (!row)
        return false;
    struct operand factors[2];
    for (unsigned n = 0; n < 2; n++)
        factors[n] = fetch_factor(t, row, n);
    struct operand addend = read_addend(t, row);
    *value = row->result == B32 ? integer_dot(t, row, factors, addend)
                                : real_dot(t, row, factors, addend);
    return true;
}

bool translate_dot(struct translator *t)
{
    struct name name = name_of(t->instruction->name);
    const struct dot_row *row = FIND_ROW(t, rows, name.text);
    struct operand value;
    if (!row || !run_dot(t, name, &value))
        return false;
    write_result(t, value, row->result);
    return true;
}
