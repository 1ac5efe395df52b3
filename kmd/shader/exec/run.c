/* The life of a dispatch, as shader.h offers it. */
#include <stdlib.h>

#include "kmd/shader/exec/pool.h"
#include "kmd/shader/exec/schedule.h"
#include "kmd/shader/wave/operands.h"

enum {
    MAX_BATCH = 256,
    BATCHES_PER_THREAD = 64, /* so that threads end at about the same time */
};

static void initialise(struct shader_dispatch *dispatch, struct shader_core *core,
                       const struct shader_launch *launch)
{
    *dispatch =
        (struct shader_dispatch){.core = core, .launch = *launch, .result.pc = launch->entry};
    pthread_mutex_init(&dispatch->lock, NULL);
    struct grid *grid = &dispatch->grid;
    if (!measure_grid(grid, launch, core->device.isa, core->config.compute_units,
                      &dispatch->result))
        return;
    /* With scratch, slots may be scarce: no thread may hold work back that it has no slot for. */
    uint64_t share = grid->workgroup_count / pool_thread_count(core->config.pool);
    dispatch->shuffle.random = launch->shuffle_seed;
    dispatch->batch = grid->has_scratch || core->config.shuffles
                          ? 1
                          : (uint32_t)min_u64(share / BATCHES_PER_THREAD + 1, MAX_BATCH);
}

struct shader_dispatch *shader_dispatch_create(struct shader_core *core,
                                               const struct shader_launch *launch)
{
    struct shader_dispatch *dispatch =
        aligned_alloc(alignof(struct shader_dispatch), sizeof(*dispatch));
    if (dispatch)
        initialise(dispatch, core, launch);
    return dispatch;
}

void shader_dispatch_destroy(struct shader_dispatch *dispatch)
{
    core_return_workgroups(dispatch->core, dispatch->parked);
    core_return_workgroups(dispatch->core, dispatch->vacant);
    pthread_mutex_destroy(&dispatch->lock);
    free(dispatch);
}

struct recruitment {
    struct pool_job job;
    bool is_offered;
};

static void help(void *dispatch)
{
    schedule_workgroups(dispatch, NULL, NULL);
}

static void recruit(struct shader_dispatch *dispatch, void *context)
{
    struct recruitment *recruitment = context;
    recruitment->job = (struct pool_job){.run = help, .context = dispatch};
    recruitment->is_offered = true;
    pool_offer(dispatch->core->config.pool, &recruitment->job,
               (unsigned)min_u64(dispatch->grid.workgroup_count, dispatch->grid.slots) - 1);
}

/* Runs until the dispatch ends or stops, or until its code changes. */
static void run_on_current_code(struct shader_dispatch *dispatch)
{
    struct shader_core *core = dispatch->core;
    dispatch->code = core_take_code(core, &dispatch->launch);
    if (!dispatch->code) {
        dispatch->result.status = SHADER_OUT_OF_HOST_MEMORY;
        return;
    }
    struct recruitment recruitment = {.is_offered = false};
    bool can_share = dispatch->grid.workgroup_count > 1 && pool_thread_count(core->config.pool) > 1;
    atomic_store(&dispatch->is_stopping, false);
    schedule_workgroups(dispatch, can_share ? recruit : NULL, &recruitment);
    if (recruitment.is_offered)
        pool_withdraw(core->config.pool, &recruitment.job);
    core_return_code(core, dispatch->code);
    dispatch->code = NULL;
}

void shader_dispatch_run(struct shader_dispatch *dispatch, struct shader_result *result)
{
    if (dispatch->result.status == SHADER_STOPPED)
        dispatch->result.status = SHADER_DONE;
    while (dispatch->result.status == SHADER_DONE &&
           (dispatch->parked || dispatch_unclaimed(dispatch)))
        run_on_current_code(dispatch);
    *result = dispatch->result;
    result->wave_instructions = atomic_load(&dispatch->instructions);
    result->longest = dispatch->longest;
    result->has_synchronized = dispatch->has_synchronized;
}

void shader_dispatch_visit_waves(struct shader_dispatch *dispatch, shader_wave_visitor *visit,
                                 void *context)
{
    for (struct workgroup *workgroup = dispatch->parked; workgroup; workgroup = workgroup->next) {
        for (unsigned i = 0; i < workgroup->started_waves; i++) {
            struct wave *wave = workgroup->waves[i];
            if (!wave)
                continue;
            struct shader_wave view = {
                .workgroup_id = {workgroup->id[0], workgroup->id[1], workgroup->id[2]},
                .index = i,
                .pc = wave->pc,
                .lanes = wave->lanes,
                .scalars = wave->scalar,
                .vectors = row_at(wave, ROW_VGPR),
                .lds = wave->lds,
                .lds_size = wave->lds_size,
                .is_at_barrier = wave_is_blocked(wave),
                .observer_state = wave->observer_state,
            };
            visit(&view, context);
        }
    }
}

void shader_run(struct shader_core *core, const struct shader_launch *launch,
                struct shader_result *result)
{
    struct shader_dispatch *dispatch = shader_dispatch_create(core, launch);
    *result = (struct shader_result){.status = SHADER_OUT_OF_HOST_MEMORY};
    if (!dispatch)
        return;
    shader_dispatch_run(dispatch, result);
    shader_dispatch_destroy(dispatch);
}
