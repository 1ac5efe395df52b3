#include "kmd/observe/timing/dry_run.h"

bool dry_runner_init(struct dry_runner *runner, const struct hardware *hardware,
                     const struct shader_core_config *real_config)
{
    meter_init(&runner->meter, hardware);
    runner->poll_observer = poll_observer();
    shadow_memory_init(&runner->shadow, real_config->memory);
    runner->pool = shader_pool_create(1);
    runner->core = !runner->pool ? NULL
                                 : shader_core_create(&(struct shader_core_config){
                                       .gfx_target_version = real_config->gfx_target_version,
                                       .compute_units = real_config->compute_units,
                                       .counter_khz = real_config->counter_khz,
                                       .memory = &runner->shadow.memory,
                                       .pool = runner->pool,
                                       .max_width = real_config->max_width,
                                       .compile_after = real_config->compile_after,
                                       .meter = &runner->meter.base,
                                       .observers = {&runner->poll_observer},
                                   });
    return runner->core != NULL;
}

void dry_runner_destroy(struct dry_runner *runner)
{
    shader_core_destroy(runner->core);
    if (runner->pool)
        shader_pool_destroy(runner->pool);
    shadow_memory_destroy(&runner->shadow);
}

static struct shader_launch launch_of_one(const struct shader_launch *launch,
                                          const struct grid *grid, uint64_t index)
{
    struct workgroup workgroup;
    place_workgroup(&workgroup, grid, launch, index);
    struct shader_launch one = *launch;
    for (unsigned axis = 0; axis < 3; axis++) {
        one.first_workgroup[axis] = workgroup.id[axis];
        one.grid_size[axis] = workgroup.size[axis];
    }
    one.interrupt = NULL;
    one.deadline = 0;
    return one;
}

struct dry_result dry_run(struct dry_runner *runner, const struct shader_launch *launch,
                          const struct grid *grid, uint64_t index)
{
    if (!runner->may_continue(runner->context))
        return (struct dry_result){.status = SHADER_STOPPED};
    struct polls polls = {0};
    struct shader_launch one = launch_of_one(launch, grid, index);
    one.observer_state = &polls;
    shadow_memory_reset(&runner->shadow);
    struct shader_dispatch *dispatch = shader_dispatch_create(runner->core, &one);
    if (!dispatch)
        return (struct dry_result){.status = SHADER_OUT_OF_HOST_MEMORY};
    struct shader_result result;
    do {
        shader_dispatch_run(dispatch, &result);
    } while (result.status == SHADER_STOPPED && result.wave_instructions < one.instruction_limit &&
             runner->may_continue(runner->context));
    shader_dispatch_destroy(dispatch);
    return (struct dry_result){result.status, result.wave_instructions, polls.dependence};
}
