/*
 * Stands in front of ROCr's allocators, through its tool interface. ROCr carves small allocations
 * out of large ones, so only here is their size known.
 */
#include <sys/mman.h>

#include "kmd/base/host_pages.h"
#include "kmd/base/random.h"
#include "kmd/base/util.h"
#include "kmd/hsa_tool/api_table.h"
#include "kmd/hsa_tool/quarantine.h"
#include "kmd/observe/tool_hooks.h"

#define EXPORT __attribute__((visibility("default")))

/* ROCr looks for this name among the loaded libraries. */
EXPORT const uint32_t HSA_AMD_TOOL_PRIORITY = 100;

static const struct tool_hooks *hooks;
static struct amd_api next;

/* The gap follows the block, since the runtime knows a block only by its start. */
static size_t size_to_take(size_t size)
{
    bool has_gap = hooks->checks_bounds && size && size < SIZE_MAX / 2;
    return has_gap ? round_up_to_host_page(size) + round_up_to_host_page(ALLOCATION_GAP) : size;
}

/* It depends on no order, as threads may allocate in any. */
static uint32_t garbage_for(size_t size)
{
    uint64_t state = hooks->seed ^ size << 32;
    return (uint32_t)next_random(&state) | 0x01010101;
}

static hsa_status pool_allocate(uint64_t pool, size_t size, uint32_t flags, void **pointer)
{
    size_t taken = size_to_take(size);
    hsa_status status = next.pool_allocate(pool, taken, flags, pointer);
    if (status != HSA_SUCCESS && quarantine_empty())
        status = next.pool_allocate(pool, taken, flags, pointer);
    if (status != HSA_SUCCESS && taken != size)
        status = next.pool_allocate(pool, taken = size, flags, pointer);
    if (status != HSA_SUCCESS)
        return status;

    bool is_host = false;
    next.pool_get_info(pool, POOL_INFO_ACCESSIBLE_BY_ALL, &is_host);
    /* The runtimes keep their own structures in host memory, and may count on its zeros. */
    if (hooks->wants_garbage && !is_host)
        next.memory_fill(*pointer, garbage_for(size), div_round_up(min_u64(size, MAX_GARBAGE), 4));
    hooks->allocated((uintptr_t)*pointer, size, taken,
                     is_host ? ALLOCATION_HOST : ALLOCATION_DEVICE);
    return status;
}

static void release_block(void *pointer, uint64_t taken)
{
    (void)taken;
    hooks->released((uintptr_t)pointer);
    next.pool_free(pointer);
}

static void release_addresses(void *pointer, uint64_t taken)
{
    hooks->released((uintptr_t)pointer);
    next.address_free(pointer, taken);
}

/* False if it is no allocation that was seen here. */
static bool free_if_known(void *pointer, releaser *release, hsa_status *status)
{
    uint64_t size, taken;
    if (!hooks->find((uintptr_t)pointer, &size, &taken))
        return false;
    enum freeing freeing = hooks->freed((uintptr_t)pointer);
    *status = freeing == FREED_TWICE ? HSA_ERROR_INVALID_ALLOCATION : HSA_SUCCESS;
    if (freeing == FREED && hooks->checks_bounds)
        quarantine_add(pointer, taken, release);
    else if (freeing != FREED_TWICE)
        release(pointer, taken);
    return true;
}

static hsa_status pool_free(void *pointer)
{
    hsa_status status;
    return free_if_known(pointer, release_block, &status) ? status : next.pool_free(pointer);
}

static hsa_status memory_free(void *pointer)
{
    hsa_status status;
    return free_if_known(pointer, release_block, &status) ? status : next.memory_free(pointer);
}

/* HIP reserves the addresses of managed memory so. */
static bool is_managed(uint64_t address, uint64_t flags)
{
    return flags & ADDRESS_NO_REGISTER && !address;
}

/* A hint for the runtime that leaves a gap before the block too. Zero for none. */
static uint64_t address_after_gap(size_t taken, uint64_t alignment)
{
    alignment = max_u64(alignment, host_page_size());
    size_t size = ALLOCATION_GAP + taken + 2 * alignment; /* the runtime maps more, to align it */
    void *room = hooks->checks_bounds
                     ? mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                     : MAP_FAILED;
    if (room == MAP_FAILED)
        return 0;
    munmap(room, size);
    return round_up((uintptr_t)room + ALLOCATION_GAP, alignment);
}

static hsa_status address_reserve(void **pointer, size_t size, uint64_t address, uint64_t flags)
{
    if (!is_managed(address, flags))
        return next.address_reserve(pointer, size, address, flags);
    size_t taken = size_to_take(size);
    hsa_status status = next.address_reserve(pointer, taken, address_after_gap(taken, 0), flags);
    if (status == HSA_SUCCESS)
        hooks->allocated((uintptr_t)*pointer, size, taken, ALLOCATION_MANAGED);
    return status;
}

static hsa_status address_reserve_align(void **pointer, size_t size, uint64_t address,
                                        uint64_t alignment, uint64_t flags)
{
    if (!is_managed(address, flags))
        return next.address_reserve_align(pointer, size, address, alignment, flags);
    size_t taken = size_to_take(size);
    hsa_status status = next.address_reserve_align(
        pointer, taken, address_after_gap(taken, alignment), alignment, flags);
    if (status == HSA_SUCCESS)
        hooks->allocated((uintptr_t)*pointer, size, taken, ALLOCATION_MANAGED);
    return status;
}

