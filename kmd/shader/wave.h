/* A wave's registers, and the steps that instructions become. */
#pragma once

#include <stdalign.h>

#include "kmd/base/util.h"
#include "kmd/shader/decode.h"
#include "kmd/shader/shader.h"

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum {
    HALF_LANES = 32, /* vector steps work on one or two such halves */
    MAX_LANES = 64,
    VECTOR_REGISTERS = CODE_END - CODE_VGPR, /* VGPRs, then AGPRs */
    TEMPORARY_ROWS = 48,
    FUSION_SLOTS = 768,
};

/* The scalar file: the registers under their operand codes, then these. */
enum {
    SCALAR_SCC = 128,
    SCALAR_ONES = 130,         /* two words: the mask of steps that ignore EXEC */
    SCALAR_ZERO = 132,         /* four words */
    SCALAR_SCRATCH_BASE = 136, /* two words; GFX9 has it in CODE_FLAT_SCRATCH instead */
    SCALAR_SINK = 138,         /* sixteen words that take writes to NULL */
    SCALAR_TEMPORARY = 154,
    SCALAR_COUNT = 192,
};

/* The MODE register. Code is translated for one value of it. */
enum {
    MODE_ROUND_SHIFT = 0,    /* two bits for f32, then two for f64 and f16 */
    MODE_DENORMAL_SHIFT = 4, /* likewise */
    MODE_DX10_CLAMP = 1 << 8,
    MODE_IEEE = 1 << 9,
    MODE_FP16_OVERFLOW = 1 << 23,
    MODE_INDEXING = 1 << 27,
    MODE_INDEXED_SHIFT = 28, /* our own: which operands s_set_gpr_idx_on chose */
};

enum rounding {
    ROUND_NEAREST,
    ROUND_UP,
    ROUND_DOWN,
    ROUND_TOWARD_ZERO
};
enum {
    DENORMAL_INPUTS = 1,
    DENORMAL_OUTPUTS = 2
};

struct wave;
struct step;

/* Runs step and those after it. Returns the step that a jump leads to, or NULL if the wave stops.
 */
typedef struct step *step_function(struct wave *wave, struct step *step);

enum space {
    SPACE_GLOBAL,
    SPACE_FLAT,
    SPACE_BUFFER,
    SPACE_SCRATCH,
    SPACE_LDS
};
enum transfer {
    TRANSFER_LOAD,
    TRANSFER_LOAD_SIGNED,
    TRANSFER_STORE,
    TRANSFER_ATOMIC
};

/* A memory step. Its address is in src[0], and what it stores in src[1] and src[2]. */
struct access {
    int64_t offset;
    uint32_t upper;        /* the row of the address's upper half, or of a buffer's index */
    uint8_t space;         /* enum space */
    uint8_t transfer;      /* enum transfer */
    uint8_t size;          /* bytes per lane */
    uint8_t atomic;        /* enum atomic */
    uint8_t base;          /* in the scalar file: an address or a buffer descriptor */
    uint8_t scalar_offset; /* in the scalar file */
    uint8_t span_hint;     /* the cached span that served this step last */
    bool has_index;
};

/* What fusion needs to know of a step. Whoever changes a step's function must reset its role. */
enum role {
    ROLE_OPAQUE,
    ROLE_END,
    ROLE_TRANSFER,
    ROLE_SCALAR_LOAD,
    ROLE_SCALAR = 0x100,     /* plus its enum simple_scalar */
    ROLE_KERNEL = 0x200,     /* plus its enum kernel */
    ROLE_WITH_DATA = 0x1000, /* plus the steps that its table takes */
};

/*
 * A vector operand is the byte offset of its row in struct wave. A scalar one is an index in the
 * scalar file, whose value is XORed with the operand's constant: a plain constant uses SCALAR_ZERO.
 */
struct step {
    alignas(64) step_function *run;
    uint64_t pc;
    uint32_t dst;
    uint32_t src[3];
    uint8_t mask;     /* in the scalar file: the lanes to write */
    uint8_t flag_in;  /* in the scalar file: a carry or selector per lane */
    uint8_t flag_out; /* in the scalar file: a carry or comparison per lane */
    uint8_t option;
    uint16_t count; /* instructions from the start of the block up to and including this one */
    uint16_t role;
    union {
        uint64_t constant[3];
        struct access access;
        struct {
            uint64_t target;
            struct step *link; /* the block at target, once it is known */
        } jump;
    };
};

