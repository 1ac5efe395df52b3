/* Vector instructions whose operands or fields fit no row of the ALU table. */
#include "kmd/shader/isa/number_formats.h"
#include "kmd/shader/translate/families.h"
#include "kmd/shader/translate/modifiers.h"

enum {
    FROM_AGPR = 1,
    TO_AGPR = 2
};

static void move_accumulator(struct translator *t, unsigned sides)
{
    unsigned source = t->instruction->src[0], offset = CODE_AGPR - CODE_VGPR;
    source += sides & FROM_AGPR && source >= CODE_VGPR ? offset : 0;
    uint32_t dst = vector_rows(t, t->instruction->dst + (sides & TO_AGPR ? offset : 0), 1);
    write_rows(t, dst, source_operand(t, source, KIND_32), 1);
}

static void swap(struct translator *t, unsigned type)
{
    const struct instruction *original = t->instruction;
    struct instruction backward = *original;
    backward.dst = original->src[0];
    backward.op_sel = (original->op_sel & 1) << DESTINATION;
    struct operand old =
        compute1(t, LANE_mov, read_source(t, DESTINATION, original->dst, type, DENORMALS_KEPT));
    write_result(t, read_source(t, 0, original->src[0], type, DENORMALS_KEPT), type);
    t->instruction = &backward;
    write_result(t, old, type);
    t->instruction = original;
}

/* The truth table lies in the modifiers' fields, and is a tree of selects from c up to a. */
static void apply_truth_table(struct translator *t, unsigned type)
{
    const struct instruction *instruction = t->instruction;
    unsigned table = instruction->omod << 6 | instruction->abs << 3 | instruction->neg;
    struct operand choices[8];
    for (unsigned i = 0; i < 8; i++)
        choices[i] = constant(table >> i & 1 ? UINT32_MAX : 0);
    for (unsigned n = 3, count = 4; n--; count /= 2) {
        struct operand source = read_source(t, n, instruction->src[n], type, DENORMALS_KEPT);
        for (size_t i = 0; i < count; i++)
            choices[i] = compute(t, LANE_bfi, source, choices[2 * i + 1], choices[2 * i]);
    }
    write_result(t, choices[0], type);
}

static struct operand fp8_options(const struct translator *t, bool e5m2)
{
    /* These two were measured on RDNA 4. CDNA follows its manual, which denies both. */
    uint32_t measured = t->isa->generation >= 12 ? FP8_KEEPS_INFINITY | FP8_NEGATIVE_NAN : 0;
    return constant(fp8_format(t->isa, e5m2) | measured |
                    (t->mode & MODE_FP16_OVERFLOW ? FP8_SATURATES : 0));
}

/* GFX9 chooses the byte by SDWA, and GFX12 by two bits of op_sel, in reverse. */
static void widen_fp8(struct translator *t, unsigned e5m2)
{
    unsigned op_sel = t->instruction->op_sel;
    struct operand word = read_source(t, 0, t->instruction->src[0], B32, DENORMALS_KEPT);
    struct operand byte = extract(t, word, (op_sel & 1) * 16 + (op_sel & 2) * 4, 8, false);
    write_rows(t, vector_rows(t, t->instruction->dst, 1),
               compute2(t, LANE_fp8_to_f32, byte, fp8_options(t, e5m2)), 1);
}

static void widen_fp8_pair(struct translator *t, unsigned e5m2)
{
    struct operand half = read_source(t, 0, t->instruction->src[0], U16, DENORMALS_KEPT);
    struct operand bytes[2] = {half, extract(t, half, 8, 8, false)};
    uint32_t dst = vector_rows(t, t->instruction->dst, 2);
    for (unsigned i = 0; i < 2; i++)
        write_rows(t, dst + i, compute2(t, LANE_fp8_to_f32, bytes[i], fp8_options(t, e5m2)), 1);
}

static void narrow_to_fp8_pair(struct translator *t, unsigned e5m2)
{
    struct operand bytes[2];
    for (unsigned n = 0; n < 2; n++)
        bytes[n] = compute2(t, LANE_f32_to_fp8, read_modified(t, n, F32, DENORMALS_BY_MODE),
                            fp8_options(t, e5m2));
    write_result(t, compute(t, LANE_shl_or, bytes[1], constant(8), bytes[0]), U16);
}

