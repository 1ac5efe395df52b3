/* The configs of rocjitsu, AMD's simulator. Like it, this skips keys that it does not know. */
#include "kmd/base/util.h"
#include "kmd/profile/recipe.h"
#include "kmd/profile/target.h"

#include <inttypes.h>
#include <string.h>

/* Keys that are one of ours as they stand. With a fallback of 0, a value of 0 means "derive it". */
static const struct {
    const char *theirs;
    const char *ours;
    uint32_t fallback;
} plain_keys[] = {
    {"gpu_id", "gpu_id", 0},
    {"vendor_id", "vendor_id", 4098},
    {"revision_id", "asic_revision", 0},
    {"pci_revision_id", "pci_revision", 0},
    {"max_slots_scratch_cu", "scratch_slots_per_cu", 32},
    {"lds_size_kb", "lds_kib", 64},
    {"mem_width", "memory_bus_bits", 4096},
    {"mem_clk_max", "memory_clock_mhz", 1200},
    {"vram_type", "memory_type", 6},
    {"max_engine_clk_fcompute", "clock_mhz", 2100},
    {"l1_size_kb", "l1_kib", 32},
    {"l1_line_size", "l1_line_bytes", 128},
    {"l2_size_kb", "l2_kib", 4096},
    {"l2_line_size", "l2_line_bytes", 128},
    {"num_sdma_engines", "sdma_engines", 2},
    {"num_sdma_xgmi_engines", "sdma_xgmi_engines", 0},
    {"num_sdma_queues_per_engine", "sdma_queues_per_engine", 0},
    {"num_cp_queues", "compute_queues", 128},
    {"capability", "capability", 0},
    {"capability2", "capability2", 0},
    {"debug_prop", "debug_prop", 0},
    {"unique_id", "unique_id", 0},
    {"hive_id", "hive_id", 0},
};

bool is_rocjitsu_config(const cJSON *document)
{
    return json_member(document, "vm") || json_member(document, "dbt_guest");
}

/* value comes in as the default. A 64-bit id that is not in quotes has been rounded. */
static bool read_number(const cJSON *object, const char *key, uint64_t *value,
                        struct profile_error *error)
{
    const cJSON *item = json_member(object, key);
    if (!item || json_integer(item, value) ||
        (json_is(item, cJSON_String) && parse_number(item->valuestring, value, NULL)))
        return true;
    if (!json_is(item, cJSON_Number) || item->valuedouble < 0x1p53 || item->valuedouble > 0x1p64)
        return JSON_EXPECTED(item, error, "a whole number that is not negative");
    *value = item->valuedouble < 0x1p64 ? (uint64_t)item->valuedouble : UINT64_MAX - 2047;
    return true;
}

static bool set(struct draft *draft, const char *ours, const char *theirs, uint64_t value,
                struct profile_error *error)
{
    return draft_set(draft, ours, value, error) || PROFILE_FAIL_IN(error, "%s", theirs);
}

static bool copy(struct draft *draft, const char *ours, const cJSON *device, const char *theirs,
                 uint64_t fallback, struct profile_error *error)
{
    return read_number(device, theirs, &fallback, error) &&
           set(draft, ours, theirs, fallback, error);
}

/* How many components named "xcd" or "xcd[first:end]" there are under component. */
static uint64_t count_dies(const cJSON *component)
{
    const cJSON *name = json_member(component, "name");
    if (json_is(name, cJSON_String) && strncmp(name->valuestring, "xcd", 3) == 0) {
        const char *range = strchr(name->valuestring, '[');
        uint64_t first, end;
        return range && parse_number(range + 1, &first, &range) && *range == ':' &&
                       parse_number(range + 1, &end, &range) && end > first
                   ? min_u64(end - first, UINT32_MAX)
                   : 1;
    }
    const cJSON *children = json_member(component, "children");
    uint64_t count = 0;
    for (const cJSON *child = children ? children->child : NULL; child; child = child->next)
        count += count_dies(child);
    return count;
}

/*
 * Only the number of compute units is certain. num_shader_engines counts all arrays in old files
 * and the engines of a die in new ones, so it is the former if that alone leaves room for all
 * units. MIOpen writes one array that holds them all, which no chip has: then the layout is
 * derived.
 */
static bool read_geometry(struct draft *draft, const cJSON *document, const cJSON *device,
                          struct profile_error *error)
{
    uint64_t simds = 0, simds_per_cu = 4, engines = 0, arrays = 1, array_size = 0;
    if (!read_number(device, "simd_count", &simds, error) ||
        !read_number(device, "simd_per_cu", &simds_per_cu, error) ||
        !read_number(device, "num_shader_engines", &engines, error) ||
        !read_number(device, "num_shader_arrays_per_engine", &arrays, error) ||
        !read_number(device, "num_cu_per_sh", &array_size, error))
        return false;
    uint64_t units = simds_per_cu ? simds / simds_per_cu : 0;
    if (!set(draft, "compute_units", "simd_count / simd_per_cu", units, error))
        return false;

