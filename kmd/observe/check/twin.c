#include "kmd/observe/check/twin.h"

#include <string.h>

#include "kmd/observe/check/state.h"
#include "kmd/shader/steps/observer.h"

/* NULL if memory is short, and then all counts as defined. */
static struct wave *twin_of(struct checked_wave *checked)
{
    struct twin *twin = &checked->init.twin;
    if (!twin->wave && !(twin->wave = wave_create()))
        return NULL;
    wave_set_lanes(twin->wave, checked->wave->lanes);
    twin->wave->device = checked->wave->device;
    return twin->wave;
}

static size_t register_size(const struct checked_wave *checked, unsigned number)
{
    return register_lanes(checked->wave, number) * sizeof(uint32_t);
}

uint32_t difference_at(const struct checked_wave *checked, unsigned number, unsigned lane)
{
    if (!set_has(&checked->undefined, number))
        return 0;
    lane = number < FIRST_ROW_REGISTER ? 0 : lane;
    return register_words(checked->wave, number)[lane] ^
           register_words(checked->init.twin.wave, number)[lane];
}

static void copy_if_defined(struct checked_wave *checked, struct registers range)
{
    FOR_EACH_REGISTER (number, range) {
        if (!set_has(&checked->undefined, number))
            memcpy(register_words(checked->init.twin.wave, number),
                   register_words(checked->wave, number), register_size(checked, number));
    }
}

/* Returns whether the register is undefined now. */
static bool compare(struct checked_wave *checked, unsigned number)
{
    bool differs =
        memcmp(register_words(checked->init.twin.wave, number),
               register_words(checked->wave, number), register_size(checked, number)) != 0;
    set_put(&checked->undefined, number, differs);
    return differs;
}

void set_differences(struct checked_wave *checked, unsigned number, uint64_t lanes,
                     const uint32_t *differences, size_t stride, struct origin origin)
{
    struct wave *twin =
        differences || set_has(&checked->undefined, number) ? twin_of(checked) : NULL;
    if (!twin)
        return;
    copy_if_defined(checked, (struct registers){number, 1});
    const uint32_t *real = register_words(checked->wave, number);
    uint32_t *other = register_words(twin, number), any = 0;
    FOR_EACH_LANE_IN (lane, lanes) {
        uint32_t difference = differences ? differences[lane * stride] : 0;
        other[lane] = real[lane] ^ difference;
        any |= difference;
    }
    if (compare(checked, number) && any)
        checked->init.twin.origins[number] = origin;
}

/* Whether it can be part of a copy: of a structure, say, that is taken apart and put together. */
static bool only_moves(const struct ir_op *op)
{
    static const uint16_t lane_moves[] = {
        LANE_mov,    LANE_mov64,  LANE_select,       LANE_and,      LANE_or,        LANE_and64,
        LANE_and_or, LANE_or3,    LANE_bfi,          LANE_shl,      LANE_shr,       LANE_shl16,
        LANE_shl64,  LANE_shr64,  LANE_shl_or,       LANE_alignbit, LANE_alignbyte, LANE_bfe_u32,
        LANE_insert, LANE_pack16, LANE_permute_bytes};
    static const uint16_t scalar_moves[] = {
        SCALAR_OP_mov32,   SCALAR_OP_mov64,   SCALAR_OP_select32, SCALAR_OP_select64,
        SCALAR_OP_and32,   SCALAR_OP_and64,   SCALAR_OP_or32,     SCALAR_OP_or64,
        SCALAR_OP_shl32,   SCALAR_OP_shr32,   SCALAR_OP_shl64,    SCALAR_OP_shr64,
        SCALAR_OP_bfe_u32, SCALAR_OP_pack_ll, SCALAR_OP_pack_lh,  SCALAR_OP_pack_hl,
        SCALAR_OP_pack_hh};
    if (op->kind != IR_LANES && op->kind != IR_SCALAR)
        return op->kind <= IR_WRITE_INDEXED;
    bool is_scalar = op->kind == IR_SCALAR;
    const uint16_t *moves = is_scalar ? scalar_moves : lane_moves;
    for (size_t i = 0; i < (is_scalar ? ARRAY_SIZE(scalar_moves) : ARRAY_SIZE(lane_moves)); i++)
        if (moves[i] == (is_scalar ? op->scalar : op->lanes.operation))
            return true;
    return false;
}

