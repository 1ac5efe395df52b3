/*
 * The rates are those of LLVM's SISchedule.td and of AMD's matrix instruction calculator. GCN and
 * CDNA offer each wave an issue slot every four cycles, and a pass over its 64 lanes takes as long.
 * RDNA issues every cycle, and a pass is a cycle for each 32 lanes.
 */
#include "kmd/observe/timing/instruction_cost.h"

#include <string.h>

#include "kmd/base/util.h"
#include "kmd/shader/isa/matrix_shape.h"
#include "kmd/shader/isa/mnemonic.h"

enum {
    GCN_SLOT = 4,
    RDNA_PIPELINE_DEPTH = 4, /* from the last pass until the result can be used */
    RDNA_SCALAR_ISSUE = 2,
    QUARTER_RATE = 4,
    LEAST_MATRIX_CYCLES = 8,
};

static bool starts_with_any(const char *name, const char *const prefixes[])
{
    for (; *prefixes; prefixes++)
        if (after_prefix(name, *prefixes))
            return true;
    return false;
}
#define STARTS_WITH(name, ...) starts_with_any(name, (const char *const[]){__VA_ARGS__, NULL})

static bool has_full_rate_doubles(const struct isa *isa)
{
    return isa->id >= ISA_GFX90A && isa->id <= ISA_GFX950;
}

static unsigned double_passes(const struct isa *isa)
{
    if (has_full_rate_doubles(isa))
        return 1;
    if (isa->id == ISA_GFX906 || isa->id == ISA_GFX908)
        return 2;
    return isa->generation >= 11 ? 32 : 16;
}

static unsigned vector_passes(const struct isa *isa, const char *name)
{
    bool is_transcendental = STARTS_WITH(name, "v_rcp_", "v_rsq_", "v_sqrt_", "v_exp_", "v_log_",
                                         "v_sin_", "v_cos_", "v_s_");
    if (strstr(name, "_f64"))
        return (unsigned)max_u64(double_passes(isa), is_transcendental ? QUARTER_RATE : 1);
    if (is_transcendental)
        return QUARTER_RATE;
    if (has_full_rate_doubles(isa))
        return 1;
    if (STARTS_WITH(name, "v_mul_lo_u32", "v_mul_hi_u32", "v_mul_hi_i32", "v_mad_u64", "v_mad_i64",
                    "v_mad_co_") &&
        !strstr(name, "24"))
        return QUARTER_RATE;
    return strstr(name, "64") ? 2 : 1;
}

/* From RDNA 3, the second ALU takes half of a 64-lane wave in these. */
static bool uses_both_alus(const struct isa *isa, const char *name)
{
    return isa->generation >= 11 && STARTS_WITH(name, "v_fma_f32", "v_fmac_f32", "v_add_f32",
                                                "v_sub_f32", "v_mul_f32", "v_dot2");
}

static struct cycles vector_cycles(const struct hardware *hardware, const char *name,
                                   bool is_wave64)
{
    unsigned passes = vector_passes(hardware->isa, name);
    if (!hardware->is_rdna)
        return (struct cycles){passes * GCN_SLOT, passes * GCN_SLOT, 0, passes * GCN_SLOT};
    unsigned busy = is_wave64 && !uses_both_alus(hardware->isa, name) ? 2 * passes : passes;
    return (struct cycles){busy, busy, 0, busy + RDNA_PIPELINE_DEPTH};
}

/* Of a SIMD in a cycle. */
static unsigned matrix_flops(const struct hardware *hardware, enum element factor)
{
    enum isa_id id = hardware->isa->id;
    bool doubles_narrow = id == ISA_GFX942 || id == ISA_GFX950 || id == ISA_GFX1200;
    unsigned narrow = hardware->matrix_flops << doubles_narrow;
    switch (factor) {
    case ELEMENT_F64:
        return id == ISA_GFX950 ? 32 : 64;
    case ELEMENT_F32:
        return 64;
    case ELEMENT_XF32:
        return hardware->matrix_flops / 2;
    default:
        return element_bits(factor) == 16  ? hardware->matrix_flops
               : element_bits(factor) == 8 ? narrow
                                           : 2 * narrow;
    }
}

