/* The steps that move data between lanes, or between a lane and the scalar file. */
#include <string.h>

#include "kmd/shader/ir/matrix_plan.h"
#include "kmd/shader/steps/functions.h"

struct step *run_lane_table(struct wave *wave, struct step *step)
{
    memcpy(result_row(wave, &step->op), step->op.table.bytes, step->op.table.size);
    return next_step(wave, step);
}

struct step *run_gather_lanes(struct wave *wave, struct step *step)
{
    const struct ir_op *op = &step->op;
    const uint32_t *in = source_row(wave, op, 0), *from = source_row(wave, op, 1);
    uint32_t *out = result_row(wave, op);
    uint64_t active = active_lanes(wave, op), found = 0;
    uint64_t readable = op->gather.fetches_inactive ? UINT64_MAX : active;
    for (uint32_t lane = wave->lanes, lanes = lane; lane--;) {
        uint32_t source = from[lane] % MAX_LANES;
        uint32_t exists = (from[lane] < lanes) & (uint32_t)(readable >> source);
        out[lane] = in[source & (lanes - 1)] & -exists;
        found = found * 2 + exists;
    }
    uint64_t written =
        active & op->gather.writable & (op->gather.zero_if_missing ? UINT64_MAX : found);
    write_flags(wave, op, written);
    return next_step(wave, step);
}

struct step *run_scatter_lanes(struct wave *wave, struct step *step)
{
    const struct ir_op *op = &step->op;
    uint32_t *out = memset(result_row(wave, op), 0, wave->lanes * sizeof(*out));
    FOR_EACH_LANE_IN (lane, active_lanes(wave, op)) {
        out[source_row(wave, op, 1)[lane]] = source_row(wave, op, 0)[lane];
    }
    return next_step(wave, step);
}

struct step *run_read_first_lane(struct wave *wave, struct step *step)
{
    const struct ir_op *op = &step->op;
    uint64_t active = active_lanes(wave, op);
    wave->scalar[op->dst.index] = source_row(wave, op, 0)[active ? __builtin_ctzll(active) : 0];
    return next_step(wave, step);
}

static unsigned chosen_lane(const struct wave *wave, const struct ir_op *op)
{
    return scalar_source_word(wave, op, 1) & (wave->lanes - 1);
}

struct step *run_read_lane(struct wave *wave, struct step *step)
{
    const struct ir_op *op = &step->op;
    wave->scalar[op->dst.index] = source_row(wave, op, 0)[chosen_lane(wave, op)];
    return next_step(wave, step);
}

struct step *run_write_lane(struct wave *wave, struct step *step)
{
    const struct ir_op *op = &step->op;
    result_row(wave, op)[chosen_lane(wave, op)] = scalar_source_word(wave, op, 0);
    return next_step(wave, step);
}

/*
 * Each group of lanes has loaded a matrix, row after row, that has as many columns as the group has
 * lanes. Each lane takes one column. If the result has half the registers, the lower half of the
 * wave has loaded, and the upper half takes the second half of each column.
 */
struct step *run_transpose(struct wave *wave, struct step *step)
{
    const struct ir_op *op = &step->op;
    size_t width = op->transposition.item_bits, group = op->transposition.group_lanes;
    size_t lanes = wave->lanes, loaded_bits = 32UL * op->src[0].words, bits = 32UL * op->dst.words;
    size_t loading_lanes = lanes * bits / loaded_bits;
    size_t piece = width & -width; /* of an item, which no word's end splits */
    const uint32_t *loaded = source_row(wave, op, 0);
    uint32_t *rows = result_row(wave, op);
    FOR_EACH_LANE_IN (lane, active_lanes(wave, op)) {
        size_t column = lane % group, first_lane = lane % loading_lanes - column;
        uint32_t words[4] = {0};
        for (size_t bit = 0; bit < bits; bit += piece) {
            size_t row = (lane / loading_lanes * bits + bit) / width;
            size_t from = (row * group + column) * width + bit % width;
            uint32_t word =
                loaded[from % loaded_bits / 32 * lanes + first_lane + from / loaded_bits];
            words[bit / 32] |= (word >> from % 32 & ((1U << piece) - 1)) << bit % 32;
        }
        for (size_t word = 0; word < op->dst.words; word++)
            rows[word * lanes + lane] = words[word];
    }
    return next_step(wave, step);
}

struct step *run_matrix_source(struct wave *wave, struct step *step)
{
    const struct ir_op *op = &step->op;
    const struct matrix_change *change = op->table.bytes;
    const uint32_t *from = source_row(wave, op, 0);
    uint32_t *to = result_row(wave, op);
    size_t lanes = wave->lanes;
    for (size_t row = 0; row < op->dst.words; row++, from += lanes, to += lanes) {
        uint64_t quads = change->quads;
        uint32_t clear = (uint32_t)(change->clear >> row % 2 * 32);
        uint32_t flip = (uint32_t)(change->flip >> row % 2 * 32);
        for (size_t lane = 0; lane < lanes; lane += QUAD_LANES, quads >>= 4) {
            uint32_t quad[QUAD_LANES];
            memcpy(quad, from + quads % 16 * QUAD_LANES, sizeof(quad));
            for (size_t i = 0; i < QUAD_LANES; i++)
                to[lane + i] = (quad[i] & ~clear) ^ flip;
        }
    }
    return next_step(wave, step);
}
