/* The ABI of the DRM nodes: libdrm's headers, and what the driver has gained since Debian 12's. */
#pragma once

#include <amdgpu_drm.h>
#include <stdint.h>
#include <sys/ioctl.h>

struct amdgpu_gem_va {
    uint32_t handle, pad, operation, flags;
    uint64_t va_address, offset_in_bo, map_size, vm_timeline_point;
    uint32_t vm_timeline_syncobj_out, num_syncobj_handles;
    uint64_t input_fence_syncobj_handles;
};

#define AMDGPU_GEM_VA_REQUEST DRM_IOWR(DRM_COMMAND_BASE + DRM_AMDGPU_GEM_VA, struct amdgpu_gem_va)
#define AMDGPU_GEM_VA_NO_ALLOC (1u << 9)
#define DRM_SYNCOBJ_WAIT_WITH_DEADLINE (1u << 3)

struct syncobj_eventfd {
    uint32_t handle, flags;
    uint64_t point;
    int32_t fd;
    uint32_t pad;
};
#define SYNCOBJ_EVENTFD_REQUEST DRM_IOWR(0xcf, struct syncobj_eventfd)

#define CLIENT_NAME_MAX_LENGTH 64
struct set_client_name {
    uint64_t name_len, name;
};
#define SET_CLIENT_NAME_REQUEST DRM_IOWR(0xd1, struct set_client_name)

struct gem_change_handle {
    uint32_t handle, new_handle;
};
#define GEM_CHANGE_HANDLE_REQUEST DRM_IOWR(0xd2, struct gem_change_handle)

/* Queries of AMDGPU_INFO. */
#define INFO_MAX_IBS 0x22
#define INFO_GPUVM_FAULT 0x23
#define INFO_UQ_FW_AREAS 0x24