/* Of the sources that differ in a lane that op works on, one that is computed if there is any. */
static struct origin inherited_origin(const struct checked_wave *checked, const struct ir_op *op,
                                      const struct register_uses *uses)
{
    uint64_t lanes =
        reads_inactive_lanes(op) ? low_mask(checked->wave->lanes) : lanes_of(checked->wave, op);
    struct origin origin = {0};
    for (unsigned n = 0; n < ARRAY_SIZE(uses->reads); n++) {
        FOR_EACH_REGISTER (number, uses->reads[n]) {
            if (!set_has(&checked->undefined, number) || origin.is_computed)
                continue;
            FOR_EACH_LANE_IN (lane, lanes) {
                if (difference_at(checked, number, (unsigned)lane)) {
                    origin = checked->init.twin.origins[number];
                    break;
                }
            }
        }
    }
    origin.is_computed |= !only_moves(op);
    return origin;
}

static bool differs_in_every_byte(uint32_t difference)
{
    return difference & 0xff && difference & 0xff00 && difference & 0xff0000 &&
           difference & 0xff000000;
}

/* Two values may well fall on one side of a comparison. If one is wholly undefined, that is luck.
 */
static uint64_t undecided_lanes(const struct checked_wave *checked, const struct ir_op *op,
                                const struct register_uses *uses)
{
    bool has_result = uses->writes[0].count && uses->writes[0].first != SCALAR_SINK;
    if (has_result || !uses->writes[1].count)
        return 0;
    uint64_t undecided = 0;
    for (unsigned n = 0; n < 2; n++) {
        unsigned top = uses->reads[n].first + uses->reads[n].count - 1;
        if (uses->reads[n].count && set_has(&checked->undefined, top))
            FOR_EACH_LANE_IN (lane, lanes_of(checked->wave, op))
                undecided |=
                    (uint64_t)differs_in_every_byte(difference_at(checked, top, (unsigned)lane))
                    << lane;
    }
    return undecided;
}

void run_with_twin(struct checked_wave *checked, const struct step *step,
                   const struct register_uses *uses)
{
    const struct ir_op *op = &step->op;
    struct twin *twin = &checked->init.twin;
    struct origin origin = inherited_origin(checked, op, uses);
    uint64_t undecided = undecided_lanes(checked, op, uses);
    bool reads_rows = is_row(op->src[0]) || is_row(op->src[1]);
    for (unsigned n = 0; n < ARRAY_SIZE(uses->reads); n++)
        copy_if_defined(checked, uses->reads[n]);
    copy_if_defined(checked, uses->writes[0]);
    /* Both must choose one register, or the twin would use one that it does not keep. */
    if (op->kind == IR_READ_INDEXED || op->kind == IR_WRITE_INDEXED)
        set_scalar_pair(twin->wave, op->src[1].index, scalar_pair(checked->wave, op->src[1].index));

    run_alone(checked->wave, step);
    run_alone(twin->wave, step);

    FOR_EACH_REGISTER (number, uses->writes[1]) {
        uint32_t flipped = (uint32_t)undecided, *flags = &twin->wave->scalar[number];
        *flags = (*flags & ~flipped) | (~checked->wave->scalar[number] & flipped);
        undecided >>= 32;
        if (!compare(checked, number))
            continue;
        twin->origins[number] = origin;
        twin->origins[number].is_computed = true;
        if (reads_rows || op->dst.index == SCALAR_SINK)
            twin->decision_pc = op->pc;
    }
    FOR_EACH_REGISTER (number, uses->writes[0]) {
        if (compare(checked, number) && origin.pc)
            twin->origins[number] = origin;
    }
}
