/* What one host thread needs to run waves. Nothing in an engine is shared, so nothing locks. */
#pragma once

#include "kmd/base/host_fault.h"
#include "kmd/shader/exec/dispatch.h"

#define TIME_SLICE (1 << 14) /* instructions */

/* How the waves of a workgroup of one size start. */
struct start_plan {
    uint32_t size[3], rsrc2, lanes; /* what it was made for */
    struct planned_wave {
        struct next_wave start;
        unsigned model;      /* the wave whose first block it shares, which may be itself */
        struct block *block; /* in this dispatch's code, once it is known */
    } waves[MAX_WORKGROUP_WAVES];
    bool is_chained; /* each wave's start has its entry, and leads to the next */
};

struct engine {
    struct shader_dispatch *dispatch;
    struct engine *next_idle;
    uint64_t instructions;
    struct wave *running;

    struct wave *ready_waves; /* set up for this dispatch */
    struct wave *spare_waves;
    unsigned spare_wave_count;
    struct start_plan plan;
    struct span_cache spans;
};

struct engine *engine_create(struct shader_memory *memory);
void engine_destroy(struct engine *engine);

/* Between these two, the engine works for dispatch. */
void engine_begin(struct engine *engine, struct shader_dispatch *dispatch);
void engine_end(struct engine *engine);

/* Takes on a workgroup that was parked. */
void engine_adopt(struct engine *engine, struct workgroup *workgroup);

/* Starts the workgroup's next wave. NULL after stopping the dispatch. */
struct wave *engine_start_wave(struct engine *engine, struct workgroup *workgroup);

/* Last in, first out: the next wave finds these registers still in the CPU's cache. */
static inline void engine_retire_wave(struct engine *engine, struct wave *wave)
{
    wave->next_spare = engine->ready_waves;
    engine->ready_waves = wave;
}

enum progress {
    PROGRESS_FINISHED,
    PROGRESS_WORKING,
    PROGRESS_WAITING, /* for something outside the workgroup */
};

/* Runs a workgroup until it ends or one of its waves has used its time slice. */
enum progress engine_run_workgroup(struct engine *engine, struct workgroup *workgroup);

/* When waves are shuffled: gives one wave of the workgroup a turn. */
enum progress engine_run_random_wave(struct engine *engine, struct workgroup *workgroup);

/* Fails the wave that was running when the host's pages went from under it. */
void engine_report_host_fault(struct engine *engine, const struct host_fault *fault);
