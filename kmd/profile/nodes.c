/*
 * A captured node is shown as it was read. It also sets its card's keys, so that the driver agrees
 * with what is shown, and so that a profile which changes a capture still has a card to change.
 */
#include "kmd/profile/nodes.h"

#include "kmd/base/util.h"
#include "kmd/profile/capability.h"
#include "kmd/profile/target.h"

#include <inttypes.h>
#include <string.h>

#define HEAP_TYPE_PUBLIC 1
#define CACHE_TYPE_DATA 1

static bool read_list(struct reading *reading, const cJSON *array, struct captured_node *node,
                      enum node_list list)
{
    if (!json_is(array, cJSON_Array) || json_length(array) > LIST_MAX_RECORDS)
        return JSON_EXPECTED(array, reading->error, "a list of at most %d objects",
                             LIST_MAX_RECORDS);
    const char **records =
        pool_allocate(&reading->pool, json_length(array) * sizeof(char *), reading->error);
    if (!records)
        return false;
    unsigned count = 0;
    for (const cJSON *item = array->child; item; item = item->next, count++) {
        if (!(records[count] = record_from_json(reading, item)))
            return PROFILE_FAIL_IN(reading->error, "%s[%u]", array->string, count);
    }
    node->lists[list].records = records;
    node->lists[list].count = count;
    return true;
}

static bool read_member(struct reading *reading, const cJSON *item, bool is_gpu,
                        struct captured_node *node)
{
    for (unsigned list = is_gpu ? 0 : LIST_IO_LINKS; list < LIST_COUNT; list++) {
        if (strcmp(item->string, node_list_names[list]) == 0)
            return read_list(reading, item, node, list);
    }
    if (is_gpu && strcmp(item->string, "properties") == 0)
        return (node->properties = record_from_json(reading, item)) ||
               PROFILE_FAIL_IN(reading->error, "properties");
    if (is_gpu && strcmp(item->string, "gpu_id") == 0) {
        uint64_t id;
        if (!json_integer(item, &id) || id < 1 || id > 0xffff)
            return JSON_EXPECTED(item, reading->error, "a whole number from 1 to 65535");
        node->gpu_id = id;
        return true;
    }
    return PROFILE_FAIL(reading->error, "unknown key \"%.60s\"; expected %sio_links or p2p_links",
                        item->string, is_gpu ? "gpu_id, properties, mem_banks, caches, " : "");
}

static bool read_node(struct reading *reading, const cJSON *object, bool is_gpu,
                      struct captured_node *node)
{
    if (!json_is(object, cJSON_Object))
        return JSON_EXPECTED(object, reading->error, "an object");
    for (const cJSON *item = object->child; item; item = item->next) {
        if (!read_member(reading, item, is_gpu, node))
            return false;
    }
    return !is_gpu || node->properties ||
           PROFILE_FAIL(reading->error, "expected the key \"properties\"");
}

static struct captured_node *read_nodes(struct reading *reading, const cJSON *list, bool is_gpu)
{
    unsigned limit = is_gpu ? CARD_MAX_PARTITIONS : MACHINE_MAX_CPU_NODES;
    if (!json_is(list, cJSON_Array) || !list->child || json_length(list) > limit) {
        json_set_expected(list, reading->error, "a list of 1 to %u nodes", limit);
        return NULL;
    }
    struct captured_node *nodes =
        pool_allocate(&reading->pool, json_length(list) * sizeof *nodes, reading->error);
    unsigned i = 0;
    for (const cJSON *item = list->child; nodes && item; item = item->next, i++) {
        if (!read_node(reading, item, is_gpu, &nodes[i])) {
            profile_error_prefix(reading->error, "%s[%u]", list->string, i);
            return NULL;
        }
    }
    return nodes;
}

bool nodes_read_cpus(struct reading *reading, const cJSON *list, struct recipe *recipe)
{
    recipe->captured_cpus = read_nodes(reading, list, false);
    recipe->captured_cpu_count = recipe->captured_cpus ? json_length(list) : 0;
    return recipe->captured_cpus;
}

/* Sets key to the record's property times factor, if the record has it. */
static bool copy(struct draft *draft, const char *key, const char *record, const char *property,
                 unsigned factor, struct profile_error *error)
{
    uint64_t value;
    return !record_find(record, property, &value) ||
           draft_set(draft, key, min_u64(value, UINT64_MAX / factor) * factor, error) ||
           PROFILE_FAIL_IN(error, "%s", property);
}

