/* An engine's waves: where they come from, and what they are launched with. */
#include "kmd/shader/exec/engine.h"

#include <stdlib.h>
#include <string.h>

#include "kmd/shader/jit/jit.h"
#include "kmd/shader/steps/observer.h"

enum {
    KEPT_WAVES = 2 * MAX_WORKGROUP_WAVES
};

struct engine *engine_create(struct shader_memory *memory)
{
    struct engine *engine = calloc(1, sizeof(*engine));
    if (engine)
        engine->spans.memory = memory;
    return engine;
}

static struct wave *pop_wave(struct wave **list)
{
    struct wave *wave = *list;
    *list = wave->next_spare;
    return wave;
}

void engine_destroy(struct engine *engine)
{
    while (engine->spare_waves)
        wave_destroy(pop_wave(&engine->spare_waves));
    free(engine);
}

void engine_begin(struct engine *engine, struct shader_dispatch *dispatch)
{
    engine->dispatch = dispatch;
    engine->instructions = 0;
    engine->running = NULL;
    engine->plan.is_chained = false;
    span_cache_clear(&engine->spans);
    for (unsigned i = 0; i < MAX_WORKGROUP_WAVES; i++)
        engine->plan.waves[i].block = NULL;
}

void engine_end(struct engine *engine)
{
    atomic_fetch_add(&engine->dispatch->instructions, engine->instructions);
    while (engine->ready_waves) {
        struct wave *wave = pop_wave(&engine->ready_waves);
        wave->next_spare = engine->spare_waves;
        engine->spare_waves = wave;
        engine->spare_wave_count++;
    }
    for (; engine->spare_wave_count > KEPT_WAVES; engine->spare_wave_count--)
        wave_destroy(pop_wave(&engine->spare_waves));
}

static void lend_to(struct engine *engine, struct wave *wave)
{
    wave->spans = &engine->spans;
    wave->code = engine->dispatch->code->cache;
    wave->jit = engine->dispatch->code->jit;
}

void engine_adopt(struct engine *engine, struct workgroup *workgroup)
{
    for (unsigned i = 0; i < workgroup->started_waves; i++)
        if (workgroup->waves[i])
            lend_to(engine, workgroup->waves[i]);
}

/* Sets all that is the same for every wave of the dispatch. */
static void make_ready(struct engine *engine, struct wave *wave)
{
    struct shader_dispatch *dispatch = engine->dispatch;
    const struct shader_launch *launch = &dispatch->launch;
    lend_to(engine, wave);
    wave_set_lanes(wave, dispatch->grid.lanes);
    wave->device = &dispatch->core->device;
    wave->launch = launch;
    wave->lds_size = dispatch->grid.lds_size;
    memcpy(&wave->scalar[LAUNCH_USER_DATA], launch->user_data, sizeof(launch->user_data));
    set_scalar_pair(wave, LAUNCH_SHARED_APERTURE, launch->shared_aperture);
    set_scalar_pair(wave, LAUNCH_PRIVATE_APERTURE, launch->private_aperture);
    set_scalar_pair(wave, LAUNCH_SCRATCH_BASE,
                    dispatch->grid.has_scratch ? launch->scratch_base : 0);
    set_scalar_pair(wave, LAUNCH_SCRATCH_OFFSET, 0);
}

__attribute__((noinline)) static bool add_ready_wave(struct engine *engine)
{
    engine->spare_wave_count -= engine->spare_waves != NULL;
    struct wave *wave = engine->spare_waves ? pop_wave(&engine->spare_waves) : wave_create();
    if (!wave) {
        dispatch_stop(engine->dispatch,
                      &(struct shader_result){.status = SHADER_OUT_OF_HOST_MEMORY});
        return false;
    }
    make_ready(engine, wave);
    engine_retire_wave(engine, wave);
    return true;
}

static uint32_t start_bits(const struct shader_dispatch *dispatch)
{
    return bits(dispatch->launch.pgm_rsrc2, RSRC2_START_BITS - 1, 0);
}

static void make_plan(struct start_plan *plan, const struct shader_dispatch *dispatch,
                      const struct workgroup *workgroup)
{
    const uint32_t *size = workgroup->size;
    uint32_t lanes = dispatch->grid.lanes, items = size[0] * size[1] * size[2];
    *plan = (struct start_plan){
        .size = {size[0], size[1], size[2]}, .rsrc2 = start_bits(dispatch), .lanes = lanes};
    struct wave_start first, start;
    for (unsigned i = 0; i < workgroup->wave_count; i++) {
        struct planned_wave *wave = &plan->waves[i];
        uint64_t exec = low_mask(min_u64(items - i * lanes, lanes));
        memcpy(wave->start.words, &exec, sizeof(exec));
        wave->start.words[LAUNCH_WAVE_INDEX - LAUNCH_EXEC] = i;
        describe_start(dispatch->core->device.isa, lanes, plan->rsrc2, size, i, i ? &start : &first,
                       &wave->start.words[LAUNCH_FIRST_IDS - LAUNCH_EXEC]);
        wave->model = i && memcmp(&start, &first, sizeof(start)) != 0 ? i : 0;
    }
}

