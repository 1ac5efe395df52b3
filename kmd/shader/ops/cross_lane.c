/* Data that moves between lanes, or between a lane and the scalar file. */
#include "kmd/shader/ops/cross_lane.h"

#include <string.h>

#include "kmd/shader/lanes/integers.h"
#include "kmd/shader/ops/families.h"

#define NO_LANE MAX_LANES

enum {
    FETCH_INACTIVE = 1,
    ZERO_IF_MISSING = 2
};

/* dst[i] = src[0][src[1][i]], or zero. The flags are the lanes of constant[0] that it may write. */
static struct step *gather_lanes(struct wave *wave, struct step *step)
{
    const uint32_t *in = row_at(wave, step->src[0]), *from = row_at(wave, step->src[1]);
    uint32_t *out = row_at(wave, step->dst);
    uint64_t active = lane_mask(wave, CODE_EXEC), found = 0;
    uint64_t readable = step->option & FETCH_INACTIVE ? UINT64_MAX : active;
    for (uint32_t lane = wave->lanes, lanes = lane; lane--;) {
        uint32_t source = from[lane] % MAX_LANES;
        uint32_t exists = (from[lane] < lanes) & (uint32_t)(readable >> source);
        out[lane] = in[source & (lanes - 1)] & -exists;
        found = found * 2 + exists;
    }
    set_scalar_pair(wave, step->flag_out,
                    active & step->constant[0] &
                        (step->option & ZERO_IF_MISSING ? UINT64_MAX : found));
    return next_step(wave, step);
}

static struct step *expand_table(struct wave *wave, struct step *step)
{
    const uint8_t *restrict table = step_data(step);
    uint32_t *restrict out = row_at(wave, step->dst);
    for (size_t half = 0; half < wave->lanes; half += HALF_LANES)
        for (size_t i = 0; i < HALF_LANES; i++)
            out[half + i] = table[half + i];
    return next_step(wave, step + DATA_STEPS(MAX_LANES));
}

/* A row that holds pattern(control, lane). */
static struct operand pattern_row(struct translator *t, unsigned (*pattern)(uint32_t, unsigned),
                                  uint32_t control)
{
    uint8_t table[MAX_LANES];
    for (unsigned lane = 0; lane < MAX_LANES; lane++)
        table[lane] = (uint8_t)pattern(control, lane);
    uint32_t row = emit(t, expand_table)->dst = temporary_rows(t, 1);
    emit_data(t, table, sizeof(table));
    return in_row(row);
}

static struct operand gather(struct translator *t, uint32_t rows, unsigned words,
                             struct operand from, unsigned options, uint64_t writable)
{
    uint32_t result = temporary_rows(t, words);
    t->write_mask = temporary_pair(t);
    for (unsigned word = 0; word < words; word++) {
        struct step *step = emit(t, gather_lanes);
        step->dst = result + word * t->row_size;
        step->src[0] = rows + word * t->row_size;
        step->src[1] = from.at;
        step->option = (uint8_t)options;
        step->constant[0] = writable;
        step->flag_out = t->write_mask;
    }
    return in_row(result);
}

static unsigned quad_pattern(uint32_t control, unsigned lane)
{
    return (lane & ~3U) | (control >> lane % 4 * 2 & 3);
}

static unsigned dpp8_pattern(uint32_t control, unsigned lane)
{
    return (lane & ~7U) | (control >> lane % 8 * 3 & 7);
}

enum dpp_control {
    ROW_SHL = 0x100,
    ROW_SHR = 0x110,
    ROW_ROR = 0x120,
    WAVE_SHL = 0x130,
    WAVE_ROL = 0x134,
    WAVE_SHR = 0x138,
    WAVE_ROR = 0x13c,
    ROW_MIRROR = 0x140,
    ROW_HALF_MIRROR = 0x141,
    ROW_BCAST15 = 0x142,
    ROW_BCAST31 = 0x143,
    ROW_SHARE = 0x150,
    ROW_XMASK = 0x160,
    UNKNOWN_CONTROL = 0xff, /* as a lane */
};

