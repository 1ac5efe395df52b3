/* Runs one workgroup of a launch by itself, on the calling thread, and changes no memory. */
#pragma once

#include "kmd/observe/timing/meter.h"
#include "kmd/observe/timing/polls.h"
#include "kmd/observe/timing/shadow_memory.h"
#include "kmd/shader/exec/grid.h"

/* Asked between two pieces of work. It may wait, and false means that the queue is gone. */
typedef bool continuation(void *context);

struct dry_runner {
    struct meter meter;
    struct shader_observer poll_observer;
    struct shadow_memory shadow;
    struct shader_pool *pool;
    struct shader_core *core;
    continuation *may_continue;
    void *context;
};

/* real_config is the configuration of the real core. False if memory is short. */
bool dry_runner_init(struct dry_runner *runner, const struct hardware *hardware,
                     const struct shader_core_config *real_config);
void dry_runner_destroy(struct dry_runner *runner);

struct dry_result {
    enum shader_status status; /* SHADER_STOPPED at the launch's limit, or if the queue is gone */
    uint64_t instructions;
    enum dependence dependence;
};

struct dry_result dry_run(struct dry_runner *runner, const struct shader_launch *launch,
                          const struct grid *grid, uint64_t index);
