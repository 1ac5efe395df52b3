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
