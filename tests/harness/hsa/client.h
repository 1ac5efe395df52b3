/* What the HSA programs here share. Each is built once and runs on every stack. */
#pragma once

#include "tests/harness/check.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#define CHECK_HSA(call) check_status(call, #call, __FILE__, __LINE__)

static inline void check_status(hsa_status_t status, const char *call, const char *file, int line)
{
    if (status == HSA_STATUS_SUCCESS || status == HSA_STATUS_INFO_BREAK)
        return;
    fprintf(stderr, "%s:%d: status %#x from %s\n", file, line, status, call);
    _Exit(1);
}

struct agent_search {
    hsa_device_type_t type;
    hsa_agent_t agent;
};

static inline hsa_status_t match_agent(hsa_agent_t agent, void *data)
{
    struct agent_search *search = data;
    hsa_device_type_t type;
    CHECK_HSA(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
    search->agent = agent;
    return type == search->type ? HSA_STATUS_INFO_BREAK : HSA_STATUS_SUCCESS;
}

static inline hsa_agent_t first_agent(hsa_device_type_t type)
{
    struct agent_search search = {.type = type};
    CHECK(hsa_iterate_agents(match_agent, &search) == HSA_STATUS_INFO_BREAK);
    return search.agent;
}

struct pool_search {
    uint32_t flag;
    hsa_amd_memory_pool_t pool;
};

static inline hsa_status_t match_pool(hsa_amd_memory_pool_t pool, void *data)
{
    struct pool_search *search = data;
    uint32_t flags = 0;
    CHECK_HSA(hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags));
    search->pool = pool;
    return flags & search->flag ? HSA_STATUS_INFO_BREAK : HSA_STATUS_SUCCESS;
}

/* The agent's first pool with an HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_*. */
static inline hsa_amd_memory_pool_t first_pool(hsa_agent_t agent, uint32_t flag)
{
    struct pool_search search = {.flag = flag};
    CHECK(hsa_amd_agent_iterate_memory_pools(agent, match_pool, &search) == HSA_STATUS_INFO_BREAK);
    return search.pool;
}
