/* The emulated machine: a validated profile with every derived value filled in. Immutable. */
#pragma once

#include "kmd/profile/card.h"

#include <stdbool.h>
#include <stdint.h>

#define GFX10_CONTROL_STACK_LIMIT 0x7000 /* bytes; the hardware allows no more */

#define MACHINE_MAX_GPUS 64
#define MACHINE_MAX_CPU_NODES 32
#define NODE_MAX_ARRAYS 64
#define ARRAY_MAX_CUS 32

/* The numbered directories in a KFD node. Each of their entries has one properties file. */
enum node_list {
    LIST_MEM_BANKS,
    LIST_CACHES,
    LIST_IO_LINKS,
    LIST_P2P_LINKS,
    LIST_COUNT,
};

extern const char *const node_list_names[LIST_COUNT];

/* The text of a real node's files, to show as it is. What is NULL is derived instead. */
struct captured_node {
    uint32_t gpu_id;
    const char *properties;
    struct {
        unsigned count;
        const char **records;
    } lists[LIST_COUNT];
};

struct machine_cpu_node {
    uint32_t core_count;
    uint32_t first_apic_id;
    uint32_t host_node; /* the host's NUMA node that has these cores */
    uint64_t memory_size;
    uint8_t distances[MACHINE_MAX_CPU_NODES];
    const struct captured_node *captured; /* only its links, or NULL */
};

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

    uint32_t simd_id_base;
    unsigned cpu_node; /* the one that it is attached to */

    /* A partitioned card is several nodes in a row, each with a share of its units and memory. */
    struct card card;
    unsigned card_index;
    unsigned partition;
    unsigned partition_count;
    const struct captured_node *captured; /* or NULL */
};

struct machine {
    uint32_t kfd_minor_version; /* the major version is 1 */
    bool xnack;                 /* whether a process starts with XNACK on */
    uint64_t host_memory_size;
    unsigned gpu_count;
    struct machine_gpu gpus[MACHINE_MAX_GPUS];

    unsigned cpu_node_count;
    struct machine_cpu_node cpu_nodes[MACHINE_MAX_CPU_NODES];
    uint32_t cpu_clock_mhz;

    const char *description;
    const char **sources; /* ends with NULL */
    struct pool *pool;    /* owns what the machine points to */
};

/* Which compute units of a shader array are active. array counts through all XCCs of the node. */
uint32_t machine_cu_mask(const struct machine_gpu *gpu, unsigned array);

/* How many waves the save area of one XCC has room for. */
uint64_t machine_saved_waves(const struct machine_gpu *gpu);

/* The pages of a queue's save area: for each XCC, size_per_xcc and then the debugger's part. */
uint64_t machine_whole_save_area_size(const struct machine_gpu *gpu, uint64_t size_per_xcc);

/* How much system memory a GPU may map. */
uint64_t machine_gtt_size(const struct machine *machine);
