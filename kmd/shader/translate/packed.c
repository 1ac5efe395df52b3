/* VOP3P: an ALU row on both halves of its operands, and multiply-adds that mix f16 with f32. */
#include "kmd/shader/translate/alu_table.h"
#include "kmd/shader/translate/dot.h"
#include "kmd/shader/translate/families.h"
#include "kmd/shader/translate/output_modifiers.h"

static unsigned half_read(const struct instruction *instruction, unsigned n, unsigned half)
{
    if (instruction->format != FORMAT_VOP3P)
        return half;
    return (half ? instruction->op_sel_hi : instruction->op_sel) >> n & 1;
}

static unsigned negated(const struct instruction *instruction, unsigned half)
{
    return half && instruction->format == FORMAT_VOP3P ? instruction->neg_hi : instruction->neg;
}

static void translate_halves(struct translator *t, const struct alu_row *row)
{
    const struct instruction *instruction = t->instruction;
    struct operand whole[3], results[2];
    t->keeps_signalling = row->flags & SELECTS;
    for (unsigned n = 0; n < 3; n++) {
        bool accumulator = n == 2 && row->flags & ACCUMULATES;
        whole[n] = !row->src[n]
                       ? NO_OPERAND
                       : fetch_source(t, n, accumulator ? instruction->dst : instruction->src[n],
                                      row->src[n]);
    }
    /* v_pk_fmac_f16 has no op_sel, and from GFX11 on an inline constant fills both halves. */
    if (instruction->format != FORMAT_VOP3P && t->isa->generation >= 11 && is_constant(whole[0]) &&
        instruction->src[0] != CODE_LITERAL)
        whole[0].constant = (whole[0].constant & 0xffff) * 0x10001;

    for (unsigned half = 0; half < 2; half++) {
        struct operand sources[3] = {NO_OPERAND, NO_OPERAND, NO_OPERAND};
        unsigned neg = negated(instruction, half);
        for (unsigned n = 0; n < 3 && row->src[n]; n++) {
            unsigned shift = 16 * half_read(instruction, n, half);
            /* In an integer, neg only flips the top bit. */
            bool flips = row->dst != F16 && neg >> n & 1;
            struct operand word =
                flips ? compute2(t, LANE_xor, whole[n], constant(0x8000U << shift)) : whole[n];
            sources[n] = unpack(t, word, row->src[n], shift, denormals_of(row));
        }
        results[half] = evaluate(t, row, sources, row->dst == F16 ? neg : 0);
    }
    write_rows(t, vector_rows(t, instruction->dst, 1),
               compute2(t, LANE_pack16, results[0], results[1]), 1);
}

/* Of a source that is a pair of registers. A constant fills both. */
static unsigned word_code(const struct instruction *instruction, unsigned n, unsigned word)
{
    unsigned code = instruction->src[n];
    return code + (code < CODE_M0 || code == CODE_EXEC || code >= CODE_VGPR ? word : 0);
}

/* A row of NULL is v_pk_mov_b32, which takes one word of each source. */
static struct operand run_word(struct translator *t, const struct alu_row *row,
                               const unsigned codes[3], unsigned word)
{
    struct operand sources[3] = {NO_OPERAND, NO_OPERAND, NO_OPERAND};
    if (!row)
        return source_operand(t, codes[0], KIND_32);
    for (unsigned n = 0; n < 3 && row->src[n]; n++)
        sources[n] = unpack(t, source_operand(t, codes[n], KIND_32), F32, 0, DENORMALS_BY_MODE);
    return evaluate(t, row, sources, negated(t->instruction, word));
}

static void translate_words(struct translator *t, const struct alu_row *row)
{
    const struct instruction *instruction = t->instruction;
    unsigned codes[2][3] = {{0}};
    bool overwrites[2] = {false, false}; /* writing this word would spoil the other's sources */
    for (unsigned word = 0; word < 2; word++) {
        for (unsigned n = 0; n < 3 && (row ? row->src[n] != NONE : n == 0); n++) {
            codes[word][n] = row ? word_code(instruction, n, half_read(instruction, n, word))
                                 : word_code(instruction, word, half_read(instruction, word, 0));
            overwrites[!word] |= codes[word][n] == instruction->dst + (unsigned)!word;
        }
    }
    uint32_t dst = vector_rows(t, instruction->dst, 2);
    unsigned first = overwrites[0];
    struct operand value = run_word(t, row, codes[first], first);
    if (overwrites[first])
        value = compute1(t, LANE_mov, value);
    else
        write_rows(t, dst + first, value, 1);
    write_rows(t, dst + !first, run_word(t, row, codes[!first], !first), 1);
    if (overwrites[first])
        write_rows(t, dst + first, value, 1);
}

enum {
    MIX_FUSED = 1,
    MIX_TO_LOW = 2,
    MIX_TO_HIGH = 4
};

/* op_sel_hi says which sources are f16, and neg_hi stands for abs. */
static void translate_mix(struct translator *t, unsigned kind)
{
    const struct instruction *instruction = t->instruction;
    const struct alu_row *row = kind & MIX_FUSED ? mixed_fma_row(t, kind == MIX_FUSED ? F32 : F16)
                                                 : find_alu_row(t, (struct name){"mad_f32"});
    struct operand sources[3];
    for (unsigned n = 0; n < 3; n++) {
        enum type type = instruction->op_sel_hi >> n & 1 ? F16 : F32;
        sources[n] = read_source(t, n, instruction->src[n], type,
                                 type == F32 ? denormals_of(row) : DENORMALS_BY_MODE);
        if (instruction->neg_hi >> n & 1)
            sources[n] = absolute(t, sources[n], type);
    }
    struct operand value = evaluate(t, row, sources, instruction->neg);
    if (!(kind & (MIX_TO_LOW | MIX_TO_HIGH)))
        write_result(t, value, F32);
    else
        write_field(t, instruction->dst,
                    row->dst == F16 ? value : repack(t, value, F16, DENORMALS_BY_MODE),
                    kind & MIX_TO_HIGH ? 0xffff0000 : 0xffff);
}

static void move_words(struct translator *t, unsigned unused)
{
    (void)unused;
    translate_words(t, NULL);
}

static const struct special_row rows[] = {
    {"v_pk_mov_b32", move_words, 0},
    {"v_mad_mix_f32", translate_mix, 0},
    {"v_mad_mixlo_f16", translate_mix, MIX_TO_LOW},
    {"v_mad_mixhi_f16", translate_mix, MIX_TO_HIGH},
    {"v_fma_mix_f32", translate_mix, MIX_FUSED},
    {"v_fma_mixlo_f16", translate_mix, MIX_FUSED | MIX_TO_LOW},
    {"v_fma_mixhi_f16", translate_mix, MIX_FUSED | MIX_TO_HIGH},
};

bool translate_packed(struct translator *t)
{
    if (TRANSLATE_SPECIAL(t, rows) || translate_dot(t))
        return true;
    struct name name = name_of(t->instruction->name);
    const struct alu_row *row =
        after_prefix(name.text, "pk_") ? find_alu_row(t, name_of(name.text)) : NULL;
    if (row && row->dst == F32)
        translate_words(t, row);
    else if (row)
        translate_halves(t, row);
    return row != NULL;
}