/* Properties that are a key of the card as they stand, and the same in all its partitions. */
static const char *const shared_properties[][2] = {
    {"target", "gfx_target_version"},
    {"vendor_id", "vendor_id"},
    {"device_id", "device_id"},
    {"arrays_per_engine", "simd_arrays_per_engine"},
    {"cus_per_array", "cu_per_simd_array"},
    {"waves_per_simd", "max_waves_per_simd"},
    {"scratch_slots_per_cu", "max_slots_scratch_cu"},
    {"lds_kib", "lds_size_in_kb"},
    {"clock_mhz", "max_engine_clk_fcompute"},
    {"compute_queues", "num_cp_queues"},
    {"sdma_engines", "num_sdma_engines"},
    {"sdma_queues_per_engine", "num_sdma_queues_per_engine"},
    {"capability", "capability"},
    {"capability2", "capability2"},
    {"debug_prop", "debug_prop"},
    {"mec_firmware", "fw_version"},
    {"sdma_firmware", "sdma_fw_version"},
    {"hive_id", "hive_id"},
};

static bool copy_properties(struct draft *draft, const char *record, struct profile_error *error)
{
    static const char *const required[] = {"gfx_target_version", "simd_count", "array_count",
                                           "simd_arrays_per_engine", "drm_render_minor"};
    for (size_t i = 0; i < ARRAY_SIZE(required); i++) {
        if (!record_value(record, required[i]))
            return PROFILE_FAIL(error, "%s: expected a number above 0", required[i]);
    }
    for (size_t i = 0; i < ARRAY_SIZE(shared_properties); i++) {
        if (!copy(draft, shared_properties[i][0], record, shared_properties[i][1], 1, error))
            return false;
    }
    /* Copies of a card that was in no hive are in none either. */
    if (!draft->card.hive_id && !draft_set(draft, "xgmi_hive_size", 0, error))
        return false;
    uint64_t capability;
    return copy(draft, "render_minor", record, "drm_render_minor", 1, error) &&
           copy(draft, "unique_id", record, "unique_id", 1, error) &&
           (!record_find(record, "capability", &capability) ||
            draft_set(draft, "asic_revision",
                      (capability & CAP_REVISION_MASK) >> CAP_REVISION_SHIFT, error)) &&
           draft_set(
               draft, "pci_address",
               pci_address_of(record_value(record, "domain"), record_value(record, "location_id")),
               error);
}

static bool copy_geometry(struct draft *draft, const char *record, unsigned partitions,
                          struct profile_error *error)
{
    const struct card *card = &draft->card;
    uint32_t simds_per_cu = target_of(card->target).simds_per_cu;
    if (record_value(record, "simd_per_cu") != simds_per_cu)
        return PROFILE_FAIL(error, "simd_per_cu: expected %u on %s", simds_per_cu,
                            target_name(card->target).text);
    uint64_t xccs = max_u64((uint32_t)record_value(record, "num_xcc"), 1);
    if (xccs > 1 && partitions > PARTITION_QPX + 1)
        return PROFILE_FAIL(error, "num_xcc: expected 1 in each of %u partitions", partitions);
    uint64_t sdma_engines = card->sdma_engines + record_value(record, "num_sdma_xgmi_engines");
    const struct {
        const char *key;
        uint64_t value;
    } totals[] = {
        {"xccs", xccs * partitions},
        {"compute_units", record_value(record, "simd_count") / simds_per_cu * partitions},
        {"engines_per_xcc", record_value(record, "array_count") / xccs / card->arrays_per_engine},
        {"sdma_xgmi_engines", sdma_engines * partitions - card->sdma_engines},
        {"compute_partition", partitions > 1 && xccs == 1 ? PARTITION_CPX : partitions - 1},
    };
    for (size_t i = 0; i < ARRAY_SIZE(totals); i++) {
        if (!draft_set(draft, totals[i].key, totals[i].value, error))
            return PROFILE_FAIL_IN(error, "%s, as they give it", totals[i].key);
    }
    return true;
}

