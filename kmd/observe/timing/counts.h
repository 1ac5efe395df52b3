/* What waves have done. docs/guides/counters.md defines those that users see. */
#pragma once

#include <stdint.h>

enum count {
    /* Instructions of a wave, by kind. */
    COUNT_VECTOR_ALU,
    COUNT_MATRIX,
    COUNT_SCALAR_ALU,
    COUNT_SCALAR_MEMORY,
    COUNT_VECTOR_MEMORY,
    COUNT_LDS,
    COUNT_BRANCH,
    COUNT_OTHER,
    INSTRUCTION_KINDS,

    COUNT_WAVES = INSTRUCTION_KINDS,
    COUNT_BARRIERS,
    COUNT_ACTIVE_LANES, /* in vector, matrix, vector memory and LDS instructions */
    COUNT_ALL_LANES,

    /* Bytes that lanes ask for: a pair for each enum region. */
    COUNT_GLOBAL_READ,
    COUNT_GLOBAL_WRITTEN,
    COUNT_LDS_READ,
    COUNT_LDS_WRITTEN,
    COUNT_SCRATCH_READ,
    COUNT_SCRATCH_WRITTEN,
    COUNT_SCALAR_READ,

    COUNT_GLOBAL_ATOMICS, /* these two count lanes */
    COUNT_LDS_ATOMICS,
    COUNT_GLOBAL_LINES,
    COUNT_IDEAL_GLOBAL_LINES,
    COUNT_LDS_BANK_CYCLES,
    COUNT_LDS_CONFLICT_CYCLES,

    /* How long each pipeline is busy. */
    COUNT_VECTOR_CYCLES,
    COUNT_MATRIX_CYCLES,
    COUNT_LDS_CYCLES,
    COUNT_L1_CYCLES,
    COUNT_ATOMIC_CYCLES, /* of the L2 cache's channels */

    /* Only waves that keep time count these. */
    COUNT_WAVE_CYCLES, /* for which each holds its slot */
    COUNT_L2_BYTES,
    COUNT_FIRST_TOUCHED_BYTES, /* of global memory, that are new to the workgroup */
    COUNT_KINDS
};

struct counts {
    uint64_t of[COUNT_KINDS];
};

static inline void add_counts(struct counts *sum, const struct counts *more)
{
    for (unsigned i = 0; i < COUNT_KINDS; i++)
        sum->of[i] += more->of[i];
}

static inline uint64_t count_instructions(const struct counts *counts)
{
    uint64_t sum = 0;
    for (unsigned i = 0; i < INSTRUCTION_KINDS; i++)
        sum += counts->of[i];
    return sum;
}

/* A sampled grid can be larger than any that could run, so this stops at 2^60. */
static inline uint64_t nearest_count(double estimate)
{
    return estimate < 0x1p60 ? (uint64_t)(estimate > 0 ? estimate + 0.5 : 0) : (uint64_t)1 << 60;
}
