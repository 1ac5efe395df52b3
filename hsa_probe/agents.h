#pragma once

#include "runtime.h"
#include "target.h"

struct gpu {
    hsa_agent_t agent;
    uint32_t node;
    char name[64];
    const cJSON *isas;    /* their names, in the report */
    struct target target; /* of the most specific one */
};

struct gpus {
    struct gpu *items;
    size_t count;
};

/* How near a target comes to fitting a GPU, from the furthest. */
enum fit {
    OTHER_PROCESSOR,
    OTHER_FEATURES,
    MAY_FIT, /* the runtime decides */
};

enum fit gpu_fit(const struct gpu *gpu, const struct target *target);

/* Whether the runtime lists an ISA of that processor, generic or not, for the GPU. */
bool gpu_has_isa(const struct gpu *gpu, const char *processor);

/* Describes every agent and collects the GPUs. Fails if there is none. */
bool list_agents(cJSON *report, struct gpus *gpus);
