/* KFD's topology, as kfd_topology.c shows it. */
#include "kmd/base/util.h"
#include "kmd/profile/target.h"
#include "kmd/sysfs/files.h"
#include "kmd/sysfs/paths.h"

#include <string.h>

#define NODE_DIRECTORY KFD_DIRECTORY "/topology/nodes/%u"

enum heap_type {
    HEAP_SYSTEM,
    HEAP_PUBLIC,
    HEAP_PRIVATE,
};

bool skip_records(struct record_list *list, unsigned count)
{
    bool is_among_them = list->wanted >= list->count && list->wanted < list->count + count;
    if (list->writer && (list->wanted == EVERY_NUMBER || is_among_them))
        return false;
    list->count += count;
    return true;
}

bool add_record(struct record_list *list)
{
    return !skip_records(list, 1) && enter(list->writer, NODE_DIRECTORY "/%s/%u", list->node_id,
                                           node_list_names[list->list], list->count++);
}

void put_record(struct record_list *list, const char *text, size_t size)
{
    put_data(list->writer, "properties", text, size);
}

static void put_bank(struct record_list *list, const struct machine *machine,
                     const struct machine_gpu *gpu)
{
    if (!add_record(list))
        return;
    struct page page = {0};
    page_add_property(&page, "heap_type",
                      !gpu ? HEAP_SYSTEM : (gpu->card.large_bar ? HEAP_PUBLIC : HEAP_PRIVATE));
    page_add_property(&page, "size_in_bytes",
                      gpu ? gpu->vram_size : machine->cpu_nodes[list->node_id].memory_size);
    page_add_property(&page, "flags", 0);
    page_add_property(&page, "width", gpu ? gpu->card.memory_bus_bits : 64);
    page_add_property(&page, "mem_clk_max", gpu ? gpu->card.memory_clock_mhz : 0);
    put_record(list, page.text, page.size);
}

/* gpu is NULL for a CPU node. Returns the number of entries. */
static unsigned put_list(struct record_list list, const struct machine *machine,
                         const struct machine_gpu *gpu)
{
    const struct captured_node *captured =
        gpu ? gpu->captured : machine->cpu_nodes[list.node_id].captured;
    const char **records = captured ? captured->lists[list.list].records : NULL;
    if (records) {
        for (unsigned i = 0; i < captured->lists[list.list].count; i++) {
            if (add_record(&list))
                put_record(&list, records[i], strlen(records[i]));
        }
    } else if (list.list == LIST_MEM_BANKS) {
        put_bank(&list, machine, gpu);
    } else if (list.list != LIST_CACHES) {
        put_links(&list, machine);
    } else if (gpu) {
        put_caches(&list, gpu);
    }
    return list.count;
}

/* A CPU node has these too, from a gpu that is all zero. */
static void add_common_properties(struct page *page, const struct machine_cpu_node *cpu,
                                  const struct machine_gpu *gpu, const unsigned *counts)
{
    const struct card *card = &gpu->card;
    page_add_property(page, "cpu_cores_count", cpu->core_count);
    page_add_property(page, "simd_count", gpu->simd_count);
    for (unsigned list = 0; list < LIST_COUNT; list++)
        page_add(page, "%s_count %u\n", node_list_names[list], counts[list]);
    page_add_property(page, "cpu_core_id_base", cpu->first_apic_id);
    page_add_property(page, "simd_id_base", gpu->simd_id_base);
    page_add_property(page, "max_waves_per_simd", gpu->max_waves_per_simd);
    page_add_property(page, "lds_size_in_kb", gpu->lds_size_in_kb);
    page_add_property(page, "gds_size_in_kb", 0);
    page_add_property(page, "num_gws", gpu->num_gws);
    page_add_property(page, "wave_front_size",
                      card->target ? target_of(card->target).wave_size : 0);
    page_add_property(page, "array_count", gpu->array_count);
    page_add_property(page, "simd_arrays_per_engine", gpu->simd_arrays_per_engine);
    page_add_property(page, "cu_per_simd_array", gpu->cu_per_simd_array);
    page_add_property(page, "simd_per_cu", gpu->simd_per_cu);
    page_add_property(page, "max_slots_scratch_cu", gpu->max_slots_scratch_cu);
    page_add_property(page, "gfx_target_version", gpu->gfx_target_version);
    page_add_property(page, "vendor_id", card->vendor_id);
    page_add_property(page, "device_id", card->device_id);
    page_add_property(page, "location_id", bits(card->pci_address, 15, 0) + gpu->partition);
    page_add_property(page, "domain", bits(card->pci_address, 31, 16));
    page_add_property(page, "drm_render_minor", gpu->drm_render_minor);
    page_add_property(page, "hive_id", gpu->hive_id);
    page_add_property(page, "num_sdma_engines", gpu->num_sdma_engines);
    page_add_property(page, "num_sdma_xgmi_engines", gpu->num_sdma_xgmi_engines);
    page_add_property(page, "num_sdma_queues_per_engine", gpu->num_sdma_queues_per_engine);
    page_add_property(page, "num_cp_queues", gpu->num_cp_queues);
    page_add_property(page, "cwsr_size", gpu->cwsr_size);
    page_add_property(page, "ctl_stack_size", gpu->ctl_stack_size);
}

