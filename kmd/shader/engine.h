/* What one host thread needs to run workgroups. Nothing in an engine is shared, so nothing locks.
 */
#pragma once

#include <pthread.h>

#include "kmd/shader/code_cache.h"

enum {
    MAX_WORKGROUP_SIZE = 1024,
    MAX_WORKGROUP_WAVES = MAX_WORKGROUP_SIZE / HALF_LANES,
    CACHED_SPANS = 32,
    GWS_RESOURCES = 64,
    LDS_GRANULE = 512, /* bytes */
};

/* A barrier or a semaphore in the global wave sync unit. */
struct gws_resource {
    uint32_t count; /* of a barrier, the arrivals still needed less one */
    atomic_uint phase;
};

struct shader_core {
    struct shader_core_config config;
    const struct isa *isa;
    enum lane_width width;
    pthread_mutex_t lock;
    struct engine *idle_engines;            /* under lock */
    struct gws_resource gws[GWS_RESOURCES]; /* under lock */
};

/* One launch, as all the threads that run it see it. */
struct dispatch { /* NOLINT(clang-analyzer-optin.performance.Padding): see next_workgroup */
    struct shader_core *core;
    const struct shader_launch *launch;
    struct shader_result *result; /* written by the thread that sets stopped */
    uint64_t workgroups[3];
    uint64_t workgroup_count;
    uint32_t waves_per_workgroup;
    uint32_t mode;
    uint32_t vgpr_count;
    uint32_t batch; /* workgroups claimed at once */
    uint32_t seats; /* workgroups that can be resident; each seat has its own scratch slots */
    bool has_scratch;
    atomic_bool stopped;

    /* Threads write these, so they have a cache line of their own. */
    alignas(64) atomic_uint_fast64_t next_workgroup;
    atomic_uint next_seat;
    atomic_uint_fast64_t instructions;
};

struct workgroup {
    struct workgroup *next;
    uint32_t seat;
    uint32_t id[3];
    uint32_t size[3];
    uint32_t item_count;
    uint32_t wave_count;
    uint32_t started_waves;
    uint32_t live_waves;
    uint32_t waves_at_barrier;
    atomic_uint barrier_phase;
    struct wave *waves[MAX_WORKGROUP_WAVES]; /* NULL before the start and after the end */
    uint8_t *lds;
    uint32_t lds_capacity;
};

/* A workgroup's position, as its waves find it. */
struct group_ids {
    uint32_t sgprs[4], sgpr_count; /* after the user data */
    uint32_t ttmps[4];             /* from the eighth on */
};

struct engine {
    /* The first VGPRs of all work-items, for workgroups of id_shape with this many ids enabled. */
    alignas(64) uint32_t ids[3][MAX_WORKGROUP_SIZE];
    uint32_t id_shape[3], id_dimensions, id_rows;
    struct group_ids group_ids;

    struct shader_core *core;
    struct dispatch *dispatch;
    struct engine *next_idle;
    uint64_t instructions;

    struct memory_span spans[CACHED_SPANS];
    unsigned next_span;
    atomic_uint fence; /* exchanged to order memory */
    uint64_t mapping_generation;
    struct code_cache code;

    struct wave *spare_waves;
    unsigned spare_wave_count;
    struct workgroup *spare_workgroups;
    struct step *entry; /* the dispatch's first block, or NULL */
};

struct engine *engine_create(struct shader_core *core);
void engine_destroy(struct engine *engine);

/*
 * Runs workgroups of dispatch until none is left to claim. Calls recruit, if given, once the work
 * proves to be worth more threads.
 */
void engine_run(struct engine *engine, struct dispatch *dispatch, void (*recruit)(void *),
                void *context);

/* Ends the launch. The first failure is the one reported. */
void dispatch_stop(struct dispatch *dispatch, const struct shader_result *failure);

/* Checks the launch and fills in the rest of dispatch. False after reporting what is wrong. */
bool dispatch_prepare(struct dispatch *dispatch);

/* Makes workgroup the index-th of the grid. */
void workgroup_place(struct workgroup *workgroup, const struct dispatch *dispatch, uint64_t index);

/* Gives a wave the registers that hardware starts it with. */
void wave_launch(struct wave *wave, struct workgroup *workgroup, unsigned index);

enum progress {
    PROGRESS_FINISHED,
    PROGRESS_WORKING,
    PROGRESS_WAITING, /* for something outside the workgroup */
};

/* Runs a workgroup until it ends or one of its waves gives up its turn. */
enum progress workgroup_run(struct engine *engine, struct workgroup *workgroup);

/* Takes back the waves of a workgroup that will not finish. */
void workgroup_abandon(struct engine *engine, struct workgroup *workgroup);

/* Counts wave in at its workgroup's barrier, and notes the phase that it must see end. */
void barrier_arrive(struct wave *wave);

/* A wave with only its constants set, or NULL. */
struct wave *wave_allocate(void);
