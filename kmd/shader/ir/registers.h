/* The registers that the IR can name: a wave's own, and those that translation adds. */
#pragma once

#include "kmd/shader/isa/decode.h"
#include "kmd/shader/shader.h"

enum {
    HALF_LANES = 32,
    MAX_LANES = 64,
    VECTOR_REGISTERS = CODE_END - CODE_VGPR, /* VGPRs, then AGPRs */
    TEMPORARY_ROWS = 48,
};

/* The vector file. A row is a word for each lane. */
enum {
    ROW_ZERO,     /* read-only */
    ROW_LANE_IDS, /* read-only */
    ROW_SINK,     /* two rows that take results which nothing reads */
    ROW_TEMPORARY = ROW_SINK + 2,
    ROW_VGPR = ROW_TEMPORARY + TEMPORARY_ROWS,
    ROW_COUNT = ROW_VGPR + VECTOR_REGISTERS,
};

/* The scalar file: the SGPRs under their operand codes, then these. Pairs start at even numbers. */
enum {
    SCALAR_SCC = 128,          /* zero or one; the word after it is zero */
    SCALAR_SCRATCH_BASE = 130, /* a pair; GFX9 has it in CODE_FLAT_SCRATCH instead */
    SCALAR_MODE = 132,
    /* These four keep a workgroup's waves together: see wave/lockstep.h. */
    SCALAR_HAS_READ_MEMORY = 134,
    SCALAR_HAS_READ_LDS,
    SCALAR_HORIZON,
    SCALAR_IS_ALONE,

    SCALAR_ONES,                   /* a read-only pair: the mask of all lanes */
    SCALAR_ZERO = SCALAR_ONES + 2, /* four read-only words */
    SCALAR_SINK = SCALAR_ZERO + 4, /* sixteen words that take writes to NULL */
    SCALAR_TEMPORARY = SCALAR_SINK + 16,

    /* What a wave is launched with. Operations only read these. */
    LAUNCH_USER_DATA = SCALAR_TEMPORARY + 38,
    LAUNCH_SHARED_APERTURE = LAUNCH_USER_DATA + SHADER_MAX_USER_DATA, /* these four are pairs */
    LAUNCH_PRIVATE_APERTURE = LAUNCH_SHARED_APERTURE + 2,
    LAUNCH_SCRATCH_BASE = LAUNCH_PRIVATE_APERTURE + 2, /* of the queue */
    LAUNCH_EXEC = LAUNCH_SCRATCH_BASE + 2,
    LAUNCH_FIRST_IDS = LAUNCH_EXEC + 2, /* what lane 0 gets in v0, v1 and v2 */
    LAUNCH_WAVE_INDEX = LAUNCH_FIRST_IDS + 3,
    LAUNCH_WORKGROUP_ID, /* x, y and z */
    LAUNCH_WAVE_COUNT = LAUNCH_WORKGROUP_ID + 3,
    LAUNCH_SCRATCH_OFFSET, /* a pair */
    SCALAR_COUNT = 256,
};
_Static_assert(LAUNCH_SCRATCH_OFFSET + 2 <= SCALAR_COUNT, "the scalar file is too small");

#define FOR_EACH_LANE_IN(lane, mask)                                                               \
    for (uint64_t lane##_rest = (mask), lane = 0;                                                  \
         lane##_rest && (lane = (uint64_t)__builtin_ctzll(lane##_rest), true);                     \
         lane##_rest &= lane##_rest - 1)