static void add_gpu_properties(struct page *page, const struct machine_gpu *gpu,
                               const unsigned *counts)
{
    const struct card *card = &gpu->card;
    add_common_properties(page, &(struct machine_cpu_node){0}, gpu, counts);
    page_add_property(page, "max_engine_clk_fcompute", card->clock_mhz);
    page_add_property(page, "local_mem_size", 0);
    page_add_property(page, "fw_version", card->mec_firmware);
    page_add_property(page, "capability", gpu->capability);
    page_add_property(page, "capability2", card->capability2);
    page_add_property(page, "debug_prop", card->debug_prop);
    page_add_property(page, "sdma_fw_version", card->sdma_firmware);
    page_add_property(page, "unique_id", card->unique_id);
    page_add_property(page, "num_xcc", gpu->num_xcc);
}

static void add_cpu_properties(struct page *page, const struct machine *machine, unsigned node_id,
                               const unsigned *counts)
{
    struct machine_gpu none = {0};
    for (const struct machine_gpu *gpu = machine->gpus; gpu < machine->gpus + machine->gpu_count;
         gpu++) {
        if (gpu->cpu_node == node_id && gpu->card.xgmi_to_cpu)
            none.hive_id = gpu->hive_id;
    }
    add_common_properties(page, &machine->cpu_nodes[node_id], &none, counts);
}

/* The counts are of what is there, which a capture that lacks a list does not know. */
static void add_captured_properties(struct page *page, const char *record, const unsigned *counts)
{
    for (const char *line = record; *line; line = strchr(line, '\n') + 1) {
        unsigned list = 0;
        for (; list < LIST_COUNT; list++) {
            struct path key = path_of("%s_count ", node_list_names[list]);
            if (strncmp(line, key.text, strlen(key.text)) == 0)
                break;
        }
        if (list < LIST_COUNT)
            page_add(page, "%s_count %u\n", node_list_names[list], counts[list]);
        else
            page_add(page, "%.*s\n", (int)strcspn(line, "\n"), line);
    }
}

static void put_node_properties(struct writer *writer, const struct machine *machine,
                                unsigned node_id, const struct machine_gpu *gpu)
{
    unsigned counts[LIST_COUNT];
    for (unsigned list = 0; list < LIST_COUNT; list++)
        counts[list] =
            put_list((struct record_list){.node_id = node_id, .list = list}, machine, gpu);

    struct page page = {0};
    if (gpu && gpu->captured) {
        add_captured_properties(&page, gpu->captured->properties, counts);
    } else {
        if (gpu)
            add_gpu_properties(&page, gpu, counts);
        else
            add_cpu_properties(&page, machine, node_id, counts);
        page_add_property(&page, "max_engine_clk_ccompute", machine->cpu_clock_mhz);
    }
    put_data(writer, "properties", page.text, page.size);
}

static void put_node(struct writer *writer, const struct machine *machine, unsigned node_id)
{
    if (!enter(writer, NODE_DIRECTORY, node_id))
        return;
    bool is_gpu = node_id >= machine->cpu_node_count;
    const struct machine_gpu *gpu =
        is_gpu ? &machine->gpus[node_id - machine->cpu_node_count] : NULL;
    if (is_wanted(writer, "properties"))
        put_node_properties(writer, machine, node_id, gpu);
    put_line(writer, "gpu_id", "%u", gpu ? gpu->gpu_id : 0);
    put_line(writer, "name", "%s", gpu ? gpu->card.asic : "");
    const char *wanted = writer->wanted;
    for (unsigned list = 0; list < LIST_COUNT; list++) {
        if ((!*wanted || path_within(wanted, node_list_names[list])) &&
            enter(writer, NODE_DIRECTORY "/%s", node_id, node_list_names[list]))
            put_list((struct record_list){writer, wanted_number(writer), node_id, list, 0}, machine,
                     gpu);
    }
    enter(writer, NODE_DIRECTORY "/perf", node_id);
}

void put_topology(struct writer *writer, const struct machine *machine)
{
    if (!enter(writer, KFD_DIRECTORY "/topology"))
        return;
    put_line(writer, "generation_id", "%u", 1 + machine->gpu_count);
    put_line(writer, "system_properties", "platform_oem 0\nplatform_id 0\nplatform_rev 0");
    if (!enter(writer, KFD_DIRECTORY "/topology/nodes"))
        return;
    long wanted = wanted_number(writer);
    for (unsigned id = 0; id < machine->cpu_node_count + machine->gpu_count; id++) {
        if (wanted == EVERY_NUMBER || wanted == id)
            put_node(writer, machine, id);
    }
}
