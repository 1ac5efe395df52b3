#include "kmd/shader/exec/core.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kmd/shader/exec/engine.h"
#include "kmd/shader/jit/jit.h"
#include "kmd/shader/steps/fetch.h"
#include "kmd/shader/steps/lanes/lanes.h"

/* Compiling a block takes about as long as running its steps this often. */
#define DEFAULT_COMPILE_AFTER 200
#define CODE_LIMIT (256 * MIB)

enum {
    KEPT_WORKGROUPS = 16
};

enum lane_width shader_host_width(void)
{
    return host_lane_width(WIDTH_BEST);
}

struct shader_core *shader_core_create(const struct shader_core_config *config)
{
    const struct isa *isa = isa_for_target(config->gfx_target_version);
    struct shader_core *core = isa ? calloc(1, sizeof(*core)) : NULL;
    if (!core)
        return NULL;
    core->config = *config;
    core->device.isa = isa;
    core->device.counter_khz = config->counter_khz;
    core->width = host_lane_width(config->max_width);
    pthread_mutex_init(&core->device.gws_lock, NULL);
    pthread_mutex_init(&core->lock, NULL);
    return core;
}

const struct shader_core_config *shader_core_config(const struct shader_core *core)
{
    return &core->config;
}

static void destroy_code(struct shared_code *code)
{
    if (code->cache)
        code_cache_destroy(code->cache);
    jit_destroy(code->jit);
    free(code);
}

static struct observer_list list_observers(const struct shader_core_config *config, bool is_metered)
{
    struct observer_list list = {0};
    if (is_metered)
        list.items[list.count++] = config->meter;
    for (size_t i = 0; i < SHADER_MAX_OBSERVERS; i++)
        if (config->observers[i])
            list.items[list.count++] = config->observers[i];
    return list;
}

static bool all_allow_compiling(const struct observer_list *list)
{
    for (unsigned i = 0; i < list->count; i++)
        if (!list->items[i]->allows_compiling)
            return false;
    return true;
}

static struct shared_code *create_code(const struct shader_core *core, uint64_t generation,
                                       bool is_metered)
{
    const struct shader_core_config *config = &core->config;
    struct shared_code *code = calloc(1, sizeof(*code));
    if (!code)
        return NULL;
    uint32_t hot_after = config->compile_after ? config->compile_after : DEFAULT_COMPILE_AFTER;
    code->generation = generation;
    code->users = 1; /* the core */
    code->observers = list_observers(config, is_metered);
    if (all_allow_compiling(&code->observers) && !config->shuffles)
        code->jit = jit_create(core->width, hot_after);
    code->cache = code_cache_create(&(struct code_cache_config){
        .isa = core->device.isa,
        .width = core->width,
        .exact_arithmetic = config->exact_arithmetic,
        .observers = code->observers,
        .shuffles = config->shuffles,
        .when_hot = code->jit ? jit_enter_block : NULL,
        .hot_after = hot_after,
    });
    if (code->cache)
        return code;
    destroy_code(code);
    return NULL;
}

/* Needs the lock. */
static void release_code(struct shared_code *code)
{
    if (code && --code->users == 0)
        destroy_code(code);
}

/* The limit holds only between dispatches, so that no kernel is too large to stay translated. */
static bool is_due_for_renewal(const struct shader_core *core, const struct shared_code *code,
                               uint64_t generation, uint64_t entry)
{
    return !code || code->generation != generation ||
           (entry != core->last_entry &&
            code_cache_size(code->cache) + jit_size(code->jit) > CODE_LIMIT);
}

/* Needs the lock. Dispatches that still run the old code keep it until they stop. */
static struct shared_code *renew_code(struct shader_core *core, struct shared_code *code,
                                      uint64_t generation, bool is_metered)
{
    if (code && code->users == 1) {
        code_cache_clear(code->cache);
        jit_clear(code->jit);
        code->generation = generation;
        return code;
    }
    release_code(code);
    return create_code(core, generation, is_metered);
}