static unsigned dpp16_pattern(uint32_t control, unsigned lane)
{
    unsigned row = lane & ~15U, column = lane & 15, count = control & 15;
    bool counts = control < WAVE_SHL || control >= ROW_SHARE;
    if (control < ROW_SHL)
        return quad_pattern(control, lane);
    switch (counts ? control - count : control) {
    case ROW_SHL:
        return column + count < 16 ? lane + count : NO_LANE;
    case ROW_SHR:
        return column >= count ? lane - count : NO_LANE;
    case ROW_ROR:
        return row | ((column - count) & 15);
    case WAVE_SHL:
        return lane + 1;
    case WAVE_ROL:
        return (lane + 1) % MAX_LANES;
    case WAVE_SHR:
        return lane ? lane - 1 : NO_LANE;
    case WAVE_ROR:
        return (lane - 1) % MAX_LANES;
    case ROW_MIRROR:
        return lane ^ 15;
    case ROW_HALF_MIRROR:
        return lane ^ 7;
    case ROW_BCAST15:
        return row ? row - 1 : NO_LANE;
    case ROW_BCAST31:
        return lane > 31 ? 31 : NO_LANE;
    case ROW_SHARE:
        return row | count;
    case ROW_XMASK:
        return lane ^ count;
    default:
        return UNKNOWN_CONTROL;
    }
}

struct operand apply_dpp(struct translator *t, struct operand source, unsigned words)
{
    const struct dpp_fields *dpp = &t->instruction->dpp;
    bool is_dpp8 = t->instruction->extension == EXTENSION_DPP8;
    if (!is_dpp8 && dpp16_pattern(dpp->control, 0) == UNKNOWN_CONTROL)
        reject(t, "has a DPP control that does not exist");
    uint64_t writable = 0;
    for (unsigned lane = 0; lane < MAX_LANES; lane++)
        writable |= (uint64_t)(dpp->row_mask >> lane / 16 & dpp->bank_mask >> lane / 4 % 4 & 1)
                    << lane;
    struct operand from = pattern_row(t, is_dpp8 ? dpp8_pattern : dpp16_pattern, dpp->control);
    return gather(t, as_rows(t, source, words), words, from,
                  (dpp->fetch_inactive ? FETCH_INACTIVE : 0) |
                      (dpp->bound_control ? ZERO_IF_MISSING : 0),
                  writable);
}

static void gather_to(struct translator *t, unsigned dst, unsigned source, struct operand from,
                      unsigned options)
{
    struct operand value = gather(t, vector_rows(t, source, 1), 1, from, options, UINT64_MAX);
    write_rows(t, vector_rows(t, dst, 1), value, 1);
}

static unsigned swizzle_pattern(uint32_t offset, unsigned lane)
{
    enum {
        QUADS = 0x8000,
        ROTATE = 0xc000,
        FFT = 0xe000
    };
    unsigned mask = offset & 31, half = lane & 32, count = bits(offset, 9, 5);
    if (offset >= FFT)
        return half | (lane & mask) | reverse_bits(lane & 31) >> 27 >> count_bits(mask);
    if (offset >= ROTATE)
        return half | (lane & mask) | ((offset & 0x400 ? lane - count : lane + count) & ~mask & 31);
    if (offset >= QUADS)
        return quad_pattern(offset, lane);
    return half | (((lane & mask) | count) ^ bits(offset, 14, 10));
}

static void swizzle(struct translator *t, unsigned unused)
{
    (void)unused;
    const struct memory_fields *fields = &t->instruction->memory;
    gather_to(t, t->instruction->dst, fields->address,
              pattern_row(t, swizzle_pattern, (uint32_t)fields->offset), ZERO_IF_MISSING);
}

