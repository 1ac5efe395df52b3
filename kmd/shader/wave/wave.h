/* A wave: its registers, and where it stands. */
#pragma once

#include <stdalign.h>

#include "kmd/shader/ir/registers.h"

enum wave_state {
    WAVE_READY,     /* it lets the other waves of its workgroup catch up */
    WAVE_PREEMPTED, /* it has used its time slice */
    WAVE_SLEEPING,  /* it waits for another workgroup or for the host */
    WAVE_STOPPED,   /* by an observer */
    WAVE_ENDED,
    WAVE_FAILED,
};

/*
 * When machine code ends a wave, it can make the same registers the workgroup's next wave, and go
 * on. The scheduler learns of that from LAUNCH_WAVE_INDEX.
 */
struct next_wave {
    uint32_t words[LAUNCH_WORKGROUP_ID - LAUNCH_EXEC]; /* its LAUNCH_* words from LAUNCH_EXEC on */
    const struct entry *entry;
    const struct next_wave *next; /* or NULL */
};

struct wave { /* NOLINT(clang-analyzer-optin.performance.Padding): machine code wants scalar first
               */
    uint32_t scalar[SCALAR_COUNT];
    int64_t fuel; /* instructions left in its time slice */
    uint8_t *lds;
    uint32_t lds_size;
    uint32_t lanes;
    struct workgroup *workgroup;
    const struct affine_rows *unwritten; /* see affine_rows.h; or NULL */

    const struct next_wave *next_wave; /* or NULL */

    enum wave_state state;
    unsigned barrier_phase; /* of its workgroup, when it last arrived there */
    struct step *resume;    /* where it goes on; if NULL, at pc */
    uint64_t pc;            /* while steps run, that of the latest access */
    /* It cannot go on while *awaited_phase equals phase_on_arrival. */
    const atomic_uint *awaited_phase;
    unsigned phase_on_arrival;
    bool is_queued;         /* at a semaphore */
    bool is_past_horizon;   /* see lockstep.h */
    bool is_polling;        /* its last slice ended where an earlier one did */
    unsigned accesses_left; /* in its turn, when waves are shuffled */
    unsigned counted_mask;  /* for coverage: the scalar register that has the active lanes, */
    uint64_t counted_pc;    /* and the last instruction that it counted */
    struct wave *next_spare;
    void *observer_state, *meter_state;

    /* What the thread that runs it lends it. */
    struct span_cache *spans;
    struct code_cache *code;
    struct jit *jit;
    struct device *device;
    const struct shader_launch *launch;

    struct shader_result failure;

    alignas(64) uint32_t affine_bases[VECTOR_REGISTERS];
    uint32_t step_rows[4][2 * MAX_LANES]; /* for a step's own use */
    /* Rows are as long as the wave is wide. The word after the last is for address_tools.h. */
    uint32_t vector[ROW_COUNT * MAX_LANES + 1];
    uint64_t fingerprints[2]; /* of its registers at the end of its last slices */
};

static inline bool wave_is_blocked(const struct wave *wave)
{
    return wave->awaited_phase && atomic_load(wave->awaited_phase) == wave->phase_on_arrival;
}

/* NULL if memory is short. */
struct wave *wave_create(void);
void wave_destroy(struct wave *wave);

/* Lays the vector file out for so many lanes. */
void wave_set_lanes(struct wave *wave, unsigned lanes);

/* Returns NULL, which is how a step stops. */
struct step *wave_fail(struct wave *wave, uint64_t pc, struct shader_result failure);

struct shader_work_item wave_work_item(const struct wave *wave, unsigned lane);

/* Says which lane a wave has failed in. */
void wave_blame_lane(struct wave *wave, unsigned lane);
