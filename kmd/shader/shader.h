/*
 * The shader executor: runs a grid of workgroups as the compute registers describe it. It knows
 * nothing of queues or packets, and reaches memory only through shader_memory.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kmd/base/wait.h"

enum memory_access {
    MEMORY_READ = 1,
    MEMORY_WRITE = 2,
    MEMORY_EXECUTE = 4,
};

/* Where memory would lie, for the GPU that uses it. */
enum memory_place {
    PLACE_HOST,
    PLACE_LOCAL,
    PLACE_PEER,
    PLACE_COUNT
};

/* A run of GPU addresses that is contiguous in host memory. */
struct memory_span {
    uint64_t start;
    uint64_t size;
    uint8_t *host;
    unsigned access; /* of enum memory_access */
    /* All its pages exist. Those of the program's own memory may not, so only what a lane names is
     * read there. */
    bool is_solid;
    uint8_t place;   /* enum memory_place */
    bool supersedes; /* the spans that were given before it are out of date */
};

/* A GPU address space. Any thread may call resolve; it takes a lock, so cache its answers. */
struct shader_memory {
    /* Finds the span that holds address and allows access. False means a memory fault. */
    bool (*resolve)(struct shader_memory *memory, uint64_t address, enum memory_access access,
                    struct memory_span *span);
    /* A span stays safe to use until shader_dispatch_run returns. Once this changes, it may be out
     * of date. */
    atomic_uint_fast64_t mapping_generation;
    /* Changes when code may have: on instruction-cache invalidation and when code is unmapped. */
    atomic_uint_fast64_t code_generation;
};

#define SHADER_MAX_USER_DATA 32
#define SHADER_MAX_OBSERVERS 2

struct wave;

/* What the command processor writes to the COMPUTE_* registers for one dispatch. */
struct shader_launch {
    uint64_t entry; /* address of the first instruction */
    uint32_t pgm_rsrc1;
    uint32_t pgm_rsrc2; /* its LDS size field is ignored, in favour of lds_size */
    uint32_t pgm_rsrc3;
    uint32_t user_data[SHADER_MAX_USER_DATA];
    bool wave32;
    uint32_t lds_size; /* bytes per workgroup */

    uint32_t first_workgroup[3];
    uint32_t workgroup_size[3];
    uint64_t grid_size[3]; /* work-items; the last workgroup of a dimension may be partial */

    /* The queue's scratch memory: scratch_waves slots of scratch_wave_size bytes, or none. */
    uint64_t scratch_base;
    uint64_t scratch_wave_size;
    uint32_t scratch_waves;
    uint32_t private_size; /* the bytes of it that each lane asked for, if the packet says */

    /* Where its AQL packet and its arguments lie, if it has a packet; for observers. */
    uint64_t packet, arguments;
    uint32_t preloaded_arguments; /* bytes, up to the last that is in user_data */

    /* The flat addresses of LDS and scratch, as the aperture registers show them. */
    uint64_t shared_aperture;
    uint64_t private_aperture;

    /* Once true, the dispatch soon stops with SHADER_STOPPED. It may be NULL. */
    const atomic_bool *stop;
    uint64_t deadline;          /* the same, at this time on CLOCK_MONOTONIC; or zero */
    uint64_t instruction_limit; /* the same, once its waves have run so many; or zero */
    uint64_t shuffle_seed;
    void *observer_state;
    void *meter_state; /* with it, the core's meter watches the dispatch */
    /* What s_memtime or s_memrealtime gives a wave that is so many instructions into its block.
     * Without it, they follow the host's clock. */
    uint64_t (*read_clock)(const struct wave *wave, unsigned instructions, bool is_real_time);
    void *clock_state;
    /* s_sendmsg MSG_INTERRUPT, with M0. Called on any thread. */
    void (*interrupt)(void *context, uint32_t payload);
    void *context;
};

static inline bool shader_launch_is_overdue(const struct shader_launch *launch)
{
    return launch->deadline && monotonic_now() >= launch->deadline;
}

enum shader_status {
    SHADER_DONE,
    SHADER_STOPPED,             /* it can go on */
    SHADER_MEMORY_FAULT,        /* fault_address and fault_access say which */
    SHADER_APERTURE_VIOLATION,  /* an address outside every aperture */
    SHADER_ILLEGAL_INSTRUCTION, /* no such instruction, or one that is not implemented */
    SHADER_TRAP,                /* s_trap with trap_id */
    SHADER_BAD_LAUNCH,          /* the registers ask for what the target does not have */
    SHADER_OUT_OF_HOST_MEMORY,
};

