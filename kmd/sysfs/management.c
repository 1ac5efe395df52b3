/* amdgpu's own attributes of a card, which management tools read. The card is always idle. */
#include "kmd/base/util.h"
#include "kmd/profile/target.h"
#include "kmd/sysfs/files.h"

#include <inttypes.h>

#define MILLI 1000u
#define MICRO ((uint64_t)1000000)

static void put_clock_levels(struct writer *writer, const char *name, uint32_t idle, uint32_t peak)
{
    put_line(writer, name, "0: %uMhz *\n1: %uMhz ", idle, peak);
}

static struct memory_usage card_usage(const struct readings *readings,
                                      const struct machine_gpu *first)
{
    struct memory_usage sum = {0};
    for (unsigned i = 0; readings && i < first->partition_count; i++) {
        struct memory_usage partition = readings->memory_usage(first->index + i);
        sum.vram += partition.vram;
        sum.gtt += partition.gtt;
    }
    return sum;
}

static void put_memory(struct writer *writer, const struct machine *machine,
                       const struct machine_gpu *gpu)
{
    put_line(writer, "mem_info_vram_total", "%" PRIu64, gpu->card.vram);
    put_line(writer, "mem_info_vis_vram_total", "%" PRIu64, visible_vram_size(gpu));
    put_line(writer, "mem_info_gtt_total", "%" PRIu64, machine_gtt_size(machine));
    struct memory_usage used = card_usage(writer->readings, gpu);
    put_line(writer, "mem_info_vram_used", "%" PRIu64, used.vram);
    /* KFD keeps a process's memory out of a small BAR's window. */
    put_line(writer, "mem_info_vis_vram_used", "%" PRIu64, gpu->card.large_bar ? used.vram : 0);
    put_line(writer, "mem_info_gtt_used", "%" PRIu64, used.gtt);
    put_line(writer, "mem_info_vram_vendor", "unknown");
    put_line(writer, "mem_busy_percent", "0");
}

static void put_hive_place(struct writer *writer, const struct machine *machine,
                           const struct machine_gpu *gpu)
{
    unsigned place = 0;
    for (const struct machine_gpu *other = machine->gpus; other < gpu; other++)
        place += other->hive_id == gpu->hive_id && other->partition == 0;
    put_line(writer, "xgmi_physical_id", "%u", place);
    put_line(writer, "xgmi_error", "0");
}

static void put_partition_modes(struct writer *writer, const struct card *card)
{
    put_line(writer, "current_compute_partition", "%s",
             compute_partition_names[card->compute_partition]);
    put_line(writer, "current_memory_partition", "%s",
             memory_partition_names[card->memory_partition]);
    /* The mode is the profile's to choose, so no other is on offer. */
    put_line(writer, "available_compute_partition", "%s",
             compute_partition_names[card->compute_partition]);
    put_line(writer, "available_memory_partition", "%s",
             memory_partition_names[card->memory_partition]);
}

static void put_temperature(struct writer *writer, const struct card *card, unsigned sensor,
                            const char *label, unsigned critical)
{
    put_line(writer, path_of("temp%u_label", sensor).text, "%s", label);
    put_line(writer, path_of("temp%u_input", sensor).text, "%u", card->idle_temperature_c * MILLI);
    put_line(writer, path_of("temp%u_crit", sensor).text, "%u", critical * MILLI);
    put_line(writer, path_of("temp%u_emergency", sensor).text, "%u", (critical + 10) * MILLI);
}

struct path hwmon_directory(const struct machine_gpu *gpu)
{
    return path_of("%s/hwmon/hwmon%u", device_directory(gpu).text, FIRST_HWMON + gpu->card_index);
}

static void put_hwmon(struct writer *writer, const struct machine_gpu *gpu)
{
    const struct card *card = &gpu->card;
    bool has_xccs = target_of(card->target).has_xccs;
    if (!enter(writer, "%s", hwmon_directory(gpu).text))
        return;
    put_link(writer, "device", device_directory(gpu));
    put_link(writer, "subsystem", path_of("/sys/class/hwmon"));
    put_line(writer, "name", "amdgpu");

    if (!has_xccs)
        put_temperature(writer, card, 1, "edge", 100);
    if (has_xccs || !card->apu) {
        put_temperature(writer, card, 2, "junction", 100);
        put_temperature(writer, card, 3, "mem", 105);
    }
    put_line(writer, "power1_label", "PPT");
    put_line(writer, has_xccs || card->apu ? "power1_input" : "power1_average", "%" PRIu64,
             card->idle_power_w * MICRO);
    put_line(writer, "power1_cap", "%" PRIu64, card->power_cap_w * MICRO);
    put_line(writer, "power1_cap_default", "%" PRIu64, card->power_cap_w * MICRO);
    put_line(writer, "power1_cap_max", "%" PRIu64, card->power_cap_w * MICRO);
    put_line(writer, "power1_cap_min", "0");
    put_line(writer, "freq1_label", "sclk");
    put_line(writer, "freq1_input", "%" PRIu64, card->idle_clock_mhz * MICRO);
    put_line(writer, "freq2_label", "mclk");
    put_line(writer, "freq2_input", "%" PRIu64, card->idle_memory_clock_mhz * MICRO);
}

void put_management(struct writer *writer, const struct machine *machine,
                    const struct machine_gpu *gpu)
{
    const struct card *card = &gpu->card;
    put_line(writer, "product_name", "%s", card->name);
    put_line(writer, "vbios_version", "%s", card->vbios);
    if (card->unique_id)
        put_line(writer, "unique_id", "%016" PRIx64, card->unique_id);
    put_memory(writer, machine, gpu);
    put_line(writer, "gpu_busy_percent", "0");
    put_line(writer, "power_dpm_force_performance_level", "auto");
    put_clock_levels(writer, "pp_dpm_sclk", card->idle_clock_mhz, card->clock_mhz);
    put_clock_levels(writer, "pp_dpm_mclk", card->idle_memory_clock_mhz, card->memory_clock_mhz);
    put_line(writer, "pp_dpm_pcie", "0: %u.%uGT/s, x%u *", pcie_speed(card) / 10,
             pcie_speed(card) % 10, card->pcie_lanes);
    put_line(writer, "pcie_replay_count", "0");
    if (gpu->hive_id)
        put_hive_place(writer, machine, gpu);
    if (target_of(card->target).has_xccs)
        put_partition_modes(writer, card);
    put_metrics(writer, card);

    enter(writer, "%s/fw_version", device_directory(gpu).text);
    put_line(writer, "mec_fw_version", "0x%08x", card->mec_firmware);
    put_line(writer, "sdma_fw_version", "0x%08x", card->sdma_firmware);
    put_hwmon(writer, gpu);
}
