/* A workgroup's waves, LDS and barrier. One thread at a time runs it. */
#pragma once

#include "kmd/shader/wave/wave.h"

enum {
    MAX_WORKGROUP_SIZE = 1024,
    MAX_WORKGROUP_WAVES = MAX_WORKGROUP_SIZE / HALF_LANES,
    LDS_GRANULE = 512, /* bytes */
    LDS_PADDING = 64,  /* that machine code may read past the end */
};

struct workgroup {
    alignas(64) struct workgroup *next; /* aligned, as threads would otherwise share cache lines */
    uint64_t index;                     /* in the grid */
    uint64_t batch_end;                 /* the workgroups up to this index take its place in turn */
    uint32_t slot; /* among those that can be resident; each has scratch memory of its own */
    uint32_t id[3];
    uint32_t size[3];
    uint32_t wave_count;
    uint32_t started_waves;
    uint32_t live_waves;
    uint32_t waves_at_barrier;
    atomic_uint barrier_phase;
    uint32_t horizon; /* see lockstep.h */
    uint8_t *lds;
    uint32_t lds_capacity;
    void *observer_state; /* it lasts from one dispatch to the next, as this structure does */
    void *meter_state;
    /* What its waves have run. While one has its turn, that wave's fuel is added too. */
    uint64_t instructions;
    bool has_synchronized;                   /* as in struct shader_result */
    struct wave *waves[MAX_WORKGROUP_WAVES]; /* NULL before the start and after the end */
};

static inline unsigned barrier_phase(const struct workgroup *workgroup)
{
    return atomic_load_explicit(&workgroup->barrier_phase, memory_order_relaxed);
}

static inline void release_barrier_if_full(struct workgroup *workgroup)
{
    if (workgroup->waves_at_barrier < workgroup->live_waves)
        return;
    workgroup->waves_at_barrier = 0;
    atomic_store_explicit(&workgroup->barrier_phase, barrier_phase(workgroup) + 1,
                          memory_order_relaxed);
}
