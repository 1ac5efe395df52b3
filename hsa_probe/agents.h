#pragma once

#include "runtime.h"

struct gpu {
    hsa_agent_t agent;
    uint32_t node;
    char name[64];
    char isa[128]; /* the most specific one */
};

struct gpus {
    struct gpu *items;
    size_t count;
};

/* Describes every agent and collects the GPUs. Fails if there is none. */
bool list_agents(cJSON *report, struct gpus *gpus);
