/* The answer to AMDGPU_INFO_GPUVM_FAULT. */
#pragma once

#include "kmd/gpu/memory/vm_fault.h"
#include "kmd/profile/machine.h"

/* Linux's struct drm_amdgpu_info_gpuvm_fault. */
struct fault_info {
    uint64_t address;
    uint32_t status; /* the register VM_L2_PROTECTION_FAULT_STATUS */
    uint32_t hub;
};

/* All zero if there has been no fault. */
struct fault_info describe_fault(const struct machine_gpu *gpu, struct vm_fault fault);
