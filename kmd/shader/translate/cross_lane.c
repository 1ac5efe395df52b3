/* Data that moves between lanes, or between a lane and the scalar file. */
#include "kmd/shader/translate/cross_lane.h"

#include "kmd/shader/ir/atomics.h"
#include "kmd/shader/ir/operations/words.h"
#include "kmd/shader/translate/families.h"

#define NO_LANE MAX_LANES

enum {
    FETCH_INACTIVE = 1,
    ZERO_IF_MISSING = 2
};

/* A row that holds pattern(control, lane). */
static struct operand pattern_row(struct translator *t, unsigned (*pattern)(uint32_t, unsigned),
                                  uint32_t control)
{
    uint32_t table[MAX_LANES];
    for (unsigned lane = 0; lane < t->lanes; lane++)
        table[lane] = pattern(control, lane);
    struct operand row = in_row(temporary_rows(t, 1));
    emit_with_table(t, IR_LANE_TABLE, table, t->lanes * sizeof(*table))->dst = row;
    return row;
}

static struct operand gather(struct translator *t, uint32_t rows, unsigned words,
                             struct operand from, unsigned options, uint64_t writable)
{
    uint32_t result = temporary_rows(t, words);
    t->write_mask = temporary_pair(t);
    for (unsigned word = 0; word < words; word++) {
        struct ir_op *op = emit(t, IR_GATHER_LANES);
        op->mask = in_mask(t, CODE_EXEC);
        op->dst = in_row(result + word);
        op->flags_out = in_mask(t, t->write_mask);
        op->src[0] = in_row(rows + word);
        op->src[1] = resized(from, 1);
        op->gather.writable = writable;
        op->gather.fetches_inactive = options & FETCH_INACTIVE;
        op->gather.zero_if_missing = options & ZERO_IF_MISSING;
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

/* RDNA moves nothing between rows. Its assembler refuses GFX9's controls, but other tools do not.
 */
static uint32_t dpp16_control(struct translator *t)
{
    uint32_t control = t->instruction->dpp.control;
    bool keeps_to_rows = t->isa->generation >= 10;
    if (dpp16_pattern(control, 0) == UNKNOWN_CONTROL ||
        (keeps_to_rows && control >= WAVE_SHL && control <= WAVE_ROR))
        reject(t, "has a DPP control that does not exist");
    /* tinygrad's hardware tests find the row's first lane. */
    return keeps_to_rows && (control == ROW_BCAST15 || control == ROW_BCAST31) ? ROW_SHARE
                                                                               : control;
}

struct operand apply_dpp(struct translator *t, struct operand source, unsigned words)
{
    const struct dpp_fields *dpp = &t->instruction->dpp;
    bool is_dpp8 = t->instruction->extension == EXTENSION_DPP8;
    uint64_t writable = 0;
    for (unsigned lane = 0; lane < MAX_LANES; lane++)
        writable |= (uint64_t)(dpp->row_mask >> lane / 16 & dpp->bank_mask >> lane / 4 % 4 & 1)
                    << lane;
    struct operand from = is_dpp8 ? pattern_row(t, dpp8_pattern, dpp->control)
                                  : pattern_row(t, dpp16_pattern, dpp16_control(t));
    return gather(t, as_rows(t, source, words), words, from,
                  (dpp->fetch_inactive ? FETCH_INACTIVE : 0) |
                      (dpp->bound_control ? ZERO_IF_MISSING : 0),
                  writable);
}

struct operand broadcast_in_quads(struct translator *t, struct operand source, unsigned member)
{
    uint32_t rows = as_rows(t, source, 1);
    return gather(t, rows, 1, pattern_row(t, quad_pattern, member * 0x55), FETCH_INACTIVE,
                  UINT64_MAX);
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
        address = compute2(t, LANE_add, address, constant((uint32_t)fields->offset));
    return compute(t, LANE_bfi, constant(in_halves ? 31 : 63),
                   compute2(t, LANE_shr, address, constant(2)), in_row(ROW_LANE_IDS));
}

static void pull(struct translator *t, unsigned options)
{
    gather_to(t, t->instruction->dst, t->instruction->memory.data[0], addressed_lanes(t),
              options | ZERO_IF_MISSING);
}

static void push(struct translator *t, unsigned unused)
{
    (void)unused;
    struct operand to = addressed_lanes(t);
    struct ir_op *op = emit(t, IR_SCATTER_LANES);
    op->mask = in_mask(t, CODE_EXEC);
    op->src[0] = in_row(vector_rows(t, t->instruction->memory.data[0], 1));
    op->src[1] = to;
    op->dst = in_row(temporary_rows(t, 1));
    write_rows(t, vector_rows(t, t->instruction->dst, 1), op->dst, 1);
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
        if (is_row(select) || is_row(high)) {
            reject(t, "takes its selects from a vector register");
            return;
        }
        emit_scalar_move(t, pair, select, 1);
        emit_scalar_move(t, pair + 1, high, 1);
        select = compute2(t, LANE_shr64, in_scalar(pair), compute2(t, LANE_shl, lane, constant(2)));
    }
    struct operand row = compute2(t, LANE_xor, lane, constant(kind & OTHER_ROW));
    gather_to(t, instruction->dst, instruction->src[0],
              compute(t, LANE_bfi, constant(15), select, row), instruction->op_sel & 3);
}

static struct operand partner_lanes(struct translator *t, unsigned distance)
{
    return compute2(t, LANE_xor, in_row(ROW_LANE_IDS), constant(distance));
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

static void one_lane(struct translator *t, unsigned kind)
{
    const struct instruction *instruction = t->instruction;
    struct operand value = source_operand(t, instruction->src[0], KIND_32);
    struct operand lane =
        kind == IR_READ_FIRST_LANE ? constant(0) : source_operand(t, instruction->src[1], KIND_32);
    if (is_row(lane) || (kind == IR_WRITE_LANE && is_row(value)))
        reject(t, "takes a scalar from a vector register");
    value = kind == IR_WRITE_LANE ? value : in_row(as_rows(t, value, 1));

    struct ir_op *op = emit(t, kind);
    op->mask = in_mask(t, kind == IR_READ_FIRST_LANE ? CODE_EXEC : SCALAR_ONES);
    op->src[0] = value;
    op->src[1] = lane;
    if (kind == IR_WRITE_LANE)
        op->dst = op->src[2] = in_row(vector_rows(t, instruction->dst, 1));
    else
        op->dst = in_scalar(scalar_destination(t, scalar_in_vector_field(t), 1));
}

/* One lane moves a counter in LDS by the number of active lanes, and all get its old value. */
static void append_or_consume(struct translator *t, unsigned atomic)
{
    const struct memory_fields *fields = &t->instruction->memory;
    if (fields->gds)
        reject(t, "is not implemented for GDS");
    struct operand address = compute2(t, LANE_and, in_scalar(CODE_M0), constant(0xffff));
    address = compute2(t, LANE_add, address, constant((uint32_t)fields->offset));
    address = compute2(t, LANE_and, address, constant(~3U));
    struct operand count =
        compute_scalar(t, t->lanes == MAX_LANES ? SCALAR_OP_ones64 : SCALAR_OP_ones32,
                       in_scalar(CODE_EXEC), constant(0));
    struct operand counts = in_row(as_rows(t, count, 1));
    uint8_t first_lane = temporary_pair(t);
    emit_scalar_move(t, first_lane, constant(1), 2);

    struct ir_op *update = emit(t, IR_ACCESS);
    update->access = (struct access){.space = SPACE_LDS,
                                     .transfer = TRANSFER_ATOMIC,
                                     .size = 4,
                                     .atomic = (uint8_t)atomic,
                                     .scope = SCOPE_WORKGROUP};
    update->mask = in_mask(t, first_lane);
    update->src[ACCESS_ADDRESS] = address;
    update->src[ACCESS_UPPER] = in_row(ROW_ZERO);
    update->src[ACCESS_DATA] = counts;
    update->dst = in_row(temporary_rows(t, 1));

    struct ir_op *old = emit(t, IR_READ_LANE);
    old->src[0] = update->dst;
    old->src[1] = constant(0);
    old->dst = in_scalar(temporary_pair(t));
    write_rows(t, vector_rows(t, t->instruction->dst, 1), old->dst, 1);
}

static const struct special_row rows[] = {
    {"v_readfirstlane_b32", one_lane, IR_READ_FIRST_LANE},
    {"v_readlane_b32", one_lane, IR_READ_LANE},
    {"v_writelane_b32", one_lane, IR_WRITE_LANE},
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
    {"ds_append", append_or_consume, ATOMIC_ADD},
    {"ds_consume", append_or_consume, ATOMIC_SUB},
};

bool translate_cross_lane(struct translator *t)
{
    return TRANSLATE_SPECIAL(t, rows);
}