/* What tells this start from all others of its kernel. It is never zero. */
static uint64_t start_key(const struct start_plan *plan, unsigned model)
{
    uint64_t key = (uint64_t)model << RSRC2_START_BITS | plan->rsrc2;
    for (unsigned i = 0; i < 3; i++)
        key = key * (MAX_WORKGROUP_SIZE + 1) + plan->size[i];
    return key;
}

__attribute__((noinline)) static bool find_first_block(struct engine *engine,
                                                       struct planned_wave *wave)
{
    struct shader_dispatch *dispatch = engine->dispatch;
    const struct start_plan *plan = &engine->plan;
    const struct isa *isa = dispatch->core->device.isa;
    if ((wave->block = plan->waves[wave->model].block))
        return true;

    struct wave_start start;
    uint32_t first_ids[3];
    describe_start(isa, plan->lanes, plan->rsrc2, plan->size, wave->model, &start, first_ids);
    struct block_key key = {dispatch->launch.entry, dispatch->grid.mode, plan->lanes,
                            start_key(plan, wave->model)};
    struct shader_result failure;
    wave->block = find_block(dispatch->code->cache, &engine->spans, key, &start, &failure);
    if (!wave->block) {
        failure.pc = key.pc;
        dispatch_stop(dispatch, &failure);
    }
    return wave->block != NULL;
}

/* Scratch memory is set for each wave by itself, so a dispatch that has it is never chained. */
static void chain_if_compiled(struct start_plan *plan, unsigned wave_count)
{
    for (unsigned i = 0; i < wave_count; i++) {
        struct planned_wave *wave = &plan->waves[i];
        const struct block *block = plan->waves[wave->model].block;
        if (!block || !(wave->start.entry = jit_start_entry(block)))
            return;
        wave->start.next = i + 1 < wave_count ? &wave[1].start : NULL;
    }
    plan->is_chained = true;
}

static struct wave *show_to_observers(struct shader_dispatch *dispatch, struct wave *wave)
{
    const struct observer_list *list = &dispatch->code->observers;
    wave->observer_state = NULL;
    for (unsigned i = 0; i < list->count; i++) {
        struct shader_observer *observer = list->items[i];
        if (observer->begin_wave && !observer->begin_wave(observer, wave)) {
            dispatch_stop(dispatch, &(struct shader_result){.status = SHADER_OUT_OF_HOST_MEMORY});
            return NULL;
        }
    }
    return wave;
}

struct wave *engine_start_wave(struct engine *engine, struct workgroup *workgroup)
{
    struct shader_dispatch *dispatch = engine->dispatch;
    struct start_plan *plan = &engine->plan;
    unsigned index = workgroup->started_waves;
    struct planned_wave *planned = &plan->waves[index];
    if (unlikely(memcmp(plan->size, workgroup->size, sizeof(plan->size)) != 0 ||
                 plan->rsrc2 != start_bits(dispatch) || plan->lanes != dispatch->grid.lanes))
        make_plan(plan, dispatch, workgroup);
    if (unlikely(!planned->block && !find_first_block(engine, planned)) ||
        unlikely(!engine->ready_waves && !add_ready_wave(engine)))
        return NULL;

    if (unlikely(!plan->is_chained) && !dispatch->grid.has_scratch)
        chain_if_compiled(plan, workgroup->wave_count);

    struct wave *wave = pop_wave(&engine->ready_waves);
    wave->next_wave = plan->is_chained ? planned->start.next : NULL;
    memcpy(&wave->scalar[LAUNCH_EXEC], planned->start.words, sizeof(planned->start.words));
    memcpy(&wave->scalar[LAUNCH_WORKGROUP_ID], workgroup->id, sizeof(workgroup->id));
    wave->scalar[LAUNCH_WAVE_COUNT] = workgroup->wave_count;
    if (dispatch->grid.has_scratch) {
        uint64_t slot = (uint64_t)workgroup->slot * dispatch->grid.waves_per_workgroup + index;
        set_scalar_pair(wave, LAUNCH_SCRATCH_OFFSET, slot * dispatch->launch.scratch_wave_size);
    }
    wave->workgroup = workgroup;
    wave->lds = workgroup->lds;
    wave->unwritten = NULL;
    wave->resume = planned->block->steps;
    wave->awaited_phase = NULL;
    wave->barrier_phase = barrier_phase(workgroup) - 1;
    wave->is_queued = wave->is_past_horizon = wave->is_polling = false;
    wave->fuel = TIME_SLICE;
    wave->fingerprints[0] = wave->fingerprints[1] = 0;
    workgroup->waves[workgroup->started_waves++] = wave;
    return unlikely(dispatch->code->observers.count) ? show_to_observers(dispatch, wave) : wave;
}
