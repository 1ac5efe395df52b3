/* The answer to AMDGPU_INFO_DEV_INFO. */
#pragma once

#include "kmd/profile/machine.h"

/* Linux's struct drm_amdgpu_info_device, which has grown since some libdrm's headers. */
struct device_info {
    uint32_t device_id;
    uint32_t chip_rev;
    uint32_t external_rev;
    uint32_t pci_rev;
    uint32_t family;
    uint32_t num_shader_engines;
    uint32_t num_shader_arrays_per_engine;
    uint32_t gpu_counter_freq;
    uint64_t max_engine_clock;
    uint64_t max_memory_clock;
    uint32_t cu_active_number;
    uint32_t cu_ao_mask;
    uint32_t cu_bitmap[4][4];
    uint32_t enabled_rb_pipes_mask;
    uint32_t num_rb_pipes;
    uint32_t num_hw_gfx_contexts;
    uint32_t pcie_gen;
    uint64_t ids_flags;
    uint64_t virtual_address_offset;
    uint64_t virtual_address_max;
    uint32_t virtual_address_alignment;
    uint32_t pte_fragment_size;
    uint32_t gart_page_size;
    uint32_t ce_ram_size;
    uint32_t vram_type;
    uint32_t vram_bit_width;
    uint32_t vce_harvest_config;
    uint32_t gc_double_offchip_lds_buf;
    uint64_t ngg_addresses[4];
    uint32_t ngg_sizes[4];
    uint32_t wave_front_size;
    uint32_t num_shader_visible_vgprs;
    uint32_t num_cu_per_sh;
    uint32_t num_tcc_blocks;
    uint32_t gs_vgt_table_depth;
    uint32_t gs_prim_buffer_depth;
    uint32_t max_gs_waves_per_vgt;
    uint32_t pcie_num_lanes;
    uint32_t cu_ao_bitmap[4][4];
    uint64_t high_va_offset;
    uint64_t high_va_max;
    uint32_t pa_sc_tile_steering_override;
    uint64_t tcc_disabled_mask;
    uint64_t min_engine_clock;
    uint64_t min_memory_clock;
    uint32_t tcp_cache_size;
    uint32_t num_sqc_per_wgp;
    uint32_t sqc_data_cache_size;
    uint32_t sqc_inst_cache_size;
    uint32_t gl1c_cache_size;
    uint32_t gl2c_cache_size;
    uint64_t mall_size;
    uint32_t enabled_rb_pipes_mask_hi;
    uint32_t graphics_queue_areas[4];
    uint32_t userq_ip_mask;
    uint32_t pad;
};

/* A partition describes its whole card, as on hardware. */
void describe_device(const struct machine_gpu *gpu, struct device_info *info);