/* The lane that each lane's address names. GFX10 and GFX11 stay within a half of the wave. */
static struct operand addressed_lanes(struct translator *t)
{
    const struct memory_fields *fields = &t->instruction->memory;
    bool in_halves = t->lanes == HALF_LANES || t->isa->generation == 10 || t->isa->generation == 11;
    struct operand address = in_row(vector_rows(t, fields->address, 1));
    if (fields->offset)
        address = compute2(t, KERNEL_add, address, constant((uint32_t)fields->offset));
    return compute(t, KERNEL_bfi, constant(in_halves ? 31 : 63),
                   compute2(t, KERNEL_shr, address, constant(2)), in_row(ROW_LANE_IDS));
}

static void pull(struct translator *t, unsigned options)
{
    gather_to(t, t->instruction->dst, t->instruction->memory.data[0], addressed_lanes(t),
              options | ZERO_IF_MISSING);
}

static struct step *scatter_lanes(struct wave *wave, struct step *step)
{
    uint32_t *out = memset(row_at(wave, step->dst), 0, wave->row_size);
    FOR_EACH_LANE_IN(lane, lane_mask(wave, CODE_EXEC))
    out[row_at(wave, step->src[1])[lane]] = row_at(wave, step->src[0])[lane];
    return next_step(wave, step);
}

static void push(struct translator *t, unsigned unused)
{
    (void)unused;
    uint32_t to = addressed_lanes(t).at;
    struct step *step = emit(t, scatter_lanes);
    step->src[0] = vector_rows(t, t->instruction->memory.data[0], 1);
    step->src[1] = to;
    step->dst = temporary_rows(t, 1);
    write_rows(t, vector_rows(t, t->instruction->dst, 1), in_row(step->dst), 1);
}

enum {
    OTHER_ROW = 16,
    PER_LANE = 1
};

/* op_sel holds the options. The selects are nibbles of two scalars, or each lane's own. */
static void permute_in_rows(struct translator *t, unsigned kind)
{
    const struct instruction *instruction = t->instruction;
    struct operand lane = in_row(ROW_LANE_IDS);
    struct operand select = source_operand(t, instruction->src[1], KIND_32);
    if (!(kind & PER_LANE)) {
        struct operand high = source_operand(t, instruction->src[2], KIND_32);
        uint8_t pair = temporary_pair(t);
        if (select.is_row || high.is_row) {
            reject(t, "takes its selects from a vector register");
            return;
        }
        emit_scalar_move(t, pair, select, 1);
        emit_scalar_move(t, pair + 1, high, 1);
        select =
            compute2(t, KERNEL_shr64, in_scalar(pair), compute2(t, KERNEL_shl, lane, constant(2)));
    }
    struct operand row = compute2(t, KERNEL_xor, lane, constant(kind & OTHER_ROW));
    gather_to(t, instruction->dst, instruction->src[0],
              compute(t, KERNEL_bfi, constant(15), select, row), instruction->op_sel & 3);
}

static struct operand partner_lanes(struct translator *t, unsigned distance)
{
    return compute2(t, KERNEL_xor, in_row(ROW_LANE_IDS), constant(distance));
}

static void swap_halves(struct translator *t, unsigned unused)
{
    (void)unused;
    if (t->lanes == MAX_LANES)
        gather_to(t, t->instruction->dst, t->instruction->src[0], partner_lanes(t, HALF_LANES),
                  FETCH_INACTIVE);
}

/* The destination's odd groups of size lanes change places with the source's even ones. */
static void swap_groups(struct translator *t, unsigned size)
{
    uint32_t rows[2] = {vector_rows(t, t->instruction->src[0], 1),
                        vector_rows(t, t->instruction->dst, 1)};
    uint64_t even = size == 16 ? 0x0000ffff0000ffff : UINT32_MAX;
    struct operand from = partner_lanes(t, size), values[2];
    uint8_t masks[2];
    for (unsigned i = 0; i < 2; i++) {
        values[i] = gather(t, rows[!i], 1, from, FETCH_INACTIVE, i ? ~even : even);
        masks[i] = t->write_mask;
    }
    for (unsigned i = 0; i < 2; i++) {
        t->write_mask = masks[i];
        write_rows(t, rows[i], values[i], 1);
    }
}

