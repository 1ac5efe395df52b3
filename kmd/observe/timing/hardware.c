#include "kmd/observe/timing/hardware.h"

#include <math.h>

#include "kmd/base/util.h"
#include "kmd/profile/target.h"

/* What packet headers leave of a link's rate. */
#define LINK_EFFICIENCY 0.82

/* A lane carries 1 GB/s from generation 3, and each later one doubles that. */
static double pcie_gbs(const struct card *card)
{
    return (double)(card->pcie_lanes << card->pcie_generation) / 8 * LINK_EFFICIENCY;
}

static void describe_memory(struct hardware *hardware, const struct machine_gpu *gpu)
{
    const struct card *card = &gpu->card;
    double per_gbs = 1000.0 / hardware->mhz; /* bytes in a cycle */
    double xgmi_gbs = (double)max_u64(card->xgmi_bandwidth_mbs, 1) / 1000 * LINK_EFFICIENCY;
    double memory_gbs = (double)card->memory_bandwidth_gbs / gpu->partition_count;
    double host_gbs = card->apu ? memory_gbs : card->xgmi_to_cpu ? xgmi_gbs : pcie_gbs(card);

    hardware->line_bytes = card->l1_line_bytes > 64 ? 128 : 64;
    hardware->l1_lines = (unsigned)(card->l1_kib * KIB / hardware->line_bytes);
    hardware->l2_bytes = card->l2_kib * KIB;
    hardware->l3_bytes = card->l3_kib * KIB / gpu->partition_count;
    hardware->lds_latency = card->lds_latency_cycles;
    hardware->l1_latency = card->l1_latency_cycles;
    hardware->l2_latency = card->l2_latency_cycles;
    hardware->l3_latency = card->l3_latency_cycles;
    hardware->memory_latency = card->memory_latency_cycles;
    hardware->l2_rate = (double)card->l2_bytes_per_cycle * gpu->num_xcc;
    hardware->l3_rate = card->l3_bandwidth_gbs * per_gbs / gpu->partition_count;
    hardware->rate_of[PLACE_LOCAL] = memory_gbs * per_gbs;
    hardware->rate_of[PLACE_HOST] = host_gbs * per_gbs;
    hardware->rate_of[PLACE_PEER] = (gpu->hive_id ? xgmi_gbs : pcie_gbs(card)) * per_gbs;
}

struct hardware describe_hardware(const struct machine_gpu *gpu)
{
    const struct card *card = &gpu->card;
    struct target target = target_of(gpu->gfx_target_version);
    struct hardware hardware = {
        .isa = isa_for_target(gpu->gfx_target_version),
        .is_rdna = gpu->gfx_target_version >= TARGET_GFX10,
        .mhz = card->sustained_clock_mhz,
        .counter_khz = gpu->gpu_counter_khz,
        .units = gpu->simd_count / SIMDS_PER_UNIT,
        .cus_per_unit = target.cus_per_group,
        .xccs = gpu->num_xcc,
        .shader_engines = gpu->array_count / gpu->simd_arrays_per_engine,
        .waves_per_simd = gpu->max_waves_per_simd,
        .vgpr_bytes_per_simd = target.vgpr_bytes_per_cu / target.simds_per_cu,
        .lds_bytes_per_unit = (unsigned)(gpu->lds_size_in_kb * KIB * target.cus_per_group),
        .matrix_flops = card->matrix_flops_per_cycle / target.simds_per_cu,
        .launch_ns = card->launch_ns,
        .launch_gap_ns = card->launch_gap_ns,
        .ramp_ns = card->clock_ramp_us * 1000,
        .idle_slowdown = card->idle_clock_mhz
                             ? fmax((double)card->sustained_clock_mhz / card->idle_clock_mhz, 1)
                             : 1,
    };
    describe_memory(&hardware, gpu);
    return hardware;
}
