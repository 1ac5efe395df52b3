#include "kmd/shader/exec/dispatch.h"

#include "kmd/shader/wave/affine_rows.h"

void dispatch_stop(struct shader_dispatch *dispatch, const struct shader_result *reason)
{
    pthread_mutex_lock(&dispatch->lock);
    if (dispatch->result.status == SHADER_DONE || dispatch->result.status == SHADER_STOPPED)
        dispatch->result = *reason;
    pthread_mutex_unlock(&dispatch->lock);
    atomic_store(&dispatch->is_stopping, true);
}

bool dispatch_claim(struct shader_dispatch *dispatch, struct workgroup *workgroup)
{
    const struct grid *grid = &dispatch->grid;
    uint64_t first = atomic_fetch_add(&dispatch->next_workgroup, dispatch->batch);
    if (first >= grid->workgroup_count)
        return false;
    if (unlikely(dispatch->core->config.shuffles))
        first = shuffled_workgroup(&dispatch->shuffle, grid, first);
    workgroup->batch_end = min_u64(first + dispatch->batch, grid->workgroup_count);
    place_workgroup(workgroup, grid, &dispatch->launch, first);
    return true;
}

struct workgroup *dispatch_take_vacant(struct shader_dispatch *dispatch)
{
    pthread_mutex_lock(&dispatch->lock);
    struct workgroup *workgroup = dispatch->vacant;
    uint32_t slot = dispatch->used_slots;
    bool adds_slot = !workgroup && slot < dispatch->grid.slots;
    if (workgroup)
        dispatch->vacant = workgroup->next;
    dispatch->used_slots += adds_slot;
    pthread_mutex_unlock(&dispatch->lock);
    if (!adds_slot)
        return workgroup;

    workgroup = core_take_workgroup(dispatch->core, dispatch->grid.lds_size);
    if (workgroup)
        workgroup->slot = slot;
    else
        dispatch_stop(dispatch, &(struct shader_result){.status = SHADER_OUT_OF_HOST_MEMORY});
    return workgroup;
}

void dispatch_vacate(struct shader_dispatch *dispatch, struct workgroup *workgroup)
{
    pthread_mutex_lock(&dispatch->lock);
    workgroup->next = dispatch->vacant;
    dispatch->vacant = workgroup;
    pthread_mutex_unlock(&dispatch->lock);
}

struct workgroup *dispatch_unpark(struct shader_dispatch *dispatch)
{
    if (!atomic_load(&dispatch->has_parked))
        return NULL;
    pthread_mutex_lock(&dispatch->lock);
    struct workgroup *workgroup = dispatch->parked;
    if (workgroup)
        dispatch->parked = workgroup->next;
    atomic_store(&dispatch->has_parked, dispatch->parked != NULL);
    pthread_mutex_unlock(&dispatch->lock);
    return workgroup;
}

/* It will go on in a new block, so the instructions that it has run of this one are counted now. */
static void detach_from_code(struct shader_dispatch *dispatch, struct wave *wave)
{
    write_affine_rows(wave);
    if (!wave->resume)
        return;
    const struct ir_op *next = &wave->resume->op;
    bool is_block_end = next->kind == IR_JUMP && next->jump.target == next->pc;
    unsigned instructions = next->count - (next->count && !is_block_end);
    atomic_fetch_add(&dispatch->instructions, instructions);
    wave->workgroup->instructions += instructions;
    wave->pc = next->pc;
    wave->resume = NULL;
}

void dispatch_park(struct shader_dispatch *dispatch, struct workgroup *workgroup)
{
    for (unsigned i = 0; i < workgroup->started_waves; i++)
        if (workgroup->waves[i])
            detach_from_code(dispatch, workgroup->waves[i]);
    struct workgroup **link = &dispatch->parked;
    while (*link && (*link)->index < workgroup->index)
        link = &(*link)->next;
    workgroup->next = *link;
    *link = workgroup;
    atomic_store(&dispatch->has_parked, true);
}