enum wave_state {
    WAVE_READY,     /* stopped at a barrier, or not yet run */
    WAVE_PREEMPTED, /* it has used its time slice */
    WAVE_SLEEPING,  /* it waits for another wave or for the host */
    WAVE_ENDED,
    WAVE_FAILED,
};

struct wave {
    uint32_t scalar[SCALAR_COUNT];
    uint32_t row_size; /* bytes from one vector register to the next */
    uint32_t lanes;
    uint32_t mode;
    uint32_t index; /* in its workgroup */
    int64_t fuel;   /* instructions left in its time slice */
    struct engine *engine;
    struct workgroup *workgroup;
    uint8_t *lds;
    uint32_t lds_size;

    enum wave_state state;
    uint64_t pc;         /* where it goes on */
    struct step *resume; /* the block at pc, or NULL */
    /* It cannot go on while *gate equals gate_closed. */
    const atomic_uint *gate;
    unsigned gate_closed;
    unsigned barrier_phase;   /* of its workgroup, when it last arrived there */
    uint64_t fingerprints[2]; /* of its registers at the end of its last slices */
    struct wave *next_spare;

    alignas(64) uint32_t spill[2 * MAX_LANES]; /* a result on its way to only some lanes */
    uint32_t offsets[MAX_LANES];               /* of a memory step's lanes */
    uint32_t zero[MAX_LANES];
    uint32_t lane_ids[MAX_LANES];
    uint32_t bit_shifts[2][MAX_LANES]; /* that take each lane's bit in a mask's words to the top */
    uint32_t temporary[TEMPORARY_ROWS * MAX_LANES];
    uint32_t slots[FUSION_SLOTS][16]; /* where fused steps keep what registers cannot */
    uint32_t vector[VECTOR_REGISTERS * MAX_LANES];
};

#define ROW_SPILL ((uint32_t)offsetof(struct wave, spill))
#define ROW_ZERO ((uint32_t)offsetof(struct wave, zero))
#define ROW_LANE_IDS ((uint32_t)offsetof(struct wave, lane_ids))

ALWAYS_INLINE uint32_t *row_at(struct wave *wave, uint32_t offset)
{
    return (uint32_t *)((char *)wave + offset);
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

ALWAYS_INLINE uint32_t source_u32(const struct wave *wave, const struct step *step, unsigned n)
{
    return wave->scalar[step->src[n]] ^ (uint32_t)step->constant[n];
}

ALWAYS_INLINE uint64_t source_u64(const struct wave *wave, const struct step *step, unsigned n)
{
    return scalar_pair(wave, step->src[n]) ^ step->constant[n];
}

/* A bit per lane, from one or two words of the scalar file. */
ALWAYS_INLINE uint64_t lane_mask(const struct wave *wave, unsigned index)
{
    return wave->lanes == MAX_LANES ? scalar_pair(wave, index) : wave->scalar[index];
}

ALWAYS_INLINE bool has_all_lanes(const struct wave *wave, unsigned index)
{
    return (wave->scalar[index] & wave->scalar[index + wave->lanes / MAX_LANES]) == UINT32_MAX;
}

#define FOR_EACH_LANE_IN(lane, mask)                                                               \
    for (uint64_t lane##_rest = (mask), lane = 0;                                                  \
         lane##_rest && (lane = (uint64_t)__builtin_ctzll(lane##_rest), true);                     \
         lane##_rest &= lane##_rest - 1)

/* How every step that does not jump ends. The compiler makes it a jump. */
ALWAYS_INLINE struct step *next_step(struct wave *wave, struct step *step)
{
    return step[1].run(wave, step + 1);
}

/* The table that emit_data put after step. Go on with next_step(wave, step + DATA_STEPS(size)). */
ALWAYS_INLINE const void *step_data(const struct step *step)
{
    return step + 1;
}
#define DATA_STEPS(size) (((size) + sizeof(struct step) - 1) / sizeof(struct step))

/* Stops the wave at step and ends the launch with failure, unless another wave already has. */
struct step *wave_fail(struct wave *wave, const struct step *step, struct shader_result failure);
