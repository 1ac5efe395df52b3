/* What a card has where its profile is silent, and whether the whole could be a real card. */
#include "kmd/profile/defaults.h"

#include "kmd/base/util.h"
#include "kmd/profile/capability.h"
#include "kmd/profile/target.h"

#define AMD_VENDOR_ID 0x1002

/* As kfd_topology.c sets it, with current firmware. */
static uint32_t default_capability(const struct card *card, const struct target *target)
{
    uint32_t capability = CAP_FOUR_WATCH_POINTS | CAP_DOORBELL_2_0 | CAP_TRAP_DEBUG |
                          CAP_TRAP_DEBUG_FIRMWARE | CAP_SVM_API;
    bool has_ecc = card->target > 90000 && card->target <= TARGET_GFX90A;
    if (has_ecc || target->has_xccs)
        capability |= CAP_MEMORY_ECC | CAP_SRAM_ECC | CAP_RAS_EVENTS;
    if (card->target == TARGET_GFX90A || target->has_xccs)
        capability |= CAP_PRECISE_MEMORY;
    if (target->has_xccs)
        capability |= CAP_QUEUE_RESET;
    if (card->target >= TARGET_GFX12)
        capability |= CAP_PRECISE_ALU;
    if (card->xgmi_to_cpu)
        capability |= CAP_COHERENT_HOST_ACCESS;
    return capability;
}

static void complete_chip(struct draft *draft, const struct target *target)
{
    struct card *card = &draft->card;
    bool rdna = card->target >= TARGET_GFX10;
    bool gfx11_or_later = card->target >= TARGET_GFX11;
    bool gfx12 = card->target >= TARGET_GFX12;
    bool vega = target->cus_per_scalar_cache == 3;

    if (!SET_BY(draft, asic))
        snprintf(card->asic, sizeof card->asic, "%s", target->asic);
    DEFAULT(apu, target->is_integrated);
    DEFAULT(device_id, target->device_id);
    DEFAULT(waves_per_simd, target->waves_per_simd);
    DEFAULT(scratch_slots_per_cu, 32);
    DEFAULT(lds_kib, card->target / 100 == TARGET_GFX950 / 100 ? 160 : 64);
    DEFAULT(l1_kib, target->has_xccs || gfx11_or_later ? 32 : 16);
    DEFAULT(l2_kib, 4096);
    DEFAULT(l1_line_bytes, rdna || target->has_xccs ? 128 : 64);
    DEFAULT(l2_line_bytes, gfx12 ? 256 : vega ? 64 : 128);
    DEFAULT(compute_queues, gfx12 ? 4 : rdna ? 8 : 24);
    DEFAULT(sdma_engines, card->apu && !target->has_xccs ? 1 : 2);
    DEFAULT(sdma_queues_per_engine, gfx11_or_later ? 6 : 8);
    DEFAULT(capability, default_capability(card, target));
    DEFAULT(asic_revision, (card->capability & CAP_REVISION_MASK) >> CAP_REVISION_SHIFT);
    card->capability &= ~CAP_REVISION_MASK;
    card->capability |= card->asic_revision << CAP_REVISION_SHIFT;
    DEFAULT(capability2, target->has_xccs);
    DEFAULT(debug_prop, rdna                                        ? 0x5d7
                        : card->target / 100 == TARGET_GFX940 / 100 ? 0x5e7
                        : card->target == TARGET_GFX90A             ? 0x1d6
                                                                    : 0x5d6);
    DEFAULT(gb_addr_config, gfx12 ? 0x8200545 : gfx11_or_later ? 0x545 : rdna ? 0x444 : 0x2a114042);
    /* Runtimes work around older firmware, so these are versions from recent captures. */
    DEFAULT(mec_firmware, gfx11_or_later ? 3250 : vega ? 472 : 192);
    DEFAULT(sdma_firmware, gfx11_or_later ? 29 : vega ? 145 : rdna ? 83 : 25);
}

