#include "kmd/observe/check/deferred_reads.h"

#include <string.h>

#include "kmd/observe/check/state.h"

static uint64_t lds_parts(const struct checked_wave *checked, uint64_t start, uint64_t end)
{
    return parts_between(checked->group->lds_shadow.part_shift, start, end);
}

static void enter_reads(const struct checked_wave *checked)
{
    static const uint32_t zeros[MAX_LANES + 1];
    struct deferred_reads *reads = &checked->group->deferred_reads;
    struct pieces pieces;
    for (const struct deferred_read *read = reads->items; read < reads->items + reads->count;
         read++) {
        struct lane_addresses addresses = {read->addresses, zeros, checked->wave->lanes,
                                           read->lanes};
        find_lds_pieces(&checked->dispatch->tools, &addresses, read->offset, read->size, &pieces);
        record_lds_read(checked->group->waves[read->wave], read->pc, read->clock, &pieces);
    }
    reads->count = 0;
    reads->read_parts = 0;
}

bool defer_lds_read(struct checked_wave *checked, const struct ir_op *op, uint64_t start,
                    uint64_t end)
{
    struct deferred_reads *reads = &checked->group->deferred_reads;
    races_catch_up(checked);
    uint64_t parts = lds_parts(checked, start, end);
    if (parts & reads->written_parts || checked->stack.depth || reads->count == MAX_DEFERRED_READS)
        return false;
    reads->read_parts |= parts;
    struct deferred_read *read = &reads->items[reads->count++];
    const uint32_t *addresses = source_row(checked->wave, op, ACCESS_ADDRESS);
    for (unsigned half = 0; half < checked->wave->lanes; half += HALF_LANES)
        memcpy(read->addresses + half, addresses + half, HALF_LANES * sizeof *addresses);
    read->pc = op->pc;
    read->lanes = active_lanes(checked->wave, op);
    read->offset = (uint32_t)op->access.offset;
    read->clock = clock_of_access(&checked->clock);
    read->size = op->access.size;
    read->wave = (uint8_t)checked->index;
    return true;
}

void note_lds_write(struct checked_wave *checked)
{
    struct deferred_reads *reads = &checked->group->deferred_reads;
    uint64_t limit = checked->wave->launch->lds_size;
    FOR_EACH_PIECE (piece, &checked->group->pieces)
        if (piece->region == REGION_LDS && piece->address < limit)
            reads->written_parts |=
                lds_parts(checked, piece->address, min_u64(piece->address + piece->size, limit));
    if (reads->written_parts & reads->read_parts)
        enter_reads(checked);
}

void forget_lds_accesses(struct checked_workgroup *group)
{
    history_forget(&group->lds_history.base);
    group->deferred_reads.count = 0;
    group->deferred_reads.read_parts = group->deferred_reads.written_parts = 0;
}
