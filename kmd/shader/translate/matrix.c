/* MFMA, SMFMAC, WMMA and SWMMAC. They ignore EXEC, and always round to nearest. */
#include <string.h>

#include "kmd/shader/translate/arithmetic.h"
#include "kmd/shader/translate/families.h"
#include "kmd/shader/translate/matrix_layout.h"

enum {
    SOURCE_C = 2
};

struct multiplication {
    struct translator *t;
    const struct instruction *instruction;
    struct matrix_shape shape;
    struct matrix_extents extents;
    struct matrix_plan plan;
    unsigned dst, src[3]; /* operand codes */
    struct matrix_change changes[3];
    unsigned index_set; /* of a sparse A */
    struct operand fields[2];
};

static uint32_t changed_copy(struct translator *t, uint32_t rows, unsigned count,
                             struct matrix_change change)
{
    struct ir_op *op = emit_with_table(t, IR_MATRIX_SOURCE, &change, sizeof(change));
    op->src[0] = in_rows(rows, count);
    op->dst = in_rows(temporary_rows(t, count), count);
    return op->dst.index;
}

static bool changes_nothing(struct matrix_change change)
{
    return change.quads == SAME_QUADS && !change.clear && !change.flip;
}

/* The value of one element, in every element of a pair of registers. */
static uint64_t repeated(uint64_t value, enum element element)
{
    uint64_t ones = low_mask(element_bits(element));
    return (value & ones) * (UINT64_MAX / ones);
}

static uint64_t sign_bits(enum element element)
{
    return repeated((uint64_t)1 << (element_bits(element) - 1), element);
}

static uint32_t factor_rows(struct multiplication *m, enum factor which)
{
    unsigned count = m->extents.factors[which];
    uint32_t rows = vector_rows(m->t, m->src[which], count);
    struct matrix_change change = m->changes[which];
    return changes_nothing(change) ? rows : changed_copy(m->t, rows, count, change);
}

static uint32_t addend_rows(struct multiplication *m, uint32_t dst)
{
    static const uint8_t kinds[ELEMENT_COUNT] = {
        [ELEMENT_F64] = KIND_F64, [ELEMENT_F16] = KIND_F16, [ELEMENT_BF16] = KIND_BF16};
    unsigned code = m->src[SOURCE_C], count = m->extents.result;
    struct matrix_change change = m->changes[SOURCE_C];
    if (code >= CODE_ZERO && code < CODE_VGPR) {
        struct operand value = source_operand(m->t, code, kinds[m->shape.result]);
        if (is_constant(value) && code != CODE_LITERAL) {
            change.flip ^= repeated(value.constant, m->shape.result) & ~change.clear;
            change.clear = UINT64_MAX;
            return changed_copy(m->t, dst, count, change);
        }
    }
    uint32_t rows = vector_rows(m->t, code, count);
    bool overlaps = code != m->dst && code < m->dst + count && m->dst < code + count;
    return changes_nothing(change) && !overlaps ? rows : changed_copy(m->t, rows, count, change);
}

/* CBSZ and ABID: in each set of blocks, all take the A of one. */
static uint64_t broadcast_quads(struct multiplication *m, unsigned set_size, unsigned chosen)
{
    if (set_size > m->shape.blocks || chosen >= set_size)
        reject(m->t, "broadcasts a block that it does not have");
    unsigned block_quads = m->shape.size / QUAD_LANES;
    uint64_t quads = 0;
    for (unsigned quad = 0; quad < 16; quad++) {
        unsigned block = quad / block_quads / set_size * set_size + chosen;
        quads |= (uint64_t)(block * block_quads + quad % block_quads) << 4 * quad;
    }
    return quads;
}

static void read_mfma_modifiers(struct multiplication *m)
{
    static const uint64_t lane_patterns[] = {
        SAME_QUADS,         0x7654321076543210, 0xfedcba98fedcba98, 0x3210fedcba987654,
        0x3210321032103210, 0x7654765476547654, 0xba98ba98ba98ba98, 0xfedcfedcfedcfedc,
    };
    const uint32_t *words = m->instruction->words;
    unsigned cbsz = bits(words[0], 10, 8), abid = bits(words[0], 14, 11);
    unsigned blgp = bits(words[1], 31, 29);
    if (m->shape.sparse) {
        m->index_set = cbsz % 4 ? 0 : abid;
    } else if (m->shape.result == ELEMENT_F64) {
        for (unsigned n = 0; n < 3; n++)
            if (blgp >> n & 1 && m->t->isa->id >= ISA_GFX942)
                m->changes[n].flip = sign_bits(ELEMENT_F64);
    } else if (!m->shape.encodes_factors) {
        if (cbsz)
            m->changes[FACTOR_A].quads = broadcast_quads(m, 1U << cbsz, abid);
        m->changes[FACTOR_B].quads = lane_patterns[blgp];
    }
}

