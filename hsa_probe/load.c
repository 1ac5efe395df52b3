#include "load.h"

#include "code_object.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static hsa_status_t add_kernel(hsa_executable_t executable, hsa_agent_t agent,
                               hsa_executable_symbol_t symbol, void *kernels)
{
    (void)executable, (void)agent;
    static const struct {
        const char *key;
        hsa_executable_symbol_info_t attribute;
    } sizes[] = {
        {"kernarg_size", HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE},
        {"lds_size", HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE},
        {"scratch_size", HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE},
    };
    hsa_symbol_kind_t kind;
    TRY(hsa.executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_TYPE, &kind));
    if (kind != HSA_SYMBOL_KIND_KERNEL)
        return HSA_STATUS_SUCCESS;

    uint32_t length;
    TRY(hsa.executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH, &length));
    char *name = calloc((size_t)length + 1, 1);
    if (!name)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    hsa_status_t status =
        hsa.executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_NAME, name);
    /* The symbol is that of the kernel's descriptor. */
    if (length >= 3 && strcmp(name + length - 3, ".kd") == 0)
        name[length - 3] = '\0';
    cJSON *kernel = append_object(kernels);
    add_text(kernel, "name", name);
    free(name);
    TRY(status);

    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        uint32_t size;
        TRY(hsa.executable_symbol_get_info(symbol, sizes[i].attribute, &size));
        cJSON_AddNumberToObject(kernel, sizes[i].key, size);
    }
    return HSA_STATUS_SUCCESS;
}

static bool list_kernels(cJSON *entry, hsa_executable_t executable, const struct gpu *gpu)
{
    if (cJSON_HasObjectItem(entry, "kernels"))
        return true;
    cJSON *kernels = cJSON_AddArrayToObject(entry, "kernels");
    return succeeded(
        entry, "list its kernels",
        hsa.executable_iterate_agent_symbols(executable, gpu->agent, add_kernel, kernels));
}

static bool compare(const struct code_object *object, const struct gpu *gpu, uint64_t delta,
                    char *expected, char *actual)
{
    size_t size = object->end - object->start;
    if (!code_object_image(object, delta, expected))
        return false;
    /* So that a copy that skips any byte cannot pass. */
    for (size_t i = 0; i < size; i++)
        actual[i] = ~expected[i];
    if (!succeeded(object->entry, "read it back",
                   hsa.memory_copy(actual, (void *)(object->start + delta), size)))
        return false;

    for (size_t i = 0; i < size; i++) {
        if (actual[i] != expected[i])
            return fail(object->entry, MISMATCH,
                        "agent %u holds 0x%02hhx at address %#" PRIx64 ", and the file 0x%02hhx",
                        gpu->node, actual[i], object->start + i, expected[i]);
    }
    return true;
}

static bool verify(const struct code_object *object, const struct gpu *gpu,
                   hsa_loaded_code_object_t loaded)
{
    uint64_t delta;
    if (!succeeded(object->entry, "find where it is loaded",
                   hsa.loader.hsa_ven_amd_loader_loaded_code_object_get_info(
                       loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_DELTA, &delta)))
        return false;
    size_t size = object->end - object->start;
    char *images = calloc(2, size);
    bool equal = images ? compare(object, gpu, delta, images, images + size)
                        : fail(object->entry, RUNTIME_ERROR, "cannot read it back: %m");
    free(images);
    return equal;
}

static bool is_for_another_gpu(const struct target *target, const struct gpu *gpu,
                               hsa_status_t status)
{
    if (status == HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS ||
        status == HSA_STATUS_ERROR_INVALID_ISA_NAME)
        return true;
    /* A runtime calls a code object invalid if it has never heard of the target. */
    return status == HSA_STATUS_ERROR_INVALID_CODE_OBJECT && !gpu_has_isa(gpu, target->processor);
}

static enum attempt load_into(hsa_executable_t executable, hsa_code_object_reader_t reader,
                              const struct code_object *object, const struct gpu *gpu)
{
    hsa_loaded_code_object_t loaded;
    hsa_status_t status =
        hsa.executable_load_agent_code_object(executable, gpu->agent, reader, NULL, &loaded);
    if (is_for_another_gpu(&object->target, gpu, status))
        return UNSUITED;
    /* Only some runtimes refuse these; the others leave a kernel that faults. */
    if (object->undefined[0]) {
        fail(object->entry, UNDEFINED_SYMBOL, "undefined symbol: %s", object->undefined);
        return FAILED;
    }
    char action[64];
    snprintf(action, sizeof action, "load this version %d code object", object->target.version);
    return succeeded(object->entry, action, status) &&
                   succeeded(object->entry, "freeze it", hsa.executable_freeze(executable, NULL)) &&
                   list_kernels(object->entry, executable, gpu) && verify(object, gpu, loaded)
               ? VERIFIED
               : FAILED;
}

static enum attempt load_on(const struct gpu *gpu, hsa_code_object_reader_t reader,
                            const struct code_object *object)
{
    hsa_executable_t executable;
    if (!succeeded(object->entry, "create an executable",
                   hsa.executable_create_alt(HSA_PROFILE_FULL,
                                             HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL,
                                             &executable)))
        return FAILED;
    enum attempt attempt = load_into(executable, reader, object, gpu);
    hsa.executable_destroy(executable);
    return attempt;
}

static enum attempt load_on_all(const struct code_object *object, const struct target *target,
                                const struct gpus *gpus)
{
    hsa_code_object_reader_t reader;
    if (!succeeded(object->entry, "read it",
                   hsa.code_object_reader_create_from_memory(object->file.bytes, object->file.size,
                                                             &reader)))
        return FAILED;
    cJSON *nodes = cJSON_AddArrayToObject(object->entry, "nodes");
    enum attempt attempt = UNSUITED;
    for (size_t i = 0; i < gpus->count && attempt != FAILED; i++) {
        const struct gpu *gpu = &gpus->items[i];
        attempt = gpu_fit(gpu, target) == MAY_FIT ? load_on(gpu, reader, object) : UNSUITED;
        if (attempt == VERIFIED)
            cJSON_AddItemToArray(nodes, cJSON_CreateNumber(gpu->node));
    }
    hsa.code_object_reader_destroy(reader);
    return attempt == FAILED ? FAILED : nodes->child ? VERIFIED : UNSUITED;
}

enum attempt load_code_object(struct span data, const struct target *target,
                              const struct gpus *gpus, cJSON *entry)
{
    struct code_object object = {.entry = entry};
    enum attempt attempt = FAILED;
    if (code_object_open(&object, data)) {
        blame_crash_on(entry);
        attempt = load_on_all(&object, target, gpus);
        blame_crash_on(NULL);
    }
    if (attempt == VERIFIED) {
        cJSON_ReplaceItemInObject(entry, "verified", cJSON_CreateTrue());
        cJSON_AddNumberToObject(entry, "verified_bytes", object.end - object.start);
    }
    code_object_close(&object);
    return attempt;
}
