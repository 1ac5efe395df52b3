#include "kmd/profile/keys.h"

#include "kmd/base/util.h"
#include "kmd/profile/target.h"

#include <inttypes.h>
#include <string.h>

const char *const compute_partition_names[] = {"SPX", "DPX", "TPX", "QPX", "CPX"};
const char *const memory_partition_names[] = {"", "NPS1", "NPS2", "", "NPS4"};
const char *const memory_type_names[] = {"unknown", "GDDR1",  "DDR2",   "GDDR3", "GDDR4",
                                         "GDDR5",   "HBM",    "DDR3",   "DDR4",  "GDDR6",
                                         "DDR5",    "LPDDR4", "LPDDR5", "HBM3E", "HBM4"};

enum kind {
    COUNT,
    CODE, /* a number, or a string that may be hexadecimal */
    SERIAL,
    SIZE,
    FLAG,
    TEXT,
    CHOICE,
    TARGET,
    ADDRESS,
};

enum trait {
    NOT_IN_KFD = 1,  /* setting it leaves a captured topology true */
    OF_TARGET = 2,   /* an inherited value is dropped when the target changes */
    OF_GEOMETRY = 4, /* the same, but only if the new target is laid out differently */
};

struct key {
    const char *name;
    size_t offset;
    size_t size;
    enum kind kind;
    unsigned traits;
    uint64_t min;
    uint64_t max;
    const char *const *choices;
};

#define FIELD(field) #field, offsetof(struct card, field), sizeof(((struct card *)0)->field)
#define KEY(field, kind, min, max, traits)                                                         \
    {                                                                                              \
        FIELD(field), kind, traits, min, max, NULL                                                 \
    }
