/* Dot products of the parts of two registers. */
#include "kmd/shader/translate/dot.h"

#include "kmd/shader/isa/number_formats.h"
#include "kmd/shader/translate/modifiers.h"

enum element {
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
    enum element element;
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

/* Only VOP3P can choose halves, so elsewhere an inline constant fills both. */
static struct operand fetch_factor(struct translator *t, const struct dot_row *row, unsigned n)
{
    unsigned code = t->instruction->src[n];
    if (row->element > BRAIN || !is_inline_float(code))
        return fetch_source(t, n, code, B32);
    uint64_t half = source_operand(t, code, row->element == HALF ? KIND_F16 : KIND_BF16).constant;
    return constant(is_packed(t) && row->element == HALF ? half : half * 0x10001);
}

static unsigned shift_of(const struct translator *t, unsigned n, unsigned part)
{
    const struct instruction *instruction = t->instruction;
    return 16 *
           (is_packed(t) ? (part ? instruction->op_sel_hi : instruction->op_sel) >> n & 1 : part);
}

static struct operand real_part(struct translator *t, const struct dot_row *row,
                                struct operand factor, unsigned n, unsigned part)
{
    const struct instruction *instruction = t->instruction;
    if (row->element == FP8)
        return compute2(t, LANE_fp8_to_f32, extract(t, factor, 8 * part, 8, false),
                        constant(fp8_format(t->isa, row->variant >> n & 1)));
    unsigned shift = shift_of(t, n, part);
    struct operand value = row->element == HALF ? unpack(t, factor, F16, shift, DENORMALS_KEPT)
                                                : compute2(t, shift ? LANE_and : LANE_shl, factor,
                                                           constant(shift ? 0xffff0000 : 16));
    value = instruction->abs >> n & 1 ? absolute(t, value, F32) : value;
    return (part && is_packed(t) ? instruction->neg_hi : instruction->neg) >> n & 1
               ? negate(t, value, F32)
               : value;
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

static struct operand real_dot(struct translator *t, const struct dot_row *row,
                               const struct operand factors[2], struct operand sum)
{
    for (unsigned part = 0; part < (row->element == FP8 ? 4U : 2U); part++) {
        struct operand a = real_part(t, row, factors[0], 0, part);
        sum = compute(t, LANE_fma_f32, a, real_part(t, row, factors[1], 1, part), sum);
    }
    return row->result == H16 ? compute1(t, LANE_f32_to_bf16, sum)
                              : repack(t, sum, row->result, DENORMALS_KEPT);
}

static struct operand integer_dot(struct translator *t, const struct dot_row *row,
                                  struct operand factors[2], struct operand addend)
{
    unsigned signs = row->variant == BY_NEG ? t->instruction->neg & BOTH : row->variant;
    bool is_signed = row->variant != 0;
    if (row->element == SHORT) {
        for (unsigned n = 0; n < 2; n++) {
            struct operand low = extract(t, factors[n], shift_of(t, n, 0), 16, false);
            factors[n] =
                compute2(t, LANE_pack16, low, extract(t, factors[n], shift_of(t, n, 1), 16, false));
        }
        if (t->instruction->clamp)
            return compute(t, is_signed ? LANE_dot2_sat_i16 : LANE_dot2_sat_u16, factors[0],
                           factors[1], addend);
    }
    enum lane_operation operation = row->element == SHORT  ? LANE_dot2
                                    : row->element == BYTE ? LANE_dot4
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