static void complete_board(struct draft *draft, const struct target *target)
{
    struct card *card = &draft->card;
    bool rdna = card->target >= TARGET_GFX10;

    if (!SET_BY(draft, name))
        snprintf(card->name, sizeof card->name, "AMD Radeon Graphics");
    if (!SET_BY(draft, vbios))
        snprintf(card->vbios, sizeof card->vbios, "113-LIBKMD-001");
    DEFAULT(vendor_id, AMD_VENDOR_ID);
    DEFAULT(subsystem_id, card->device_id);
    DEFAULT(pcie_generation, target->has_xccs ? 5 : 4);
    DEFAULT(pcie_lanes, 16);
    DEFAULT(large_bar, true);
    DEFAULT(clock_mhz, 2000);
    DEFAULT(memory_partition, 1);
    DEFAULT(memory_type, !rdna ? VRAM_TYPE_HBM : card->apu ? VRAM_TYPE_LPDDR5 : VRAM_TYPE_GDDR6);
    DEFAULT(memory_bus_bits, rdna ? 256 : 4096);
    DEFAULT(memory_clock_mhz, 1000);
    DEFAULT(xgmi_bandwidth_mbs, target->has_xccs ? 64000 : 50000);
    DEFAULT(power_cap_w, 300);
    DEFAULT(idle_power_w, card->power_cap_w / 10);
    DEFAULT(idle_temperature_c, 35);
    DEFAULT(idle_clock_mhz, 500);
    DEFAULT(idle_memory_clock_mhz, rdna && !card->apu ? 96 : 400);
    card->idle_clock_mhz = min_u64(card->idle_clock_mhz, card->clock_mhz);
    card->idle_memory_clock_mhz = min_u64(card->idle_memory_clock_mhz, card->memory_clock_mhz);
}

static bool complete_geometry(struct draft *draft, const struct target *target,
                              struct profile_error *error)
{
    struct card *card = &draft->card;
    struct target_name name = target_name(card->target);
    DEFAULT(xccs, 1);
    DEFAULT(arrays_per_engine, target->cus_per_group);
    DEFAULT(engines_per_xcc, min_u64(div_round_up(card->compute_units, 16UL * card->xccs), 32));
    if (card->xccs > 1 && !target->has_xccs)
        return PROFILE_FAIL(error, "xccs: expected 1 on %s, found %u", name.text, card->xccs);
    if (card->compute_units % target->cus_per_group)
        return PROFILE_FAIL(error, "compute_units: expected an even number on %s, found %u",
                            name.text, card->compute_units);
    if (card->compute_units < card->xccs)
        return PROFILE_FAIL(error, "compute_units: expected at least xccs, which is %u, found %u",
                            card->xccs, card->compute_units);

    unsigned arrays = card->xccs * card->engines_per_xcc * card->arrays_per_engine;
    if (arrays > NODE_MAX_ARRAYS)
        return PROFILE_FAIL(error,
                            "xccs, engines_per_xcc and arrays_per_engine: expected at most %d "
                            "shader arrays in all, found %u",
                            NODE_MAX_ARRAYS, arrays);
    unsigned needed = round_up(div_round_up(card->compute_units, arrays), target->cus_per_group);
    /* Inherited arrays grow, so that compute_units can be overridden by itself. */
    if (SET_BY(draft, cus_per_array) < SET_BY(draft, compute_units))
        card->cus_per_array = min_u64(max_u64(card->cus_per_array, needed), ARRAY_MAX_CUS);
    if (needed > card->cus_per_array)
        return PROFILE_FAIL(error, "compute_units: %u do not fit in %u shader arrays of %u",
                            card->compute_units, arrays, card->cus_per_array);
    return true;
}

unsigned draft_partition_count(const struct draft *draft)
{
    const struct card *card = &draft->card;
    return card->compute_partition == PARTITION_CPX ? card->xccs : card->compute_partition + 1;
}

static bool check_partitions(const struct draft *draft, const struct target *target,
                             struct profile_error *error)
{
    const struct card *card = &draft->card;
    unsigned count = draft_partition_count(draft);
    const char *mode = compute_partition_names[card->compute_partition];
    if (!target->has_xccs && (card->compute_partition || card->memory_partition > 1))
        return PROFILE_FAIL(error, "%s_partition: %s has no partitions",
                            card->compute_partition ? "compute" : "memory",
                            target_name(card->target).text);
    if (card->xccs % count || card->compute_units % count)
        return PROFILE_FAIL(error,
                            "compute_partition: %s needs xccs (%u) and compute_units (%u) that "
                            "divide by %u",
                            mode, card->xccs, card->compute_units, count);
    return true;
}

bool draft_complete(struct draft *draft, struct profile_error *error)
{
    const char *missing = !SET_BY(draft, target)          ? "target"
                          : !SET_BY(draft, compute_units) ? "compute_units"
                          : !SET_BY(draft, vram)          ? "vram"
                                                          : NULL;
    if (missing)
        return PROFILE_FAIL(error, "expected the key \"%s\", or \"extends\"", missing);
    struct target target = target_of(draft->card.target);
    complete_chip(draft, &target);
    complete_board(draft, &target);
    if (!complete_geometry(draft, &target, error))
        return false;
    complete_timing(draft);
    return check_partitions(draft, &target, error);
}
