#include "kmd/shader/wave/lockstep.h"

bool lockstep_allows_store(struct wave *wave, uint64_t pc, bool in_lds)
{
    struct workgroup *workgroup = wave->workgroup;
    bool has_read = wave->scalar[has_read_index(in_lds)];
    wave->scalar[has_read_index(in_lds)] = false;
    if (!has_read || is_only_running_wave(workgroup))
        return true;
    workgroup->horizon = (uint32_t)min_u64((uint32_t)pc, workgroup->horizon);
    return false;
}

bool lockstep_allows(struct wave *wave, const struct ir_op *op)
{
    uint64_t lanes = active_lanes(wave, op);
    enum space space = op->access.space;
    if (!lanes || wave->scalar[SCALAR_IS_ALONE])
        return true;
    unsigned first = (unsigned)__builtin_ctzll(lanes),
             last = MAX_LANES - 1 - (unsigned)__builtin_clzll(lanes);
    if (space == SPACE_FLAT)
        space = space_of_flat_address(wave->launch, source_row(wave, op, ACCESS_UPPER)[first]);
    if (space == SPACE_SCRATCH || space == SPACE_BUFFER) /* which scratch can be too */
        return true;
    if (op->access.transfer < TRANSFER_STORE)
        return lockstep_allows_load(wave, op->pc, space == SPACE_LDS);
    const uint32_t *addresses = source_row(wave, op, ACCESS_ADDRESS);
    return (space != SPACE_LDS && addresses[first] != addresses[last]) ||
           lockstep_allows_store(wave, op->pc, space == SPACE_LDS);
}
