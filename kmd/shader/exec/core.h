/* The compute units of one GPU. They keep what is worth keeping from one dispatch to the next. */
#pragma once

#include "kmd/shader/steps/code_cache.h"
#include "kmd/shader/wave/device.h"

/* All that was made from one state of the GPU's code. It lasts while a dispatch runs on it. */
struct shared_code {
    struct code_cache *cache;
    struct jit *jit; /* or NULL */
    struct observer_list observers;
    uint64_t generation;
    unsigned users; /* under the core's lock */
};

struct shader_core {
    struct shader_core_config config;
    struct device device;
    enum lane_width width;

    pthread_mutex_t lock; /* for all below */
    struct shared_code *plain_code, *metered_code;
    uint64_t last_entry; /* of the kernel that took the code last */
    struct engine *idle_engines;
    struct workgroup *spare_workgroups;
    unsigned spare_workgroup_count;
};

/* Each of these gives NULL if memory is short. */
struct shared_code *core_take_code(struct shader_core *core, const struct shader_launch *launch);
struct engine *core_take_engine(struct shader_core *core);
struct workgroup *core_take_workgroup(struct shader_core *core, uint32_t lds_size);

void core_return_code(struct shader_core *core, struct shared_code *code);
void core_return_engine(struct shader_core *core, struct engine *engine);
/* Takes a list of them, and destroys any waves that they still have. */
void core_return_workgroups(struct shader_core *core, struct workgroup *list);
