/* The entry points: a core lends an engine to each thread that works on a launch. */
#include <fenv.h>
#include <stdlib.h>

#include "kmd/shader/engine.h"
#include "kmd/shader/lanes/lanes.h"
#include "kmd/shader/pool.h"

struct run {
    struct dispatch dispatch;
    struct pool_job job;
    bool offered;
};

struct shader_core *shader_core_create(const struct shader_core_config *config)
{
    const struct isa *isa = isa_for_target(config->gfx_target_version);
    struct shader_core *core = isa ? calloc(1, sizeof(*core)) : NULL;
    if (!core)
        return NULL;
    core->config = *config;
    core->isa = isa;
    core->width = host_lane_width(config->max_width);
    pthread_mutex_init(&core->lock, NULL);
    return core;
}

void shader_core_destroy(struct shader_core *core)
{
    if (!core)
        return;
    while (core->idle_engines) {
        struct engine *engine = core->idle_engines;
        core->idle_engines = engine->next_idle;
        engine_destroy(engine);
    }
    pthread_mutex_destroy(&core->lock);
    free(core);
}

static void take_part(struct run *run, void (*recruit)(void *))
{
    struct shader_core *core = run->dispatch.core;
    pthread_mutex_lock(&core->lock);
    struct engine *engine = core->idle_engines;
    if (engine)
        core->idle_engines = engine->next_idle;
    pthread_mutex_unlock(&core->lock);
    if (!engine)
        engine = engine_create(core);
    if (!engine) {
        dispatch_stop(&run->dispatch, &(struct shader_result){.status = SHADER_OUT_OF_HOST_MEMORY});
        return;
    }

    fenv_t environment;
    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);
    engine_run(engine, &run->dispatch, recruit, run);
    fesetenv(&environment);

    pthread_mutex_lock(&core->lock);
    engine->next_idle = core->idle_engines;
    core->idle_engines = engine;
    pthread_mutex_unlock(&core->lock);
}

static void help(void *context)
{
    take_part(context, NULL);
}

static void recruit(void *context)
{
    struct run *run = context;
    const struct dispatch *dispatch = &run->dispatch;
    run->job = (struct pool_job){.run = help, .context = run};
    run->offered = true;
    pool_offer(dispatch->core->config.pool, &run->job,
               (unsigned)min_u64(dispatch->workgroup_count, dispatch->seats) - 1);
}

void shader_run(struct shader_core *core, const struct shader_launch *launch,
                struct shader_result *result)
{
    struct run run = {.dispatch = {.core = core, .launch = launch, .result = result}};
    *result = (struct shader_result){.status = SHADER_DONE};
    if (!dispatch_prepare(&run.dispatch) || run.dispatch.workgroup_count == 0)
        return;

    bool shareable = run.dispatch.workgroup_count > 1 && pool_thread_count(core->config.pool) > 1;
    take_part(&run, shareable ? recruit : NULL);
    if (run.offered)
        pool_withdraw(core->config.pool, &run.job);
    result->wave_instructions = atomic_load(&run.dispatch.instructions);
}

void dispatch_stop(struct dispatch *dispatch, const struct shader_result *failure)
{
    if (!atomic_exchange(&dispatch->stopped, true))
        *dispatch->result = *failure;
}
