#include "agents.h"

#include <stdlib.h>
#include <string.h>

struct listing {
    cJSON *agents;
    struct gpus *gpus;
};

static hsa_status_t add_isa(hsa_isa_t isa, void *isas)
{
    uint32_t length;
    TRY(hsa.isa_get_info_alt(isa, HSA_ISA_INFO_NAME_LENGTH, &length));
    char *name = calloc(length + 1, 1);
    hsa_status_t status = name ? hsa.isa_get_info_alt(isa, HSA_ISA_INFO_NAME, name)
                               : HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    if (status == HSA_STATUS_SUCCESS)
        add_text(isas, NULL, name);
    free(name);
    return status;
}

static hsa_status_t add_pool(hsa_amd_memory_pool_t pool, void *pools)
{
    static const char *const segments[] = {"global", "readonly", "private", "group"};
    static const char *const flag_names[] = {"kernarg", "fine_grained", "coarse_grained",
                                             "extended_fine_grained"};
    hsa_amd_segment_t segment;
    size_t size;
    uint32_t flags = 0;
    TRY(hsa.amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment));
    TRY(hsa.amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SIZE, &size));
    if (segment == HSA_AMD_SEGMENT_GLOBAL)
        TRY(hsa.amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags));

    cJSON *entry = append_object(pools);
    add_text(entry, "segment", segment <= HSA_AMD_SEGMENT_GROUP ? segments[segment] : "other");
    cJSON_AddNumberToObject(entry, "size", size);
    cJSON *names = cJSON_AddArrayToObject(entry, "flags");
    for (size_t bit = 0; bit < sizeof flag_names / sizeof *flag_names; bit++) {
        if (flags >> bit & 1)
            add_text(names, NULL, flag_names[bit]);
    }
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t add_gpu(struct gpus *gpus, struct gpu *gpu, cJSON *entry, cJSON *isas)
{
    uint32_t wavefront_size;
    TRY(hsa.agent_get_info(gpu->agent, HSA_AGENT_INFO_WAVEFRONT_SIZE, &wavefront_size));
    cJSON_AddNumberToObject(entry, "wavefront_size", wavefront_size);
    TRY(hsa.agent_iterate_isas(gpu->agent, add_isa, isas));
    gpu->isas = isas;
    gpu->target = target_named(isas->child ? isas->child->valuestring : gpu->name);

    struct gpu *items = reallocarray(gpus->items, gpus->count + 1, sizeof *items);
    if (!items)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    gpus->items = items;
    items[gpus->count++] = *gpu;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t add_agent(hsa_agent_t agent, void *data)
{
    struct listing *listing = data;
    struct gpu gpu = {.agent = agent};
    hsa_device_type_t type;
    char product[65] = ""; /* the runtime may fill 64 bytes and not end them */
    uint32_t compute_units;
    TRY(hsa.agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
    TRY(hsa.agent_get_info(agent, HSA_AGENT_INFO_NODE, &gpu.node));
    TRY(hsa.agent_get_info(agent, HSA_AGENT_INFO_NAME, gpu.name));
    TRY(hsa.agent_get_info(agent, (int)HSA_AMD_AGENT_INFO_PRODUCT_NAME, product));
    TRY(hsa.agent_get_info(agent, (int)HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, &compute_units));
    gpu.name[sizeof gpu.name - 1] = '\0';

    cJSON *entry = append_object(listing->agents);
    cJSON_AddNumberToObject(entry, "node", gpu.node);
    add_text(entry, "type",
             type == HSA_DEVICE_TYPE_GPU   ? "GPU"
             : type == HSA_DEVICE_TYPE_CPU ? "CPU"
                                           : "other");
    add_text(entry, "name", gpu.name);
    add_text(entry, "product", product);
    cJSON_AddNumberToObject(entry, "compute_units", compute_units);
    cJSON *isas = cJSON_AddArrayToObject(entry, "isas");
    if (type == HSA_DEVICE_TYPE_GPU)
        TRY(add_gpu(listing->gpus, &gpu, entry, isas));
    return hsa.amd_agent_iterate_memory_pools(agent, add_pool,
                                              cJSON_AddArrayToObject(entry, "pools"));
}

bool gpu_has_isa(const struct gpu *gpu, const char *processor)
{
    for (const cJSON *isa = gpu->isas->child; isa; isa = isa->next) {
        struct target target = target_named(isa->valuestring);
        if (strcmp(target.processor, processor) == 0)
            return true;
    }
    return false;
}

enum fit gpu_fit(const struct gpu *gpu, const struct target *target)
{
    if (gpu_has_isa(gpu, target->processor))
        return features_conflict(target, &gpu->target) ? OTHER_FEATURES : MAY_FIT;
    /* ROCr 6.3 lists no generic ISA beside the GPU's own. */
    if (target_is_generic(target) && cJSON_GetArraySize(gpu->isas) <= 1)
        return MAY_FIT;
    /* The runtime may be newer than this program. */
    return target->version && !target->is_known ? MAY_FIT : OTHER_PROCESSOR;
}

bool list_agents(cJSON *report, struct gpus *gpus)
{
    struct listing listing = {cJSON_GetObjectItem(report, "agents"), gpus};
    if (!succeeded(report, "list the agents", hsa.iterate_agents(add_agent, &listing)))
        return false;
    return gpus->count || fail(report, NO_GPU,
                               "no GPU: the runtime lists none; it may be older than the GPU, or "
                               "ROCR_VISIBLE_DEVICES may hide it");
}
