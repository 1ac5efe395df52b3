/* As much of ROCr's tool interface as is used here, from hsa_api_trace.h and hsa_ext_amd.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint32_t hsa_status;
enum {
    HSA_SUCCESS = 0,
    HSA_ERROR_INVALID_ALLOCATION = 0x1003,
};

typedef void any_function(void);

struct api_version {
    uint32_t major, table_size, step, reserved;
};

struct api_table {
    struct api_version version;
    any_function *functions[];
};

struct api_tables {
    struct api_version version;
    struct api_table *core, *amd;
};

enum core_function {
    CORE_MEMORY_FREE = 34,
};

enum amd_function {
    AMD_POOL_GET_INFO = 11,
    AMD_POOL_ALLOCATE = 13,
    AMD_POOL_FREE = 14,
    /* ROCm 5.5 put two functions here. Older tables have the rest that much sooner. */
    AMD_FIRST_MOVED = 16,
    AMD_MEMORY_FILL = 24,
    AMD_POINTER_INFO = 28,
    AMD_IPC_MEMORY_CREATE = 30,
    AMD_REGISTER_DEALLOCATION_CALLBACK = 43,
    AMD_EXPORT_DMABUF = 53,
    AMD_ADDRESS_RESERVE = 55,
    AMD_ADDRESS_FREE = 56,
    AMD_ADDRESS_RESERVE_ALIGN = 69,
    AMD_EXPORT_DMABUF_V2 = 73,
};

#define AMD_FUNCTIONS_ADDED 2
#define AMD_FUNCTIONS_BEFORE_MOVE 50 /* no older table has more */

#define POOL_INFO_ACCESSIBLE_BY_ALL 15
#define ADDRESS_NO_REGISTER 1 /* a flag of a reservation: it is for SVM */

/* The start of hsa_amd_pointer_info_t. */
struct pointer_info {
    uint32_t size, type;
    void *agent_base, *host_base;
    size_t size_in_bytes;
};
#define POINTER_TYPE_UNKNOWN 0

struct amd_api {
    hsa_status (*pool_get_info)(uint64_t pool, uint32_t attribute, void *value);
    hsa_status (*pool_allocate)(uint64_t pool, size_t size, uint32_t flags, void **pointer);
    hsa_status (*pool_free)(void *pointer);
    hsa_status (*memory_free)(void *pointer);
    hsa_status (*memory_fill)(void *pointer, uint32_t value, size_t count);
    hsa_status (*pointer_info)(const void *pointer, struct pointer_info *info, void *allocate,
                               uint32_t *agent_count, void *agents);
    hsa_status (*ipc_memory_create)(void *pointer, size_t size, void *handle);
    hsa_status (*register_deallocation_callback)(void *pointer, any_function *callback, void *data);
    hsa_status (*export_dmabuf)(const void *pointer, size_t size, int *fd, uint64_t *offset);
    hsa_status (*export_dmabuf_v2)(const void *pointer, size_t size, int *fd, uint64_t *offset,
                                   uint64_t flags);
    hsa_status (*address_reserve)(void **pointer, size_t size, uint64_t address, uint64_t flags);
    hsa_status (*address_reserve_align)(void **pointer, size_t size, uint64_t address,
                                        uint64_t alignment, uint64_t flags);
    hsa_status (*address_free)(void *pointer, size_t size);
};
