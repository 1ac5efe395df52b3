#include "kmd/profile/machine.h"

#include "kmd/base/host_pages.h"
#include "kmd/base/util.h"
#include "kmd/profile/pool.h"
#include "kmd/profile/profile.h"
#include "kmd/profile/target.h"

#include <stdio.h>
#include <stdlib.h>

const char *const node_list_names[LIST_COUNT] = {"mem_banks", "caches", "io_links", "p2p_links"};

struct pci_name pci_name(uint32_t pci_address)
{
    struct pci_name name;
    snprintf(name.text, sizeof name.text, "%04x:%02x:%02x.%x", pci_address >> 16,
             (pci_address >> 8) & 0xff, (pci_address >> 3) & 0x1f, pci_address & 7);
    return name;
}

static unsigned share_of(unsigned total, unsigned parts, unsigned part)
{
    return total / parts + (part < total % parts);
}

uint32_t machine_cu_mask(const struct machine_gpu *gpu, unsigned array)
{
    struct target target = target_of(gpu->gfx_target_version);
    unsigned arrays_per_xcc = gpu->array_count / gpu->num_xcc;
    unsigned groups = gpu->simd_count / gpu->simd_per_cu / target.cus_per_group;
    unsigned in_xcc = share_of(groups, gpu->num_xcc, array / arrays_per_xcc);
    unsigned units =
        share_of(in_xcc, arrays_per_xcc, array % arrays_per_xcc) * target.cus_per_group;
    uint32_t mask = (uint32_t)(((uint64_t)1 << units) - 1);
    /* Captures of the chips where three units share a scalar cache have the low units fused off. */
    bool low_fused = target.cus_per_scalar_cache == 3 && units && units < gpu->cu_per_simd_array;
    return low_fused ? mask << (gpu->cu_per_simd_array - units) : mask;
}

/* These two are after kfd_queue.c. */
uint64_t machine_saved_waves(const struct machine_gpu *gpu)
{
    uint64_t units = gpu->simd_count / gpu->simd_per_cu / gpu->num_xcc;
    uint64_t engines = gpu->array_count / gpu->num_xcc / gpu->simd_arrays_per_engine;
    return gpu->gfx_target_version >= TARGET_GFX10 ? units * 32
                                                   : min_u64(units * 40, engines * 512);
}

uint64_t machine_whole_save_area_size(const struct machine_gpu *gpu, uint64_t size_per_xcc)
{
    const uint64_t debugger_bytes_per_wave = 32;
    uint64_t debugger_bytes = round_up(machine_saved_waves(gpu) * debugger_bytes_per_wave, 64);
    return round_up_to_host_page((size_per_xcc + debugger_bytes) * gpu->num_xcc);
}

uint64_t machine_gtt_size(const struct machine *machine)
{
    /* TTM's default limit: half of the pages. */
    return machine->host_memory_size / 2 & -host_page_size();
}

void machine_free(struct machine *machine)
{
    if (machine)
        pool_free(machine->pool);
    free(machine);
}
