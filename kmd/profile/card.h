/* One card as a profile describes it. Each field is the key of that name in
 * docs/reference/profiles.md. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CARD_MAX_PARTITIONS 8
#define FIRST_RENDER_MINOR 128

enum compute_partition {
    PARTITION_SPX,
    PARTITION_DPX,
    PARTITION_TPX,
    PARTITION_QPX,
    PARTITION_CPX,
};

/* Some AMDGPU_VRAM_TYPE_ values. */
enum memory_type {
    VRAM_TYPE_GDDR5 = 5,
    VRAM_TYPE_HBM = 6,
    VRAM_TYPE_GDDR6 = 9,
    VRAM_TYPE_LPDDR5 = 12,
};

/* The names of the values of three keys, by value. A value with no meaning has "". */
extern const char *const compute_partition_names[];
extern const char *const memory_partition_names[];
extern const char *const memory_type_names[];

struct card {
    char name[64];
    uint32_t target; /* as gfx_target_version */
    char asic[32];
    uint32_t asic_revision;
    bool apu;

    uint32_t vendor_id;
    uint32_t device_id;
    uint32_t pci_revision;
    uint32_t subsystem_id;
    uint32_t pcie_generation;
    uint32_t pcie_lanes;
    bool large_bar;

    uint32_t compute_units;
    uint32_t xccs;
    uint32_t engines_per_xcc;
    uint32_t arrays_per_engine;
    uint32_t cus_per_array;
    uint32_t waves_per_simd;
    uint32_t scratch_slots_per_cu;
    uint32_t lds_kib;
    uint32_t clock_mhz;
    uint32_t compute_partition; /* an enum compute_partition */
    uint32_t memory_partition;  /* N of NPSN */

    uint64_t vram;
    uint32_t memory_type; /* an AMDGPU_VRAM_TYPE_ value */
    uint32_t memory_bus_bits;
    uint32_t memory_clock_mhz;
    uint32_t l1_kib;
    uint32_t l2_kib;
    uint32_t l3_kib;
    uint32_t l1_line_bytes;
    uint32_t l2_line_bytes;

    uint32_t compute_queues;
    uint32_t sdma_engines;
    uint32_t sdma_xgmi_engines;
    uint32_t sdma_queues_per_engine;

    uint32_t xgmi_hive_size;
    uint32_t xgmi_bandwidth_mbs;
    bool xgmi_to_cpu;

    uint32_t capability;
    uint32_t capability2;
    uint32_t debug_prop;
    uint32_t gb_addr_config;
    uint32_t mec_firmware;
    uint32_t sdma_firmware;
    char vbios[64];

    uint32_t power_cap_w;
    uint32_t idle_power_w;
    uint32_t idle_temperature_c;
    uint32_t idle_clock_mhz;
    uint32_t idle_memory_clock_mhz;

    uint32_t sustained_clock_mhz;
    uint32_t clock_ramp_us;
    uint32_t matrix_flops_per_cycle;
    uint32_t l2_bytes_per_cycle;
    uint32_t l3_bandwidth_gbs;
    uint32_t memory_bandwidth_gbs;
    uint32_t lds_latency_cycles;
    uint32_t l1_latency_cycles;
    uint32_t l2_latency_cycles;
    uint32_t l3_latency_cycles;
    uint32_t memory_latency_cycles;
    uint32_t launch_ns;
    uint32_t launch_gap_ns;

    uint32_t pci_address; /* see pci_address_of */
    uint32_t render_minor;
    uint32_t gpu_id;
    uint64_t unique_id;
    uint64_t hive_id;
};

/* location_id holds the bus, the slot and the function, as in a KFD node's properties. */
static inline uint32_t pci_address_of(uint32_t domain, uint32_t location_id)
{
    return domain << 16 | (location_id & 0xffff);
}

struct pci_name {
    char text[sizeof "0000:00:00.0"];
};

struct pci_name pci_name(uint32_t pci_address);
