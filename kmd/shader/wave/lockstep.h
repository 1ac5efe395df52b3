/*
 * On a card a workgroup's waves move together, and programs rely on it: in rocSOLVER's POTF2 every
 * wave reads an LDS word that thread 0 then overwrites, with no barrier between. Here waves take
 * turns, so two rules keep their accesses in the order of the program:
 *
 * - A wave that has loaded in this turn gives the others a turn before it stores to the same
 *   space. In global memory that holds only for a store to one address, or nearly every wave would
 *   take two turns.
 * - The lowest address at which a wave so waits is the horizon. One that would load beyond it
 *   first lets that store happen.
 */
#pragma once

#include "kmd/shader/wave/operands.h"
#include "kmd/shader/wave/workgroup.h"

#define NO_HORIZON UINT32_MAX

static inline bool is_only_running_wave(const struct workgroup *workgroup)
{
    return workgroup->live_waves - workgroup->waves_at_barrier <= 1;
}

/* A wave that has waited at the horizon once goes on, so that none can starve. */
static inline void lockstep_begin_turn(struct wave *wave)
{
    wave->scalar[SCALAR_HAS_READ_MEMORY] = wave->scalar[SCALAR_HAS_READ_LDS] = false;
    wave->scalar[SCALAR_HORIZON] = wave->is_past_horizon ? NO_HORIZON : wave->workgroup->horizon;
    wave->scalar[SCALAR_IS_ALONE] = is_only_running_wave(wave->workgroup);
    wave->is_past_horizon = false;
}

static inline unsigned has_read_index(bool in_lds)
{
    return in_lds ? SCALAR_HAS_READ_LDS : SCALAR_HAS_READ_MEMORY;
}

/* These three give false if the wave must first give up its turn. */
static inline bool lockstep_allows_load(struct wave *wave, uint64_t pc, bool in_lds)
{
    wave->scalar[has_read_index(in_lds)] = true;
    wave->is_past_horizon = (uint32_t)pc > wave->scalar[SCALAR_HORIZON];
    return !wave->is_past_horizon;
}

bool lockstep_allows_store(struct wave *wave, uint64_t pc, bool in_lds);

/* For an IR_ACCESS. An atomic counts as a store. */
bool lockstep_allows(struct wave *wave, const struct ir_op *op);

/* For any operation. A hook asks first, so that the step itself never pauses the wave. */
static inline bool lockstep_allows_op(struct wave *wave, const struct ir_op *op)
{
    if (op->kind == IR_SCALAR_ACCESS && op->access.transfer < TRANSFER_STORE)
        return lockstep_allows_load(wave, op->pc, false);
    return op->kind != IR_ACCESS || lockstep_allows(wave, op);
}