static hsa_status address_free(void *pointer, size_t size)
{
    hsa_status status;
    return free_if_known(pointer, release_addresses, &status) ? status
                                                              : next.address_free(pointer, size);
}

/* Keeps the gap out of the program's sight. */
static hsa_status pointer_info(const void *pointer, struct pointer_info *info, void *allocate,
                               uint32_t *agent_count, void *agents)
{
    hsa_status status = next.pointer_info(pointer, info, allocate, agent_count, agents);
    if (status != HSA_SUCCESS || info->size < sizeof *info || info->type == POINTER_TYPE_UNKNOWN)
        return status;
    uint64_t start = (uintptr_t)(info->agent_base ? info->agent_base : info->host_base), size,
             taken;
    if (hooks->find(start, &size, &taken) && info->size_in_bytes == taken) {
        info->size_in_bytes = size;
        if ((uintptr_t)pointer - start >= round_up_to_host_page(size))
            info->type = POINTER_TYPE_UNKNOWN;
    }
    return status;
}

static hsa_status register_deallocation_callback(void *pointer, any_function *callback, void *data)
{
    hooks->awaited((uintptr_t)pointer);
    return next.register_deallocation_callback(pointer, callback, data);
}

/* ROCr shares only whole blocks. */
static hsa_status ipc_memory_create(void *pointer, size_t size, void *handle)
{
    uint64_t asked, taken;
    bool is_whole = hooks->find((uintptr_t)pointer, &asked, &taken) &&
                    round_up_to_host_page(size) == round_up_to_host_page(asked);
    hooks->exported((uintptr_t)pointer);
    return next.ipc_memory_create(pointer, is_whole && taken != asked ? taken : size, handle);
}

static hsa_status export_dmabuf(const void *pointer, size_t size, int *fd, uint64_t *offset)
{
    hooks->exported((uintptr_t)pointer);
    return next.export_dmabuf(pointer, size, fd, offset);
}

static hsa_status export_dmabuf_v2(const void *pointer, size_t size, int *fd, uint64_t *offset,
                                   uint64_t flags)
{
    hooks->exported((uintptr_t)pointer);
    return next.export_dmabuf_v2(pointer, size, fd, offset, flags);
}

static size_t function_count(const struct api_table *table)
{
    return (table->version.table_size - sizeof table->version) / sizeof *table->functions;
}

/* Returns what was there. NULL if this runtime has no such function, or to leave it in place. */
static any_function *exchange(struct api_table *table, size_t index, any_function *replacement)
{
    if (index >= function_count(table))
        return NULL;
    any_function *previous = table->functions[index];
    if (replacement)
        table->functions[index] = replacement;
    return previous;
}

static size_t amd_index(const struct api_table *table, enum amd_function function)
{
    bool is_old = function_count(table) <= AMD_FUNCTIONS_BEFORE_MOVE;
    return is_old && function >= AMD_FIRST_MOVED ? function - AMD_FUNCTIONS_ADDED : function;
}

EXPORT tool_connector kmd_hsa_tool_connect;
EXPORT bool OnLoad(struct api_tables *tables, uint64_t version, uint64_t failed_count,
                   const char *const *failed_names);
EXPORT void OnUnload(void);

void kmd_hsa_tool_connect(const struct tool_hooks *given)
{
    hooks = given;
}

bool OnLoad(struct api_tables *tables, uint64_t version, uint64_t failed_count,
            const char *const *failed_names)
{
    (void)version, (void)failed_count, (void)failed_names;
    struct api_table *amd = tables->amd;
    /* HSA_TOOLS_LIB names it to a child that checks nothing, and to a ROCr that has found it. */
    if (!hooks || next.pool_allocate)
        return true;
#define TAKE(name, function, replacement)                                                          \
    next.name = (__typeof__(next.name))exchange(amd, amd_index(amd, function),                     \
                                                (any_function *)(replacement))
#define REPLACE(name, function) TAKE(name, function, name)
    TAKE(pool_get_info, AMD_POOL_GET_INFO, NULL);
    TAKE(memory_fill, AMD_MEMORY_FILL, NULL);
    REPLACE(pool_allocate, AMD_POOL_ALLOCATE);
    REPLACE(pool_free, AMD_POOL_FREE);
    REPLACE(pointer_info, AMD_POINTER_INFO);
    REPLACE(ipc_memory_create, AMD_IPC_MEMORY_CREATE);
    REPLACE(register_deallocation_callback, AMD_REGISTER_DEALLOCATION_CALLBACK);
    REPLACE(export_dmabuf, AMD_EXPORT_DMABUF);
    REPLACE(export_dmabuf_v2, AMD_EXPORT_DMABUF_V2);
    REPLACE(address_reserve, AMD_ADDRESS_RESERVE);
    REPLACE(address_reserve_align, AMD_ADDRESS_RESERVE_ALIGN);
    REPLACE(address_free, AMD_ADDRESS_FREE);
    next.memory_free = (__typeof__(next.memory_free))exchange(tables->core, CORE_MEMORY_FREE,
                                                              (any_function *)memory_free);
    hooks->loaded();
    return true;
}

void OnUnload(void)
{
    if (!next.pool_allocate)
        return;
    quarantine_forget();
    hooks->unloaded();
    next.pool_allocate = NULL;
}