static void narrow_to_fp8_at_random(struct translator *t, unsigned e5m2)
{
    const struct instruction *instruction = t->instruction;
    struct operand value = read_modified(t, 0, F32, DENORMALS_BY_MODE);
    struct operand random = fetch_source(t, 1, instruction->src[1], B32);
    write_field(t, instruction->dst,
                compute(t, LANE_f32_to_fp8_at_random, value, random, fp8_options(t, e5m2)),
                0xffU << 8 * (instruction->op_sel >> 2));
}

/* The manuals have it copy bits, but cards treat the halves as floats. */
static void pack_floats(struct translator *t, unsigned unused)
{
    (void)unused;
    struct operand low = read_modified(t, 0, H16, DENORMALS_KEPT);
    struct operand pair = compute2(t, LANE_pack16, low, read_modified(t, 1, H16, DENORMALS_KEPT));
    if (!keeps_denormals(t, F16, DENORMAL_INPUTS))
        pair = compute1(t, LANE_flush_halves, pair);
    write_result(t, quiets_nan(t) ? compute1(t, LANE_quiet_halves, pair) : pair, B32);
}

enum {
    SAD_MASKED = 1,
    SAD_WIDE = 2
};

/* Four sums of differences, from b to each four bytes in a row of the eight in a. */
static void sliding_differences(struct translator *t, unsigned kind)
{
    const struct instruction *instruction = t->instruction;
    bool wide = kind & SAD_WIDE;
    uint32_t a = as_rows(t, source_operand(t, instruction->src[0], KIND_U64), 2);
    struct operand b = source_operand(t, instruction->src[1], KIND_32), sums[4];
    uint32_t c = wide ? vector_rows(t, instruction->src[2], 4)
                      : as_rows(t, source_operand(t, instruction->src[2], KIND_U64), 2);
    for (unsigned i = 0; i < 4; i++) {
        struct operand slice =
            compute(t, LANE_alignbit, in_row(a + 1), in_row(a), constant(8 * (uint64_t)i));
        struct operand old =
            wide ? in_row(c + i) : extract(t, in_row(c + i / 2), i % 2 * 16, 16, false);
        sums[i] = compute2(t, kind & SAD_MASKED ? LANE_msad_u8 : LANE_sad_u8, slice, b);
        sums[i] = compute2(t, instruction->clamp ? LANE_add_sat_u32 : LANE_add, sums[i], old);
    }
    uint32_t dst = vector_rows(t, instruction->dst, wide ? 4 : 2);
    enum lane_operation pack = instruction->clamp ? LANE_pack_sat_u16 : LANE_pack16;
    for (size_t i = 0; i < (wide ? 4 : 2); i++)
        write_rows(t, dst + (uint32_t)i,
                   wide ? sums[i] : compute2(t, pack, sums[2 * i], sums[2 * i + 1]), 1);
}

static const struct special_row rows[] = {
    {"v_accvgpr_read_b32", move_accumulator, FROM_AGPR},
    {"v_accvgpr_write_b32", move_accumulator, TO_AGPR},
    {"v_accvgpr_mov_b32", move_accumulator, FROM_AGPR | TO_AGPR},
    {"v_swap_b32", swap, B32},
    {"v_swap_b16", swap, U16},
    {"v_bitop3_b32", apply_truth_table, B32},
    {"v_bitop3_b16", apply_truth_table, U16},
    {"v_pack_b32_f16", pack_floats, 0},
    {"v_cvt_f32_fp8", widen_fp8, false},
    {"v_cvt_f32_bf8", widen_fp8, true},
    {"v_cvt_pk_f32_fp8", widen_fp8_pair, false},
    {"v_cvt_pk_f32_bf8", widen_fp8_pair, true},
    {"v_cvt_pk_fp8_f32", narrow_to_fp8_pair, false},
    {"v_cvt_pk_bf8_f32", narrow_to_fp8_pair, true},
    {"v_cvt_sr_fp8_f32", narrow_to_fp8_at_random, false},
    {"v_cvt_sr_bf8_f32", narrow_to_fp8_at_random, true},
    {"v_qsad_pk_u16_u8", sliding_differences, 0},
    {"v_mqsad_pk_u16_u8", sliding_differences, SAD_MASKED},
    {"v_mqsad_u32_u8", sliding_differences, SAD_MASKED | SAD_WIDE},
};

bool translate_irregular(struct translator *t)
{
    return TRANSLATE_SPECIAL(t, rows);
}