static struct step *read_first_lane(struct wave *wave, struct step *step)
{
    uint64_t active = lane_mask(wave, CODE_EXEC);
    wave->scalar[step->dst] = row_at(wave, step->src[0])[active ? __builtin_ctzll(active) : 0];
    return next_step(wave, step);
}

static struct step *read_lane(struct wave *wave, struct step *step)
{
    wave->scalar[step->dst] =
        row_at(wave, step->src[0])[source_u32(wave, step, 1) & (wave->lanes - 1)];
    return next_step(wave, step);
}

static struct step *write_lane(struct wave *wave, struct step *step)
{
    row_at(wave, step->dst)[source_u32(wave, step, 1) & (wave->lanes - 1)] =
        source_u32(wave, step, 0);
    return next_step(wave, step);
}

enum {
    READS_FIRST,
    READS,
    WRITES
};

static void one_lane(struct translator *t, unsigned kind)
{
    const struct instruction *instruction = t->instruction;
    struct operand value = source_operand(t, instruction->src[0], KIND_32);
    struct operand lane =
        kind == READS_FIRST ? constant(0) : source_operand(t, instruction->src[1], KIND_32);
    if (lane.is_row || (kind == WRITES && value.is_row))
        reject(t, "takes a scalar from a vector register");
    value = kind == WRITES ? value : in_row(as_rows(t, value, 1));

    struct step *step = emit(t, kind == WRITES  ? write_lane
                                : kind == READS ? read_lane
                                                : read_first_lane);
    set_source(step, 0, value);
    set_source(step, 1, lane);
    step->dst = kind == WRITES ? vector_rows(t, instruction->dst, 1)
                               : scalar_destination(t, scalar_in_vector_field(t), 1);
}

/* Moves a counter in LDS by the number of active lanes. */
static struct step *count_lanes(struct wave *wave, struct step *step)
{
    uint32_t address = (bits(wave->scalar[CODE_M0], 15, 0) + step->src[0]) & ~3U, old = 0;
    uint32_t count = (uint32_t)__builtin_popcountll(lane_mask(wave, CODE_EXEC));
    if (address < wave->lds_size) {
        memcpy(&old, wave->lds + address, sizeof(old));
        memcpy(wave->lds + address, &(uint32_t){step->option ? old - count : old + count},
               sizeof(old));
    }
    wave->scalar[step->dst] = old;
    return next_step(wave, step);
}

static void append_or_consume(struct translator *t, unsigned consumes)
{
    if (t->instruction->memory.gds)
        reject(t, "is not implemented for GDS");
    struct step *step = emit(t, count_lanes);
    step->src[0] = (uint32_t)t->instruction->memory.offset;
    step->option = (uint8_t)consumes;
    step->dst = temporary_pair(t);
    write_rows(t, vector_rows(t, t->instruction->dst, 1), in_scalar(step->dst), 1);
}

static const struct special_row rows[] = {
    {"v_readfirstlane_b32", one_lane, READS_FIRST},
    {"v_readlane_b32", one_lane, READS},
    {"v_writelane_b32", one_lane, WRITES},
    {"v_permlane16_b32", permute_in_rows, 0},
    {"v_permlanex16_b32", permute_in_rows, OTHER_ROW},
    {"v_permlane16_var_b32", permute_in_rows, PER_LANE},
    {"v_permlanex16_var_b32", permute_in_rows, OTHER_ROW | PER_LANE},
    {"v_permlane64_b32", swap_halves, 0},
    {"v_permlane16_swap_b32", swap_groups, 16},
    {"v_permlane32_swap_b32", swap_groups, 32},
    {"ds_swizzle_b32", swizzle, 0},
    {"ds_bpermute_b32", pull, 0},
    {"ds_bpermute_fi_b32", pull, FETCH_INACTIVE},
    {"ds_permute_b32", push, 0},
    {"ds_append", append_or_consume, false},
    {"ds_consume", append_or_consume, true},
};

bool translate_cross_lane(struct translator *t)
{
    return TRANSLATE_SPECIAL(t, rows);
}
