#include "kmd/drm/info_device.h"

#include "kmd/base/host_pages.h"
#include "kmd/base/util.h"
#include "kmd/profile/target.h"

#include <amdgpu_drm.h>
#include <string.h>

#define KHZ_PER_MHZ ((uint64_t)1000)

static void describe_shaders(const struct machine_gpu *gpu, struct device_info *info)
{
    const struct card *card = &gpu->card;
    struct target target = target_of(card->target);
    info->num_shader_engines = card->engines_per_xcc;
    info->num_shader_arrays_per_engine = card->arrays_per_engine;
    info->num_cu_per_sh = card->cus_per_array;
    info->cu_active_number = card->compute_units;
    info->wave_front_size = target.wave_size;
    info->num_shader_visible_vgprs =
        card->target < TARGET_GFX10
            ? 256
            : target.vgpr_bytes_per_cu / target.simds_per_cu / target.wave_size / sizeof(uint32_t);

    /* The first XCC's units. Engines from the fifth on take the spare columns of the first four. */
    for (unsigned engine = 0; engine < min_u64(card->engines_per_xcc, 8); engine++) {
        for (unsigned array = 0; array < card->arrays_per_engine; array++)
            info->cu_bitmap[engine % 4][array + engine / 4 * card->arrays_per_engine] =
                machine_cu_mask(gpu, engine * card->arrays_per_engine + array);
    }
    if (card->target < TARGET_GFX11)
        return;
    info->tcp_cache_size = card->l1_kib;
    info->num_sqc_per_wgp = 1;
    info->sqc_data_cache_size = 16;
    info->sqc_inst_cache_size = target.instruction_cache_kib;
    info->gl1c_cache_size = target.array_cache_kib;
    info->gl2c_cache_size = card->l2_kib;
}

/* Compute clients ignore these, but graphics libraries divide by some. */
static void describe_graphics(const struct card *card, struct device_info *info)
{
    info->num_rb_pipes = min_u64(4UL * card->engines_per_xcc, 32);
    info->enabled_rb_pipes_mask = ((uint64_t)1 << info->num_rb_pipes) - 1;
    info->num_hw_gfx_contexts = 8;
    info->num_tcc_blocks = card->target < TARGET_GFX10 ? 16 : card->apu ? 4 : info->num_rb_pipes;
    info->gc_double_offchip_lds_buf = card->target < TARGET_GFX11;
    info->gs_vgt_table_depth = 32;
    info->gs_prim_buffer_depth = 1792;
    info->max_gs_waves_per_vgt = 32;
}

void describe_device(const struct machine_gpu *gpu, struct device_info *info)
{
    const struct card *card = &gpu->card;
    struct target target = target_of(card->target);
    memset(info, 0, sizeof *info);
    info->device_id = card->device_id;
    info->chip_rev = card->asic_revision;
    info->external_rev = target.external_revision_base + card->asic_revision;
    info->pci_rev = card->pci_revision;
    info->family = target.family;
    info->ids_flags = card->apu ? AMDGPU_IDS_FLAGS_FUSION : 0;
    info->pcie_gen = card->pcie_generation;
    info->pcie_num_lanes = card->pcie_lanes;

    info->gpu_counter_freq = gpu->gpu_counter_khz;
    info->max_engine_clock = card->clock_mhz * KHZ_PER_MHZ;
    info->min_engine_clock = card->idle_clock_mhz * KHZ_PER_MHZ;
    info->max_memory_clock = card->memory_clock_mhz * KHZ_PER_MHZ;
    info->min_memory_clock = card->idle_memory_clock_mhz * KHZ_PER_MHZ;

    /* 48 bits in two halves, less what the driver keeps at each end. */
    info->virtual_address_offset = 64 * KIB;
    info->virtual_address_max = (uint64_t)1 << 47;
    info->high_va_offset = -((uint64_t)1 << 47);
    info->high_va_max = -(4 * MIB + 8 * KIB);
    info->virtual_address_alignment = host_page_size();
    info->gart_page_size = host_page_size();
    info->pte_fragment_size = 2 * MIB;
    info->vram_type = card->memory_type;
    info->vram_bit_width = card->memory_bus_bits;
    info->mall_size = card->l3_kib * KIB;

    describe_shaders(gpu, info);
    describe_graphics(card, info);
}
