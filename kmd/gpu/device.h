/* One GPU, or one partition of a card. */
#pragma once

#include "kmd/gpu/clock.h"
#include "kmd/observe/timing/meter.h"
#include "kmd/profile/machine.h"

#include <stdatomic.h>

#define LDS_APERTURE ((uint64_t)1 << 48)
#define SCRATCH_APERTURE ((uint64_t)2 << 48)
#define LOWEST_GPU_ADDRESS ((uint64_t)1 << 16)
#define GPU_ADDRESS_LIMIT ((uint64_t)1 << 48)

struct gpu {
    struct gpu_system *system;
    struct memory_manager *memory; /* the system's */
    const struct machine_gpu *info;
    atomic_uint_fast64_t vram_used;
    atomic_uint_fast64_t gtt_used;
    struct gpu_clock clock;
    struct meter meter;
};

/* gpus has an entry for each of the machine's. NULL if none has that id. */
struct gpu *gpu_find(const struct machine *machine, struct gpu *gpus, uint32_t gpu_id);

static inline unsigned gfx_major(const struct gpu *gpu)
{
    return gpu->info->gfx_target_version / 10000;
}
