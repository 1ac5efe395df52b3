#include "kmd/shader/translate/start.h"

enum {
    ID_BITS = 10
};

void describe_start(const struct isa *isa, unsigned lanes, uint32_t rsrc2, const uint32_t size[3],
                    unsigned index, struct wave_start *start, uint32_t first_ids[3])
{
    unsigned dimensions = (unsigned)min_u64(bits(rsrc2, 12, 11) + 1, 3), item = index * lanes;
    bool packed = isa->traits & TRAIT_PACKED_IDS;
    uint32_t mask = (1U << ID_BITS * (packed ? dimensions : 1)) - 1;
    uint32_t x = item % size[0], y = item / size[0] % size[1], z = item / size[0] / size[1];
    *start = (struct wave_start){.rsrc2 = rsrc2, .id_rows = packed ? 1 : dimensions};
    for (unsigned lane = 0; lane < lanes; lane++) {
        uint32_t ids[3] = {(x | y << ID_BITS | z << 2 * ID_BITS) & mask, y, z};
        for (unsigned n = 0; n < 3; n++) {
            first_ids[n] = lane ? first_ids[n] : ids[n];
            start->id_offsets[n][lane] = n < start->id_rows ? ids[n] - first_ids[n] : 0;
        }
        x = x + 1 < size[0] ? x + 1 : 0;
        y = x ? y : y + 1 < size[1] ? y + 1 : 0;
        z += !x && !y;
    }
}

static struct operand workgroup_id(unsigned dimension)
{
    return in_scalar(LAUNCH_WORKGROUP_ID + dimension);
}

static struct operand wave_index_at(struct translator *t, unsigned shift)
{
    return compute_scalar(t, SCALAR_OP_shl32, in_scalar(LAUNCH_WAVE_INDEX), constant(shift));
}

/* GFX12 has the workgroup's ids only in the trap handler's registers. */
static void set_ids_of_gfx12(struct translator *t, uint32_t rsrc2)
{
    bool has_y = rsrc2 & RSRC2_WORKGROUP_ID_X << 1, has_z = rsrc2 & RSRC2_WORKGROUP_ID_X << 2;
    emit_scalar(t, SCALAR_OP_pack_ll, CODE_TTMP + 7, workgroup_id(1),
                has_z ? workgroup_id(2) : constant(0));
    emit_scalar(t, SCALAR_OP_or32, CODE_TTMP + 8, wave_index_at(t, 25),
                constant((uint32_t)(has_y || has_z) << 30));
    emit_scalar_move(t, CODE_TTMP + 9, workgroup_id(0), 1);
}

/* Returns the SGPR after them. */
static unsigned set_workgroup_ids(struct translator *t, uint32_t rsrc2, unsigned next)
{
    if (t->isa->generation >= 12) {
        set_ids_of_gfx12(t, rsrc2);
        return next;
    }
    for (unsigned i = 0; i < 3; i++)
        if (rsrc2 & RSRC2_WORKGROUP_ID_X << i)
            emit_scalar_move(t, next++, workgroup_id(i), 1);
    emit_scalar_move(t, CODE_TTMP + 8, workgroup_id(0), 2);
    emit_scalar_move(t, CODE_TTMP + 10, workgroup_id(2), 1);
    emit_scalar_move(t, CODE_TTMP + 11, in_scalar(LAUNCH_WAVE_INDEX), 1);
    return next;
}

/* Whether the wave is the first, its index from GFX10 on, and the number of waves. */
static void set_workgroup_info(struct translator *t, unsigned dst)
{
    struct operand is_first =
        compare_scalars(t, SCALAR_OP_eq_u32, in_scalar(LAUNCH_WAVE_INDEX), constant(0));
    emit_scalar(t, SCALAR_OP_shl32, dst, is_first, constant(31));
    emit_scalar(t, SCALAR_OP_or32, dst, in_scalar(dst), in_scalar(LAUNCH_WAVE_COUNT));
    if (t->isa->generation >= 10)
        emit_scalar(t, SCALAR_OP_or32, dst, in_scalar(dst), wave_index_at(t, 20));
}

static void set_scratch(struct translator *t, uint32_t rsrc2, unsigned next)
{
    unsigned base = t->isa->generation == 9 ? CODE_FLAT_SCRATCH : SCALAR_SCRATCH_BASE;
    bool is_architected = t->isa->traits & TRAIT_ARCHITECTED_SCRATCH;
    if (rsrc2 & RSRC2_SCRATCH && is_architected)
        emit_scalar(t, SCALAR_OP_add_u64, base, in_scalar(LAUNCH_SCRATCH_BASE),
                    in_scalar(LAUNCH_SCRATCH_OFFSET));
    else
        emit_scalar_move(t, base, constant(0), 2);
    if (rsrc2 & RSRC2_SCRATCH && !is_architected)
        emit_scalar_move(t, next, in_scalar(LAUNCH_SCRATCH_OFFSET), 1);
}

static void set_work_item_ids(struct translator *t, const struct wave_start *start)
{
    t->write_mask = SCALAR_ONES;
    for (unsigned n = 0; n < start->id_rows; n++) {
        struct operand offsets = in_row(temporary_rows(t, 1));
        emit_with_table(t, IR_LANE_TABLE, start->id_offsets[n], t->lanes * sizeof(uint32_t))->dst =
            offsets;
        write_rows(t, ROW_VGPR + n, compute2(t, LANE_add, offsets, in_scalar(LAUNCH_FIRST_IDS + n)),
                   1);
    }
}

void translate_start(struct translator *t, const struct wave_start *start)
{
    unsigned next = bits(start->rsrc2, 5, 1);
    for (unsigned n = 0; n < next; n += 2)
        emit_scalar_move(t, n, in_scalar(LAUNCH_USER_DATA + n), n + 1 < next ? 2 : 1);
    next = set_workgroup_ids(t, start->rsrc2, next);
    if (start->rsrc2 & RSRC2_WORKGROUP_INFO)
        set_workgroup_info(t, next++);
    set_scratch(t, start->rsrc2, next);
    emit_scalar_move(t, SCALAR_SCC, constant(0), 1);
    emit_scalar_move(t, SCALAR_MODE, constant(t->mode), 1);
    emit_scalar_move(t, CODE_EXEC, in_scalar(LAUNCH_EXEC), 2);
    set_work_item_ids(t, start);
}
