/*
 * A dispatch owns its workgroups and their waves, and lends them to the threads that run it. One
 * that no thread has is parked: every register holds its value, and nothing points into translated
 * code.
 */
#pragma once

#include "kmd/shader/exec/core.h"
#include "kmd/shader/exec/shuffle.h"

struct shader_dispatch { /* NOLINT(clang-analyzer-optin.performance.Padding): see next_workgroup */
    struct shader_core *core;
    struct shader_launch launch;
    struct grid grid;
    uint32_t batch;           /* workgroups claimed at once */
    struct shared_code *code; /* while it runs */
    atomic_bool is_stopping;  /* all threads are to park what they have, and leave */

    /* Threads write the rest, so it has cache lines of its own. */
    alignas(64) atomic_uint_fast64_t next_workgroup;
    atomic_uint_fast64_t instructions;
    atomic_uint departures; /* of threads; those that nap wait on it */
    atomic_bool has_parked, has_finished_any;

    pthread_mutex_t lock; /* for all below */
    struct shader_result result;
    struct workgroup_length longest;
    bool has_synchronized;
    struct workgroup *parked; /* in the order of the grid */
    struct workgroup *vacant; /* these have a slot and no work */
    uint32_t used_slots;
    unsigned awake_threads;
    bool has_napped; /* any thread, ever */

    struct shuffle shuffle; /* only one thread runs a dispatch that uses it */
};

/* Makes all threads leave. The first failure is the one reported, and outranks SHADER_STOPPED. */
void dispatch_stop(struct shader_dispatch *dispatch, const struct shader_result *reason);

static inline uint64_t dispatch_unclaimed(const struct shader_dispatch *dispatch)
{
    uint64_t next = atomic_load_explicit(&dispatch->next_workgroup, memory_order_relaxed);
    return dispatch->grid.workgroup_count - min_u64(next, dispatch->grid.workgroup_count);
}

/* Gives workgroup the next batch of the grid. False if none is left. */
bool dispatch_claim(struct shader_dispatch *dispatch, struct workgroup *workgroup);

/* A workgroup with a slot and no work, or NULL; and the way back. */
struct workgroup *dispatch_take_vacant(struct shader_dispatch *dispatch);
void dispatch_vacate(struct shader_dispatch *dispatch, struct workgroup *workgroup);

/* The first parked workgroup, or NULL; and the way back, which needs the lock. */
struct workgroup *dispatch_unpark(struct shader_dispatch *dispatch);
void dispatch_park(struct shader_dispatch *dispatch, struct workgroup *workgroup);