struct shared_code *core_take_code(struct shader_core *core, const struct shader_launch *launch)
{
    bool is_metered = launch->meter_state != NULL;
    struct shared_code **kept = is_metered ? &core->metered_code : &core->plain_code;
    pthread_mutex_lock(&core->lock);
    uint64_t generation = atomic_load(&core->config.memory->code_generation);
    if (is_due_for_renewal(core, *kept, generation, launch->entry))
        *kept = renew_code(core, *kept, generation, is_metered);
    core->last_entry = launch->entry;
    struct shared_code *code = *kept;
    if (code)
        code->users++;
    pthread_mutex_unlock(&core->lock);
    return code;
}

void core_return_code(struct shader_core *core, struct shared_code *code)
{
    pthread_mutex_lock(&core->lock);
    release_code(code);
    pthread_mutex_unlock(&core->lock);
}

struct engine *core_take_engine(struct shader_core *core)
{
    pthread_mutex_lock(&core->lock);
    struct engine *engine = core->idle_engines;
    if (engine)
        core->idle_engines = engine->next_idle;
    pthread_mutex_unlock(&core->lock);
    return engine ? engine : engine_create(core->config.memory);
}

void core_return_engine(struct shader_core *core, struct engine *engine)
{
    pthread_mutex_lock(&core->lock);
    engine->next_idle = core->idle_engines;
    core->idle_engines = engine;
    pthread_mutex_unlock(&core->lock);
}

void shader_describe_instruction(struct shader_core *core, uint64_t pc, char *text, size_t size)
{
    struct shader_result result = {.pc = pc};
    struct engine *engine = core_take_engine(core);
    if (engine) {
        span_cache_clear(&engine->spans);
        describe_instruction(core->device.isa, &engine->spans, &result);
        core_return_engine(core, engine);
    }
    snprintf(text, size, "%s", result.detail);
}

static void destroy_workgroup(struct shader_core *core, struct workgroup *workgroup)
{
    for (size_t i = 0; workgroup->observer_state && i < SHADER_MAX_OBSERVERS; i++) {
        const struct shader_observer *observer = core->config.observers[i];
        if (observer && observer->free_workgroup_state)
            observer->free_workgroup_state(workgroup->observer_state);
    }
    free(workgroup->lds);
    free(workgroup);
}

static bool reserve_lds(struct workgroup *workgroup, uint32_t size)
{
    if (size <= workgroup->lds_capacity)
        return true;
    free(workgroup->lds);
    workgroup->lds = aligned_alloc(64, size + LDS_PADDING);
    workgroup->lds_capacity = size;
    return workgroup->lds && memset(workgroup->lds, 0, size + LDS_PADDING);
}

struct workgroup *core_take_workgroup(struct shader_core *core, uint32_t lds_size)
{
    pthread_mutex_lock(&core->lock);
    struct workgroup *workgroup = core->spare_workgroups;
    if (workgroup) {
        core->spare_workgroups = workgroup->next;
        core->spare_workgroup_count--;
    }
    pthread_mutex_unlock(&core->lock);
    if (!workgroup && (workgroup = aligned_alloc(alignof(struct workgroup), sizeof(*workgroup))))
        memset(workgroup, 0, sizeof(*workgroup));
    if (!workgroup || reserve_lds(workgroup, lds_size))
        return workgroup;
    destroy_workgroup(core, workgroup);
    return NULL;
}

void core_return_workgroups(struct shader_core *core, struct workgroup *list)
{
    pthread_mutex_lock(&core->lock);
    while (list) {
        struct workgroup *workgroup = list;
        list = list->next;
        for (unsigned i = 0; i < workgroup->started_waves; i++)
            if (workgroup->waves[i])
                wave_destroy(workgroup->waves[i]);
        workgroup->started_waves = 0;
        if (core->spare_workgroup_count == KEPT_WORKGROUPS) {
            destroy_workgroup(core, workgroup);
            continue;
        }
        workgroup->next = core->spare_workgroups;
        core->spare_workgroups = workgroup;
        core->spare_workgroup_count++;
    }
    pthread_mutex_unlock(&core->lock);
}

void shader_core_destroy(struct shader_core *core)
{
    if (!core)
        return;
    while (core->idle_engines)
        engine_destroy(core_take_engine(core));
    while (core->spare_workgroups)
        destroy_workgroup(core, core_take_workgroup(core, 0));
    release_code(core->plain_code);
    release_code(core->metered_code);
    pthread_mutex_destroy(&core->lock);
    pthread_mutex_destroy(&core->device.gws_lock);
    free(core);
}