static bool copy_memory(struct draft *draft, const struct captured_node *node, unsigned partitions,
                        struct profile_error *error)
{
    if (node->lists[LIST_MEM_BANKS].count) {
        const char *bank = node->lists[LIST_MEM_BANKS].records[0];
        if (!copy(draft, "vram", bank, "size_in_bytes", partitions, error) ||
            !copy(draft, "memory_bus_bits", bank, "width", 1, error) ||
            !copy(draft, "memory_clock_mhz", bank, "mem_clk_max", 1, error) ||
            !draft_set(draft, "large_bar", record_value(bank, "heap_type") == HEAP_TYPE_PUBLIC,
                       error))
            return PROFILE_FAIL_IN(error, "mem_banks[0]");
    }
    /* Backwards, as the first data cache of a level is the one that runtimes report. */
    static const char *const sizes[] = {"l1_kib", "l2_kib", "l3_kib"};
    for (unsigned i = node->lists[LIST_CACHES].count; i-- > 0;) {
        const char *cache = node->lists[LIST_CACHES].records[i];
        uint64_t level = record_value(cache, "level");
        unsigned shares = level == 3 ? max_u64(draft->card.memory_partition, 1) : 1;
        if (level >= 1 && level <= 3 && (record_value(cache, "type") & CACHE_TYPE_DATA) &&
            !copy(draft, sizes[level - 1], cache, "size", shares, error))
            return PROFILE_FAIL_IN(error, "caches[%u]", i);
    }
    return true;
}

bool nodes_read_card(struct reading *reading, const cJSON *list, struct draft *draft)
{
    struct profile_error *error = reading->error;
    const struct captured_node *nodes = read_nodes(reading, list, true);
    if (!nodes)
        return false;
    unsigned count = json_length(list);
    draft->nodes = NULL;
    draft->differs_from_capture = false;
    if (!copy_properties(draft, nodes->properties, error) ||
        !copy_geometry(draft, nodes->properties, count, error))
        return PROFILE_FAIL_IN(error, "nodes[0]: properties");
    if (!copy_memory(draft, nodes, count, error) ||
        (nodes->gpu_id && !draft_set(draft, "gpu_id", nodes->gpu_id, error)))
        return PROFILE_FAIL_IN(error, "nodes[0]");
    draft->nodes = nodes;
    return true;
}

static bool check_links(const struct machine *machine, const struct captured_node *node,
                        unsigned node_id, struct profile_error *error)
{
    unsigned node_count = machine->cpu_node_count + machine->gpu_count;
    for (unsigned list = LIST_IO_LINKS; list < LIST_COUNT; list++) {
        for (unsigned i = 0; i < node->lists[list].count; i++) {
            const char *link = node->lists[list].records[i];
            if (record_value(link, "node_from") != node_id ||
                record_value(link, "node_to") >= node_count)
                return PROFILE_FAIL(error,
                                    "node %u: %s[%u]: expected a link from node %u to one of the "
                                    "%u captured",
                                    node_id, node_list_names[list], i, node_id, node_count);
        }
    }
    return true;
}

static bool replay_gpu(const struct machine *machine, struct machine_gpu *gpu,
                       struct profile_error *error)
{
    const struct captured_node *node = gpu->captured;
    uint64_t value = record_value(node->properties, "drm_render_minor");
    if (value < FIRST_RENDER_MINOR || value > 255)
        return PROFILE_FAIL(error, "drm_render_minor: expected 128 to 255, found %" PRIu64, value);
    gpu->drm_render_minor = value;
    gpu->gpu_id = node->gpu_id ? node->gpu_id : gpu->gpu_id;
    if (record_find(node->properties, "simd_id_base", &value))
        gpu->simd_id_base = value;
    if (record_find(node->properties, "num_gws", &value))
        gpu->num_gws = value;
    /* A runtime that finds these two sizes uses them, so the driver must ask for the same. */
    if (record_find(node->properties, "cwsr_size", &value) && value)
        gpu->cwsr_size = value;
    if (record_find(node->properties, "ctl_stack_size", &value) && value)
        gpu->ctl_stack_size = value;
    if (node->lists[LIST_IO_LINKS].count) {
        value = record_value(node->lists[LIST_IO_LINKS].records[0], "node_to");
        gpu->cpu_node = value < machine->cpu_node_count ? value : gpu->cpu_node;
    }
    for (const struct machine_gpu *other = machine->gpus; other < gpu; other++) {
        if (other->gpu_id == gpu->gpu_id || other->drm_render_minor == gpu->drm_render_minor)
            return PROFILE_FAIL(error, "node %u has the same gpu_id or drm_render_minor",
                                other->node_id);
    }
    return true;
}

bool nodes_replay(struct machine *machine, struct profile_error *error)
{
    for (unsigned i = 0; i < machine->cpu_node_count; i++) {
        if (!check_links(machine, machine->cpu_nodes[i].captured, i, error))
            return false;
    }
    for (struct machine_gpu *gpu = machine->gpus; gpu < machine->gpus + machine->gpu_count; gpu++) {
        if (!replay_gpu(machine, gpu, error))
            return PROFILE_FAIL_IN(error, "node %u", gpu->node_id);
        if (!check_links(machine, gpu->captured, gpu->node_id, error))
            return false;
    }
    return true;
}