#define CHOICE_KEY(field, traits)                                                                  \
    {                                                                                              \
        FIELD(field), CHOICE, traits, 0, ARRAY_SIZE(field##_names) - 1, field##_names              \
    }

/* target comes before all that it may drop. */
static const struct key keys[] = {
    KEY(name, TEXT, 0, 0, NOT_IN_KFD),
    KEY(target, TARGET, 0, UINT32_MAX, 0),
    KEY(asic, TEXT, 0, 0, NOT_IN_KFD | OF_TARGET),
    KEY(asic_revision, COUNT, 0, 15, 0),
    KEY(apu, FLAG, 0, 1, NOT_IN_KFD | OF_TARGET),
    KEY(vendor_id, CODE, 1, 0xffff, 0),
    KEY(device_id, CODE, 1, 0xffff, OF_TARGET),
    KEY(pci_revision, CODE, 0, 0xff, NOT_IN_KFD | OF_TARGET),
    KEY(subsystem_id, CODE, 0, 0xffff, NOT_IN_KFD | OF_TARGET),
    KEY(pcie_generation, COUNT, 1, 6, 0),
    KEY(pcie_lanes, COUNT, 1, 16, 0),
    KEY(large_bar, FLAG, 0, 1, 0),
    KEY(compute_units, COUNT, 1, 1024, 0),
    KEY(xccs, COUNT, 1, 8, OF_GEOMETRY),
    KEY(engines_per_xcc, COUNT, 1, 32, OF_GEOMETRY),
    KEY(arrays_per_engine, COUNT, 1, 2, OF_GEOMETRY),
    KEY(cus_per_array, COUNT, 1, 32, OF_GEOMETRY),
    KEY(waves_per_simd, COUNT, 1, 20, OF_TARGET),
    KEY(scratch_slots_per_cu, COUNT, 1, 64, 0),
    KEY(lds_kib, COUNT, 1, 160, OF_TARGET),
    KEY(clock_mhz, COUNT, 0, 10000, 0),
    CHOICE_KEY(compute_partition, OF_GEOMETRY),
    CHOICE_KEY(memory_partition, OF_GEOMETRY),
    KEY(vram, SIZE, 16 * MIB, 4096 * GIB, 0),
    CHOICE_KEY(memory_type, NOT_IN_KFD),
    KEY(memory_bus_bits, COUNT, 0, 65536, 0),
    KEY(memory_clock_mhz, COUNT, 0, 20000, 0),
    KEY(l1_kib, COUNT, 1, 1024, OF_TARGET),
    KEY(l2_kib, COUNT, 1, 1 << 20, 0),
    KEY(l3_kib, COUNT, 0, 1 << 21, 0),
    KEY(l1_line_bytes, COUNT, 0, 1024, OF_TARGET),
    KEY(l2_line_bytes, COUNT, 0, 1024, OF_TARGET),
    KEY(compute_queues, COUNT, 1, 128, OF_TARGET),
    KEY(sdma_engines, COUNT, 1, 8, OF_GEOMETRY),
    KEY(sdma_xgmi_engines, COUNT, 0, 16, OF_GEOMETRY),
    KEY(sdma_queues_per_engine, COUNT, 1, 16, OF_TARGET),
    KEY(xgmi_hive_size, COUNT, 0, MACHINE_MAX_GPUS, OF_GEOMETRY),
    KEY(xgmi_bandwidth_mbs, COUNT, 0, 10000000, 0),
    KEY(xgmi_to_cpu, FLAG, 0, 1, OF_GEOMETRY),
    KEY(capability, CODE, 0, UINT32_MAX, OF_TARGET),
    KEY(capability2, CODE, 0, UINT32_MAX, OF_TARGET),
    KEY(debug_prop, CODE, 0, UINT32_MAX, OF_TARGET),
    KEY(gb_addr_config, CODE, 0, UINT32_MAX, NOT_IN_KFD | OF_TARGET),
    KEY(mec_firmware, COUNT, 0, UINT32_MAX, OF_TARGET),
    KEY(sdma_firmware, COUNT, 0, UINT32_MAX, OF_TARGET),
    KEY(vbios, TEXT, 0, 0, NOT_IN_KFD),
    KEY(power_cap_w, COUNT, 1, 4000, NOT_IN_KFD),
    KEY(idle_power_w, COUNT, 0, 4000, NOT_IN_KFD),
    KEY(idle_temperature_c, COUNT, 0, 150, NOT_IN_KFD),
    KEY(idle_clock_mhz, COUNT, 0, 10000, NOT_IN_KFD),
    KEY(idle_memory_clock_mhz, COUNT, 0, 20000, NOT_IN_KFD),
    KEY(sustained_clock_mhz, COUNT, 1, 10000, NOT_IN_KFD),
    KEY(clock_ramp_us, COUNT, 0, 1000000, NOT_IN_KFD | OF_TARGET),
    KEY(matrix_flops_per_cycle, COUNT, 0, 1048576, NOT_IN_KFD | OF_TARGET),
    KEY(l2_bytes_per_cycle, COUNT, 1, 1048576, NOT_IN_KFD),
    KEY(l3_bandwidth_gbs, COUNT, 1, 1000000, NOT_IN_KFD),
    KEY(memory_bandwidth_gbs, COUNT, 1, 1000000, NOT_IN_KFD),
    KEY(lds_latency_cycles, COUNT, 1, 100000, NOT_IN_KFD | OF_TARGET),
    KEY(l1_latency_cycles, COUNT, 1, 100000, NOT_IN_KFD | OF_TARGET),
    KEY(l2_latency_cycles, COUNT, 1, 100000, NOT_IN_KFD | OF_TARGET),
    KEY(l3_latency_cycles, COUNT, 1, 100000, NOT_IN_KFD | OF_TARGET),
    KEY(memory_latency_cycles, COUNT, 1, 100000, NOT_IN_KFD | OF_TARGET),
    KEY(launch_ns, COUNT, 0, 1000000, NOT_IN_KFD | OF_TARGET),
    KEY(launch_gap_ns, COUNT, 0, 1000000, NOT_IN_KFD | OF_TARGET),
    KEY(pci_address, ADDRESS, 0, UINT32_MAX, 0),
    KEY(render_minor, COUNT, FIRST_RENDER_MINOR, 255, 0),
    KEY(gpu_id, COUNT, 1, 0xffff, 0),
    KEY(unique_id, SERIAL, 0, UINT64_MAX, 0),
    KEY(hive_id, SERIAL, 0, UINT64_MAX, 0),
};

static const char *const size_units[] = {"B", "KiB", "MiB", "GiB", "TiB"};

const char *card_key_name(unsigned index)
{
    return index < ARRAY_SIZE(keys) ? keys[index].name : NULL;
}

static bool parse_size(const char *text, uint64_t *value)
{
    const char *unit;
    if (!parse_number(text, value, &unit))
        return false;
    unit += strspn(unit, " ");
    for (unsigned i = 0; i < ARRAY_SIZE(size_units); i++) {
        if (!*unit || strcasecmp(unit, size_units[i]) == 0)
            return !__builtin_mul_overflow(*value, (uint64_t)1 << (10 * i), value);
    }
    return false;
}

static bool parse_address(const char *text, uint64_t *value)
{
    unsigned domain, bus, slot, function;
    /* NOLINTNEXTLINE(cert-err34-c): printing the address again checks the conversion */
    if (sscanf(text, "%4x:%2x:%2x.%1x", &domain, &bus, &slot, &function) != 4)
        return false;
    *value = pci_address_of(domain, bus << 8 | slot << 3 | function);
    return strcasecmp(text, pci_name(*value).text) == 0;
}

static bool parse_value(const struct key *key, const cJSON *item, uint64_t *value)
{
    if (key->kind == FLAG) {
        *value = json_is(item, cJSON_True);
        return json_is(item, cJSON_True | cJSON_False);
    }
    if (!json_is(item, cJSON_String))
        return (key->kind == COUNT || key->kind == CODE || key->kind == SIZE) &&
               json_integer(item, value);
    const char *text = item->valuestring;
    switch (key->kind) {
    case CODE:
    case SERIAL:
        return parse_number(text, value, NULL);
    case SIZE:
        return parse_size(text, value);
    case ADDRESS:
        return parse_address(text, value);
    case TARGET:
        *value = target_parse(text);
        return true;
    case CHOICE:
        *value = 0;
        while (*value <= key->max && strcasecmp(text, key->choices[*value]) != 0)
            ++*value;
        return true;
    default:
        return false;
    }
}

static bool in_range(const struct key *key, uint64_t value)
{
    return value >= key->min && value <= key->max &&
           (key->kind != TARGET || target_is_known(value)) &&
           (key->kind != CHOICE || *key->choices[value]);
}

static bool refuse(const struct key *key, const cJSON *item, struct profile_error *error)
{
    char choices[160] = "";
    switch (key->kind) {
    case CODE:
        return JSON_EXPECTED(item, error, "a number from %" PRIu64 " to \"%#" PRIx64 "\"", key->min,
                             key->max);
    case SERIAL:
        return JSON_EXPECTED(item, error, "a 64-bit number in quotes");
    case SIZE:
        return JSON_EXPECTED(item, error,
                             "%" PRIu64 " MiB to %" PRIu64 " GiB, as bytes or as a whole number "
                             "of KiB, MiB or GiB such as \"16 GiB\"",
                             key->min / MIB, key->max / GIB);
    case FLAG:
        return JSON_EXPECTED(item, error, "true or false");
    case TARGET:
        return JSON_EXPECTED(item, error, "a target of a known generation (" TARGET_RANGE ")");
    case ADDRESS:
        return JSON_EXPECTED(item, error, "an address such as \"0000:c1:00.0\"");
    case CHOICE:
        for (size_t i = 0, used = 0; i <= key->max; i++) {
            if (*key->choices[i])
                used += snprintf(choices + used, sizeof choices - used, " %s", key->choices[i]);
        }
        return JSON_EXPECTED(item, error, "one of%s", choices);
    default:
        return JSON_EXPECTED(item, error, "a whole number from %" PRIu64 " to %" PRIu64, key->min,
                             key->max);
    }
}

static uint64_t load(const struct card *card, const struct key *key)
{
    const void *field = (const char *)card + key->offset;
    return key->size == sizeof(bool)       ? *(const bool *)field
           : key->size == sizeof(uint32_t) ? *(const uint32_t *)field
                                           : *(const uint64_t *)field;
}

static void drop_keys_of_old_target(struct draft *draft, uint32_t new_target)
{
    struct target before = target_of(draft->card.target);
    struct target after = target_of(new_target);
    bool same_layout = before.has_xccs == after.has_xccs && before.wave_size == after.wave_size;
    for (const struct key *key = keys; key < keys + ARRAY_SIZE(keys); key++) {
        if (key->traits & (same_layout ? OF_TARGET : OF_TARGET | OF_GEOMETRY)) {
            memset((char *)&draft->card + key->offset, 0, key->size);
            draft->set_by[key->offset] = 0;
        }
    }
}

static void mark_set(struct draft *draft, const struct key *key, bool changed)
{
    draft->set_by[key->offset] = draft->layer;
    if (draft->nodes && changed && !(key->traits & NOT_IN_KFD))
        draft->differs_from_capture = true;
}

static void store(struct draft *draft, const struct key *key, uint64_t value)
{
    bool was_set = draft->set_by[key->offset];
    bool changed = !was_set || load(&draft->card, key) != value;
    if (key->kind == TARGET && was_set && changed)
        drop_keys_of_old_target(draft, value);
    void *field = (char *)&draft->card + key->offset;
    if (key->size == sizeof(bool))
        *(bool *)field = value;
    else if (key->size == sizeof(uint32_t))
        *(uint32_t *)field = value;
    else
        *(uint64_t *)field = value;
    mark_set(draft, key, changed);
}

static bool apply_key(struct draft *draft, const struct key *key, const cJSON *item,
                      struct profile_error *error)
{
    if (key->kind == TEXT) {
        if (!json_check_line(item, key->size - 1, error))
            return false;
        snprintf((char *)&draft->card + key->offset, key->size, "%s", item->valuestring);
        mark_set(draft, key, true);
        return true;
    }
    uint64_t value;
    if (!parse_value(key, item, &value) || !in_range(key, value))
        return refuse(key, item, error);
    store(draft, key, value);
    return true;
}

bool draft_apply(struct draft *draft, const cJSON *object, struct profile_error *error)
{
    draft->layer++;
    for (const struct key *key = keys; key < keys + ARRAY_SIZE(keys); key++) {
        const cJSON *item = json_member(object, key->name);
        if (item && !apply_key(draft, key, item, error))
            return false;
    }
    return true;
}

static const struct key *key_named(const char *name)
{
    const struct key *key = keys;
    while (strcmp(key->name, name) != 0)
        key++;
    return key;
}

bool draft_set(struct draft *draft, const char *key, uint64_t value, struct profile_error *error)
{
    const struct key *row = key_named(key);
    if (!in_range(row, value))
        return refuse(row, &(cJSON){.type = cJSON_Number, .valuedouble = (double)value}, error);
    store(draft, row, value);
    return true;
}

bool draft_set_text(struct draft *draft, const char *key, const char *text,
                    struct profile_error *error)
{
    cJSON item = {.type = cJSON_String, .valuestring = (char *)text};
    return apply_key(draft, key_named(key), &item, error);
}

static void print_number(const struct key *key, uint64_t value, FILE *out)
{
    switch (key->kind) {
    case CODE:
        fprintf(out, "\"0x%" PRIx64 "\"", value);
        break;
    case SERIAL:
        fprintf(out, "\"%" PRIu64 "\"", value);
        break;
    case FLAG:
        fputs(value ? "true" : "false", out);
        break;
    case CHOICE:
        json_print_string(out, key->choices[value]);
        break;
    case TARGET:
        json_print_string(out, target_name(value).text);
        break;
    case ADDRESS:
        json_print_string(out, pci_name(value).text);
        break;
    default:
        fprintf(out, "%" PRIu64, value);
    }
}

void card_print(const struct card *card, const char *indent, FILE *out)
{
    for (const struct key *key = keys; key < keys + ARRAY_SIZE(keys); key++) {
        fprintf(out, "%s%s\"%s\": ", key == keys ? "" : ",\n", indent, key->name);
        if (key->kind == TEXT)
            json_print_string(out, (const char *)card + key->offset);
        else
            print_number(key, load(card, key), out);
    }
}