    struct target target = target_of(draft->card.target);
    uint64_t dies = count_dies(json_member(json_member(document, "topology"), "root"));
    dies = target.has_xccs && dies ? min_u64(dies, max_u64(units, 1)) : 1;
    if (!draft_set(draft, "xccs", dies, error))
        return PROFILE_FAIL_IN(error, "the number of xcd components");
    /* MIOpen leaves eight dies in a file that it gives the 228 units of a six-die chip. */
    uint64_t even_dies = dies;
    while (even_dies > 1 && units % even_dies)
        even_dies--;
    if (even_dies * 2 > dies)
        draft->card.xccs = dies = even_dies;

    if (!engines || engines > NODE_MAX_ARRAYS || arrays < 1 || arrays > 2 ||
        array_size > ARRAY_MAX_CUS || array_size % target.cus_per_group)
        return true;
    if (engines % (dies * arrays) == 0 && engines * array_size >= units)
        engines /= dies * arrays;
    uint64_t all_arrays = dies * engines * arrays;
    if (all_arrays > NODE_MAX_ARRAYS || all_arrays * array_size < units)
        return true;
    return set(draft, "engines_per_xcc", "num_shader_engines", engines, error) &&
           draft_set(draft, "arrays_per_engine", arrays, error) &&
           draft_set(draft, "cus_per_array", array_size, error);
}

static bool read_identity(struct draft *draft, const cJSON *device, struct profile_error *error)
{
    uint64_t device_id = 0, domain = 0, location = 768;
    if (!read_number(device, "device_id", &device_id, error) ||
        !read_number(device, "domain", &domain, error) ||
        !read_number(device, "location_id", &location, error))
        return false;
    if (domain > 0xffff || location > 0xffff)
        return PROFILE_FAIL(error, "%s: expected at most 65535",
                            domain > 0xffff ? "domain" : "location_id");
    /* libhsakmt trusts the device ids that it knows over the target, so a stale one must go. */
    uint32_t owner = target_of_device(device_id);
    if (device_id && (!owner || owner == draft->card.target) &&
        !set(draft, "device_id", "device_id", device_id, error))
        return false;

    const cJSON *name = json_member(device, "marketing_name");
    if (name && !json_check_line(name, sizeof draft->card.name - 1, error))
        return false;
    return (!name || !*name->valuestring ||
            draft_set_text(draft, "name", name->valuestring, error)) &&
           draft_set(draft, "pci_address", pci_address_of(domain, location), error);
}

static bool read_device(struct draft *draft, const cJSON *document, const cJSON *device,
                        struct profile_error *error)
{
    if (!copy(draft, "target", device, "gfx_target_version", 0, error) ||
        !read_geometry(draft, document, device, error) ||
        !copy(draft, "vram", device, "local_mem_size", 0, error) ||
        !copy(draft, "render_minor", device, "drm_render_minor", FIRST_RENDER_MINOR, error) ||
        !read_identity(draft, device, error))
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(plain_keys); i++) {
        uint64_t value = plain_keys[i].fallback;
        if (!read_number(device, plain_keys[i].theirs, &value, error) ||
            ((value || plain_keys[i].fallback) &&
             !set(draft, plain_keys[i].ours, plain_keys[i].theirs, value, error)))
            return false;
    }
    uint64_t waves = 10;
    return read_number(device, "max_waves_per_simd", &waves, error) &&
           set(draft, "waves_per_simd", "max_waves_per_simd",
               min_u64(waves, target_of(draft->card.target).waves_per_simd), error) &&
           draft_set(draft, "xgmi_hive_size", MACHINE_MAX_GPUS, error);
}

bool rocjitsu_read(const cJSON *document, struct recipe *recipe, struct profile_error *error)
{
    if (json_is(json_member(json_member(document, "dbt_guest"), "enabled"), cJSON_True))
        return PROFILE_FAIL(error, "dbt_guest: libkmd does not translate code for a real GPU");
    const cJSON *gpu = json_member(json_member(document, "vm"), "gpu");
    const cJSON *device = json_member(gpu, "device");
    if (!json_is(device, cJSON_Object))
        return PROFILE_FAIL(error, "expected the object vm.gpu.device in a rocjitsu config");

    struct draft *draft = &recipe->cards[0];
    draft->layer = 1;
    if (!read_device(draft, document, device, error))
        return PROFILE_FAIL_IN(error, "vm.gpu.device");
    uint64_t count = 1;
    if (!read_number(gpu, "num_gpus", &count, error))
        return PROFILE_FAIL_IN(error, "vm.gpu");
    if (count < 1 || count > MACHINE_MAX_GPUS)
        return PROFILE_FAIL(error, "vm.gpu: num_gpus: expected 1 to %d, found %" PRIu64,
                            MACHINE_MAX_GPUS, count);
    if (count > 1)
        draft->card.render_minor = FIRST_RENDER_MINOR;
    recipe_resize(recipe, count);
    return true;
}