/* The f8f6f4 instructions have the formats of their factors in CBSZ and BLGP. */
static enum element widest_factor(const struct matrix_shape *shape,
                                  const struct instruction *instruction)
{
    if (!shape->encodes_factors)
        return shape->factors[FACTOR_A];
    const uint32_t *words = instruction->words;
    bool has_bytes = bits(words[0], 10, 8) < 2 || bits(words[1], 31, 29) < 2;
    return has_bytes ? ELEMENT_FP8 : ELEMENT_FP4;
}

/* Older instructions keep their number of passes on faster hardware. */
static unsigned least_mfma_cycles(const struct isa *isa, const struct matrix_shape *shape)
{
    bool is_of_cdna_1 = isa->id <= ISA_GFX90A || shape->blocks > 1;
    bool is_of_doubles = shape->result == ELEMENT_F64;
    return (unsigned)max_u64(shape->size << is_of_cdna_1, is_of_doubles ? 16 : 0);
}

static struct cycles matrix_cycles(const struct hardware *hardware,
                                   const struct matrix_shape *shape,
                                   const struct instruction *instruction)
{
    unsigned flops = 2 * shape->size * shape->size * shape->depth * shape->blocks >> shape->sparse;
    unsigned rate = (unsigned)max_u64(matrix_flops(hardware, widest_factor(shape, instruction)), 8);
    unsigned busy = (unsigned)max_u64(div_round_up(flops, rate), LEAST_MATRIX_CYCLES);
    if (hardware->is_rdna) /* WMMA runs on the vector pipeline */
        return (struct cycles){busy, busy, busy, busy + RDNA_PIPELINE_DEPTH};
    busy = (unsigned)max_u64(busy, least_mfma_cycles(hardware->isa, shape));
    return (struct cycles){GCN_SLOT, GCN_SLOT, busy, busy};
}

static enum count kind_of(const struct instruction *instruction)
{
    const char *name = instruction->name;
    switch (instruction->format) {
    case FORMAT_SMEM:
        return COUNT_SCALAR_MEMORY;
    case FORMAT_DS:
    case FORMAT_LDSDIR:
        return COUNT_LDS;
    case FORMAT_FLAT:
    case FORMAT_GLOBAL:
    case FORMAT_SCRATCH:
    case FORMAT_MUBUF:
    case FORMAT_MTBUF:
    case FORMAT_IMAGE:
    case FORMAT_SAMPLE:
        return COUNT_VECTOR_MEMORY;
    default:
        if (STARTS_WITH(name, "v_"))
            return COUNT_VECTOR_ALU;
        if (STARTS_WITH(name, "s_branch", "s_cbranch", "s_setpc", "s_swappc", "s_call"))
            return COUNT_BRANCH;
        return instruction->format == FORMAT_SOPP || STARTS_WITH(name, "s_wait", "s_barrier")
                   ? COUNT_OTHER
                   : COUNT_SCALAR_ALU;
    }
}

static unsigned issue_cycles(const struct hardware *hardware, const struct instruction *instruction,
                             enum count kind)
{
    unsigned slot = hardware->is_rdna ? 1 : GCN_SLOT;
    uint32_t operand = (uint32_t)instruction->immediate;
    if (strcmp(instruction->name, "s_nop") == 0)
        return (bits(operand, 3, 0) + 1) * slot;
    if (strcmp(instruction->name, "s_sleep") == 0)
        return bits(operand, 6, 0) * 64 + slot;
    return hardware->is_rdna && kind == COUNT_SCALAR_ALU ? RDNA_SCALAR_ISSUE : slot;
}

struct instruction_cost cost_of(const struct hardware *hardware,
                                const struct instruction *instruction)
{
    struct matrix_shape shape;
    bool is_matrix = parse_matrix_shape(hardware->isa, instruction->name, &shape);
    struct instruction_cost cost = {.kind = is_matrix ? COUNT_MATRIX : kind_of(instruction)};
    for (unsigned is_wave64 = 0; is_wave64 < 2; is_wave64++) {
        if (is_matrix)
            cost.cycles[is_wave64] = matrix_cycles(hardware, &shape, instruction);
        else if (cost.kind == COUNT_VECTOR_ALU)
            cost.cycles[is_wave64] = vector_cycles(hardware, instruction->name, is_wave64);
        else
            cost.cycles[is_wave64].issue = issue_cycles(hardware, instruction, cost.kind);
    }
    return cost;
}

unsigned jump_cycles(const struct hardware *hardware)
{
    return hardware->is_rdna ? 24 : 16;
}
