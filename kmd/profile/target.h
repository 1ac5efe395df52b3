/* What a gfx target fixes, whatever the card. Targets are numbers as in gfx_target_version. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TARGET_GFX908 90008
#define TARGET_GFX90A 90010
#define TARGET_GFX940 90400
#define TARGET_GFX950 90500
#define TARGET_GFX10 100000
#define TARGET_GFX1030 100300
#define TARGET_GFX11 110000
#define TARGET_GFX12 120000

#define TARGET_RANGE "gfx90x, gfx94x, gfx95x, gfx101x, gfx103x, gfx110x, gfx115x or gfx120x"

struct target {
    uint32_t wave_size;
    uint32_t simds_per_cu;
    uint32_t waves_per_simd;
    uint32_t cus_per_group; /* RDNA's come in pairs, the workgroup processors */
    uint32_t cus_per_scalar_cache;
    uint32_t instruction_cache_kib;
    uint32_t array_cache_kib; /* RDNA's GL1 */
    uint32_t vgpr_bytes_per_cu;
    uint32_t counter_khz;
    bool has_xccs; /* and so partitions */
    bool has_xnack;
    bool is_integrated; /* no discrete card has this target */

    /* These describe the best-known chip of the target. */
    const char *asic;
    uint32_t device_id;
    uint32_t family; /* an AMDGPU_FAMILY_ value */
    uint32_t external_revision_base;
    uint32_t gc_version; /* a byte each for major, minor and revision */
    uint32_t sdma_version;
    uint32_t nbif_version; /* the bus interface, which the driver also calls NBIO */
    uint32_t athub_version;
};

bool target_is_known(uint32_t target);

/* target must be known. */
struct target target_of(uint32_t target);

/* The target whose best-known chip has this PCI device id, or 0. */
uint32_t target_of_device(uint32_t device_id);

/* Reads a name such as "gfx90a" in either case. Returns 0 unless it is known. */
uint32_t target_parse(const char *name);

struct target_name {
    char text[16];
};

struct target_name target_name(uint32_t target);