static unsigned in_accumulators(unsigned code, bool accumulator)
{
    return accumulator && code >= CODE_VGPR ? code - CODE_VGPR + CODE_AGPR : code;
}

static void choose_register_files(struct multiplication *m)
{
    const uint32_t *words = m->instruction->words;
    bool results_accumulate = m->t->isa->id == ISA_GFX908 || bits(words[0], 15, 15);
    m->dst = in_accumulators(m->dst, results_accumulate);
    m->src[FACTOR_A] = in_accumulators(m->src[FACTOR_A], bits(words[1], 27, 27));
    m->src[FACTOR_B] = in_accumulators(m->src[FACTOR_B], bits(words[1], 28, 28));
    m->src[SOURCE_C] = in_accumulators(m->src[SOURCE_C], results_accumulate && !m->shape.sparse);
}

static void read_mfma_mode(struct multiplication *m)
{
    struct matrix_plan *plan = &m->plan;
    enum isa_id isa = m->t->isa->id;
    enum element element = m->shape.factors[FACTOR_A];
    unsigned kept = DENORMAL_INPUTS | DENORMAL_OUTPUTS;
    if (element == ELEMENT_F32)
        kept = m->t->mode >> MODE_DENORMAL_SHIFT;
    else if (isa == ISA_GFX90A && element_bits(element) == 16)
        kept = 0;
    for (unsigned n = 0; n < 2; n++) {
        plan->factors[n].flushes = !(kept & DENORMAL_INPUTS);
        plan->factors[n].is_signed = true;
        plan->factors[n].has_unsigned_zero = m->t->isa->traits & TRAIT_FP8_UNSIGNED_ZERO;
    }
    plan->flushes_addends = isa < ISA_GFX942 && !(kept & DENORMAL_INPUTS);
    plan->flushes_results = isa < ISA_GFX942 && !(kept & DENORMAL_OUTPUTS);
    plan->saturates = isa >= ISA_GFX942 && m->t->mode & MODE_FP16_OVERFLOW;
}

/* GFX11 saturates after each 16 bits of A's elements, and GFX12 after each half of them. */
static unsigned clamped_depth(const struct multiplication *m)
{
    const struct matrix_factor *a = &m->plan.factors[FACTOR_A];
    return m->t->isa->generation == 11 ? 16 / element_bits(a->element) : a->depth / 2;
}

static void read_wmma_modifiers(struct multiplication *m)
{
    const uint64_t low_signs = 0x0000800000008000;
    const struct instruction *instruction = m->instruction;
    bool gfx12 = m->t->isa->generation == 12;
    enum element result = m->shape.result;
    for (unsigned n = 0; n < 2; n++) {
        bool low = instruction->neg >> n & 1, high = instruction->neg_hi >> n & 1;
        m->plan.factors[n].is_signed = low;
        /* On a sparse A's products, B's modifiers go by the half that A's element is in. */
        if (element_bits(m->shape.factors[n]) == 16)
            m->changes[m->shape.sparse ? FACTOR_A : n].flip ^=
                (low ? low_signs : 0) | (high ? low_signs << 16 : 0);
    }
    m->index_set = instruction->op_sel;
    m->plan.halves = gfx12                                 ? BOTH_HALVES
                     : instruction->op_sel >> SOURCE_C & 1 ? HIGH_HALF
                                                           : LOW_HALF;
    if (result == ELEMENT_I32) {
        m->plan.saturates = instruction->clamp;
        m->plan.clamped_depth = instruction->clamp ? clamped_depth(m) : 0;
        return;
    }
    if (element_bits(m->shape.factors[FACTOR_A]) == 8)
        return; /* FP8 ignores the modifiers of C too */
    m->changes[SOURCE_C].clear = instruction->neg_hi >> SOURCE_C & 1 ? sign_bits(result) : 0;
    m->changes[SOURCE_C].flip = instruction->neg >> SOURCE_C & 1 ? sign_bits(result) : 0;
}

static enum element small_format(struct translator *t, unsigned number)
{
    if (number <= ELEMENT_FP4 - ELEMENT_FP8)
        return ELEMENT_FP8 + number;
    reject(t, "names a format that does not exist");
    return ELEMENT_FP8;
}

