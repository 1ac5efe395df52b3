/* The emulated machine: a validated profile with every derived value filled in. Immutable. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MACHINE_MAX_GPUS 64

/* One KFD GPU node. Fields named as in the node's properties file hold the value shown there. */
struct machine_gpu {
    unsigned index;   /* in machine.gpus */
    unsigned node_id; /* in the KFD topology, where CPU nodes come first */
    uint32_t gpu_id;
    uint32_t drm_render_minor;
    uint32_t drm_card_minor;     /* N of /dev/dri/cardN */
    uint32_t gfx_target_version; /* 90402 for gfx942 */
    uint64_t hive_id;
    bool is_apu;

    uint32_t num_xcc;
    uint32_t array_count;
    uint32_t simd_arrays_per_engine;
    uint32_t cu_per_simd_array;
    uint32_t simd_count;
    uint32_t simd_per_cu;
    uint32_t max_waves_per_simd;
    uint32_t max_slots_scratch_cu;
    uint32_t lds_size_in_kb;
    uint32_t num_gws;

    uint32_t num_cp_queues;
    uint32_t num_sdma_engines;
    uint32_t num_sdma_xgmi_engines;
    uint32_t num_sdma_queues_per_engine;
    uint32_t cwsr_size;
    uint32_t ctl_stack_size;
    uint32_t capability;

    uint64_t vram_size;         /* of the node's memory bank */
    uint64_t visible_vram_size; /* less than vram_size with a small BAR */
    uint32_t gpu_counter_khz;   /* the rate of GPU timestamps */
    uint32_t gb_addr_config;
};

struct machine {
    uint32_t kfd_minor_version; /* the major version is 1 */
    bool xnack;                 /* whether a process starts with XNACK on */
    uint64_t host_memory_size;
    unsigned gpu_count;
    struct machine_gpu gpus[MACHINE_MAX_GPUS];
};