struct shader_work_item {
    uint32_t workgroup_id[3];
    uint32_t id[3]; /* in its workgroup */
    uint32_t wave;
};

struct workgroup_length {
    uint64_t index; /* in the grid, where x changes fastest */
    uint64_t instructions;
};

struct shader_result {
    enum shader_status status;
    uint64_t wave_instructions;
    struct workgroup_length longest;
    bool has_synchronized; /* with other workgroups: by an atomic, a fence or a coherent load */
    /* The rest describes the first wave that failed. */
    uint64_t pc;
    uint64_t fault_address;
    enum memory_access fault_access;
    uint32_t trap_id;
    bool has_work_item;
    struct shader_work_item work_item; /* the lane that faulted, or else the first active one */
    char detail[160]; /* the instruction's name and encoding, or what is wrong with the launch */
};

/* The worker threads of one process. They start with the first launch that can use them. */
struct shader_pool;

/* thread_count includes the thread that runs a dispatch. NULL if out of memory. */
struct shader_pool *shader_pool_create(unsigned thread_count);
void shader_pool_destroy(struct shader_pool *pool);

/* The host's vector instructions, from the narrowest up. The baseline makes no machine code. */
enum lane_width {
    WIDTH_BEST,
    WIDTH_BASELINE,
    WIDTH_NEON,
    WIDTH_AVX2,
    WIDTH_AVX512,
};

enum lane_width shader_host_width(void);

/* The compute units of one GPU: its instruction set, address space and decoded code. */
struct shader_core;

struct shader_core_config {
    uint32_t gfx_target_version;
    uint32_t compute_units;
    uint32_t counter_khz; /* s_memrealtime counts CLOCK_MONOTONIC_RAW at this rate */
    struct shader_memory *memory;
    struct shader_pool *pool;
    enum lane_width max_width; /* lets tests try the narrower ones */
    uint32_t compile_after; /* runs of a block before it gets machine code; zero for the default */
    /* See steps/observer.h. Any of these may be NULL. Their hooks run in this order. */
    struct shader_observer *meter; /* only for the launches that have a meter_state */
    struct shader_observer *observers[SHADER_MAX_OBSERVERS];
    /* Waves and workgroups take turns at random, by each launch's seed, and start with garbage in
     * their registers, LDS and scratch. The pool must have one thread. */
    bool shuffles;
    /* The card's own sums and approximations: see docs/reference/arithmetic.md. */
    bool exact_arithmetic;
};

/* NULL if the target is unknown or memory is short. */
struct shader_core *shader_core_create(const struct shader_core_config *config);
void shader_core_destroy(struct shader_core *core);
const struct shader_core_config *shader_core_config(const struct shader_core *core);

/* The name and the encoding of the instruction at pc. */
void shader_describe_instruction(struct shader_core *core, uint64_t pc, char *text, size_t size);

/* A launch and its waves. One thread at a time may use it, and a core can have several. */
struct shader_dispatch;

/* Copies launch. NULL if memory is short. */
struct shader_dispatch *shader_dispatch_create(struct shader_core *core,
                                               const struct shader_launch *launch);
void shader_dispatch_destroy(struct shader_dispatch *dispatch);

/*
 * Runs it on this thread and on idle workers, until it ends, fails or stops. By then no thread
 * works on it, and it keeps no pointer into GPU memory. After SHADER_STOPPED, another call lets it
 * go on.
 */
void shader_dispatch_run(struct shader_dispatch *dispatch, struct shader_result *result);

/* A wave between two instructions. A register that it will not read again may be out of date. */
struct shader_wave {
    uint32_t workgroup_id[3];
    uint32_t index; /* in its workgroup */
    uint64_t pc;    /* of the instruction that it runs next, or that failed */
    uint32_t lanes;
    uint32_t *scalars; /* by operand code, as GFX10 numbers them */
    uint32_t *vectors; /* v0 of each lane, then v1, and so on */
    uint8_t *lds;
    uint32_t lds_size;
    bool is_at_barrier; /* and then pc is just after it */
    void *observer_state;
};

/* Shows each wave that has started and not ended, once the dispatch has stopped or failed. */
typedef void shader_wave_visitor(const struct shader_wave *wave, void *context);
void shader_dispatch_visit_waves(struct shader_dispatch *dispatch, shader_wave_visitor *visit,
                                 void *context);

/* Creates a dispatch, runs it once and destroys it. */
void shader_run(struct shader_core *core, const struct shader_launch *launch,
                struct shader_result *result);
