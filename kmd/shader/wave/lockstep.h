/*
 * On a card a workgroup's waves move together, and programs rely on it: in rocSOLVER's POTF2 every
 * wave reads an LDS word that thread 0 then overwrites, with no barrier between. Here waves take
 * turns, so two rules keep their LDS accesses in the order of the program:
 *
 * - A wave that has read LDS in this turn gives the others a turn before it stores there.
 * - The lowest address at which a wave so waits is the horizon. One that would load from LDS beyond
 *   it first lets that store happen.
 */
#pragma once

#include "kmd/shader/ir/ir.h"
#include "kmd/shader/wave/workgroup.h"

#define NO_HORIZON UINT32_MAX

/* A wave that has waited at the horizon once goes on, so that none can starve. */
static inline void lockstep_begin_turn(struct wave *wave)
{
    wave->scalar[SCALAR_HAS_READ_LDS] = false;
    wave->scalar[SCALAR_HORIZON] = wave->is_past_horizon ? NO_HORIZON : wave->workgroup->horizon;
    wave->is_past_horizon = false;
}

/* For a load from LDS or a store to it. False if the wave must first give up its turn. */
static inline bool lockstep_allows(struct wave *wave, const struct ir_op *op)
{
    struct workgroup *workgroup = wave->workgroup;
    uint32_t position = (uint32_t)op->pc;
    if (op->access.transfer != TRANSFER_STORE) {
        wave->scalar[SCALAR_HAS_READ_LDS] = true;
        wave->is_past_horizon = position > wave->scalar[SCALAR_HORIZON];
        return !wave->is_past_horizon;
    }
    bool is_alone = workgroup->live_waves - workgroup->waves_at_barrier <= 1;
    bool has_read = wave->scalar[SCALAR_HAS_READ_LDS];
    wave->scalar[SCALAR_HAS_READ_LDS] = false;
    if (!has_read || is_alone)
        return true;
    workgroup->horizon = position < workgroup->horizon ? position : workgroup->horizon;
    return false;
}
