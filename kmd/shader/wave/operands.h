/* An IR operation's operands, in a wave. */
#pragma once

#include "kmd/shader/ir/ir.h"
#include "kmd/shader/isa/hints.h"
#include "kmd/shader/wave/wave.h"

ALWAYS_INLINE uint32_t *row_at(struct wave *wave, unsigned row)
{
    return &wave->vector[row * wave->lanes];
}

ALWAYS_INLINE uint32_t *source_row(struct wave *wave, const struct ir_op *op, unsigned n)
{
    return row_at(wave, op->src[n].index);
}

ALWAYS_INLINE uint32_t *result_row(struct wave *wave, const struct ir_op *op)
{
    return row_at(wave, op->dst.index);
}

/* Word by word: a wide load of words that were just stored apart would stall the CPU. */
ALWAYS_INLINE uint64_t scalar_pair(const struct wave *wave, unsigned index)
{
    const volatile uint32_t *words = &wave->scalar[index];
    return join_u64(words[0], words[1]);
}

ALWAYS_INLINE void set_scalar_pair(struct wave *wave, unsigned index, uint64_t value)
{
    wave->scalar[index] = (uint32_t)value;
    wave->scalar[index + 1] = (uint32_t)(value >> 32);
}

/*
 * A constant has the index of SCALAR_ZERO, and a register the constant zero, so no test is needed.
 */
ALWAYS_INLINE uint32_t scalar_source_word(const struct wave *wave, const struct ir_op *op,
                                          unsigned n)
{
    return wave->scalar[op->src[n].index] | (uint32_t)op->src[n].constant;
}

ALWAYS_INLINE uint64_t scalar_source_pair(const struct wave *wave, const struct ir_op *op,
                                          unsigned n)
{
    return scalar_pair(wave, op->src[n].index) | op->src[n].constant;
}

/* A bit for each lane that op works on. */
ALWAYS_INLINE uint64_t active_lanes(const struct wave *wave, const struct ir_op *op)
{
    return wave->lanes == MAX_LANES ? scalar_pair(wave, op->mask.index)
                                    : wave->scalar[op->mask.index];
}

/* By EXEC, or else lane 0. */
static inline unsigned first_active_lane(const struct wave *wave)
{
    uint64_t active = scalar_pair(wave, CODE_EXEC) & low_mask(wave->lanes);
    return active ? (unsigned)__builtin_ctzll(active) : 0;
}

ALWAYS_INLINE bool has_all_lanes(const struct wave *wave, const struct ir_op *op)
{
    const uint32_t *mask = &wave->scalar[op->mask.index];
    return (mask[0] & mask[wave->lanes / MAX_LANES]) == UINT32_MAX;
}

ALWAYS_INLINE void write_flags(struct wave *wave, const struct ir_op *op, uint64_t flags)
{
    for (unsigned word = 0; word < op->flags_out.words; word++, flags >>= 32)
        wave->scalar[op->flags_out.index + word] = (uint32_t)flags;
}

/* A flat address is in LDS or scratch if its upper half is that aperture's. */
static inline enum space space_of_flat_address(const struct shader_launch *launch, uint32_t upper)
{
    if (launch->shared_aperture && upper == launch->shared_aperture >> 32)
        return SPACE_LDS;
    if (launch->private_aperture && upper == launch->private_aperture >> 32)
        return SPACE_SCRATCH;
    return SPACE_GLOBAL;
}
