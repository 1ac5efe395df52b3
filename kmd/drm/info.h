/* DRM_IOCTL_AMDGPU_INFO: the queries that describe a device. */
#pragma once

#include "kmd/abi/drm.h"
#include "kmd/gpu/memory/usage.h"
#include "kmd/gpu/memory/vm_fault.h"
#include "kmd/gpu/system.h"
#include "kmd/profile/machine.h"

/* What queries report that is not in the profile. */
struct live_readings {
    struct memory_usage usage;
    uint64_t timestamp;
    struct vm_fault fault; /* the last in the file's address space */
};

/* Writes the answer to query->return_pointer. Returns 0 or a negative errno. */
int drm_answer_info(const struct machine *machine, const struct machine_gpu *gpu,
                    const struct live_readings *live, const struct drm_amdgpu_info *query);