/* A scale is a byte of a VGPR, or the exponent of a constant. */
static void read_scales(struct multiplication *m, const struct instruction *prefix)
{
    m->plan.scaled = true;
    for (unsigned n = 0; n < 2; n++) {
        struct operand scales = source_operand(m->t, prefix->src[n], KIND_32);
        unsigned byte = (prefix->op_sel >> n & 1) | (prefix->op_sel_hi >> n & 1) << 1;
        m->fields[n] = in_row(as_rows(m->t, scales, 1));
        m->plan.field_shifts[n] = is_constant(scales) ? 23 : 8 * byte;
    }
}

static void emit_multiplication(struct multiplication *m)
{
    struct translator *t = m->t;
    struct matrix_plan *plan = &m->plan;
    uint32_t dst = vector_rows(t, m->dst, m->extents.result);
    uint32_t sources[3] = {factor_rows(m, FACTOR_A), factor_rows(m, FACTOR_B)};
    if (m->shape.sparse) {
        m->fields[FACTOR_A] = in_row(vector_rows(t, m->src[SOURCE_C], 1));
        plan->field_shifts[FACTOR_A] = m->index_set * 2 * m->extents.a_items % 32;
        m->src[SOURCE_C] = m->dst;
    }
    sources[SOURCE_C] = addend_rows(m, dst);
    if (plan->result != ELEMENT_I32)
        plan->follows_rule = find_matrix_rule(t, &m->shape, &plan->rule);
    plan->has_negative_nan = t->exact_arithmetic;
    size_t parts = plan->factors[FACTOR_A].piece_count + plan->factors[FACTOR_B].piece_count +
                   plan->tile_count;
    size_t size = offsetof(struct matrix_plan, parts) + parts * sizeof(*plan->parts);

    struct ir_op *op = emit_with_table(t, IR_MATRIX, plan, size);
    op->mask = in_mask(t, SCALAR_ONES);
    op->dst = in_rows(dst, m->extents.result);
    op->src[SOURCE_C] = in_rows(sources[SOURCE_C], m->extents.result);
    for (unsigned n = 0; n < 2; n++) {
        op->src[n] = in_rows(sources[n], m->extents.factors[n]);
        op->src[MATRIX_FIELDS + n] = m->fields[n];
    }
    /* GFX11 writes one half of each register, and keeps the other. */
    if (element_bits(plan->result) == 16)
        op->src[MATRIX_OLD_RESULT] = op->dst;
}

static bool translate_multiplication(struct translator *t, const struct instruction *instruction,
                                     const struct instruction *scale_prefix)
{
    struct matrix_shape shape;
    if (!parse_matrix_shape(t->isa, instruction->name, &shape))
        return false;
    if (instruction->extension != EXTENSION_NONE)
        reject(t, "has no DPP form");
    if (shape.encodes_factors) {
        shape.factors[FACTOR_A] = small_format(t, bits(instruction->words[0], 10, 8));
        shape.factors[FACTOR_B] = small_format(t, bits(instruction->words[1], 31, 29));
    }
    struct multiplication m = {
        .t = t,
        .instruction = instruction,
        .shape = shape,
        .dst = instruction->dst,
        .src = {instruction->src[0], instruction->src[1], instruction->src[2]},
        .changes = {{.quads = SAME_QUADS}, {.quads = SAME_QUADS}, {.quads = SAME_QUADS}},
    };
    m.extents = lay_out_matrices(&shape, t->isa->generation, t->lanes, &m.plan);
    if (t->isa->generation == 9) {
        choose_register_files(&m);
        read_mfma_modifiers(&m);
        read_mfma_mode(&m);
    } else {
        read_wmma_modifiers(&m);
    }
    if (scale_prefix)
        read_scales(&m, scale_prefix);
    emit_multiplication(&m);
    return true;
}

bool translate_matrix(struct translator *t)
{
    const struct instruction *first = t->instruction;
    if (first->format != FORMAT_VOP3P)
        return false;
    if (strcmp(first->name, "v_mfma_ld_scale_b32") != 0)
        return translate_multiplication(t, first, NULL);

    /* The decoder counts the multiplication that follows as part of this instruction. */
    const uint32_t words[MAX_INSTRUCTION_WORDS] = {first->words[2], first->words[3]};
    struct instruction second;
    if (first->size != 16 || !decode(t->isa, words, &second) ||
        !translate_multiplication(t, &second, first))
        reject(t, "is not followed by an f8f6f4 multiplication");
    return true;
}
