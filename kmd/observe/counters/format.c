#include "kmd/observe/counters/format.h"

#include <string.h>

#include "kmd/observe/report/json_text.h"
#include "kmd/profile/json.h"

#define VERSION 1

static const struct counter_key keys[] = {
    {"", "launches", FIELD_LAUNCHES},
    {"", "sampled_launches", FIELD_SAMPLED_LAUNCHES},
    {"", "workgroups", FIELD_WORKGROUPS},
    {"", "waves", COUNT_WAVES},
    {"", "barriers", COUNT_BARRIERS},
    {"instructions", "total", FIELD_INSTRUCTIONS},
    {"instructions", "vector_alu", COUNT_VECTOR_ALU},
    {"instructions", "matrix", COUNT_MATRIX},
    {"instructions", "scalar_alu", COUNT_SCALAR_ALU},
    {"instructions", "scalar_memory", COUNT_SCALAR_MEMORY},
    {"instructions", "vector_memory", COUNT_VECTOR_MEMORY},
    {"instructions", "lds", COUNT_LDS},
    {"instructions", "branch", COUNT_BRANCH},
    {"instructions", "other", COUNT_OTHER},
    {"lanes", "active", COUNT_ACTIVE_LANES},
    {"lanes", "total", COUNT_ALL_LANES},
    {"bytes", "global_read", COUNT_GLOBAL_READ},
    {"bytes", "global_written", COUNT_GLOBAL_WRITTEN},
    {"bytes", "lds_read", COUNT_LDS_READ},
    {"bytes", "lds_written", COUNT_LDS_WRITTEN},
    {"bytes", "scratch_read", COUNT_SCRATCH_READ},
    {"bytes", "scratch_written", COUNT_SCRATCH_WRITTEN},
    {"bytes", "scalar_read", COUNT_SCALAR_READ},
    {"atomics", "global", COUNT_GLOBAL_ATOMICS},
    {"atomics", "lds", COUNT_LDS_ATOMICS},
    {"coalescing", "lines", COUNT_GLOBAL_LINES},
    {"coalescing", "ideal_lines", COUNT_IDEAL_GLOBAL_LINES},
    {"lds", "cycles", COUNT_LDS_BANK_CYCLES},
    {"lds", "conflict_cycles", COUNT_LDS_CONFLICT_CYCLES},
    {"resources", "vgprs", FIELD_VGPRS},
    {"resources", "lds_bytes", FIELD_LDS_BYTES},
    {"resources", "scratch_bytes_per_lane", FIELD_SCRATCH_BYTES},
    {"occupancy", "waves", FIELD_RESIDENT_WAVES},
    {"occupancy", "wave_slots", FIELD_WAVE_SLOTS},
    {"model", "time_ns", FIELD_TIME},
    {"model", "l2_bytes", COUNT_L2_BYTES},
    {"model", "memory_bytes", FIELD_MEMORY_BYTES},
};

static const char limit_names[OCCUPANCY_LIMITS][12] = {"wave_slots", "vgprs", "sgprs", "lds",
                                                       "barriers"};

bool counter_key_at(unsigned index, struct counter_key *key)
{
    if (index < ARRAY_SIZE(keys)) {
        *key = keys[index];
        return true;
    }
    enum bound bound = index - ARRAY_SIZE(keys);
    if (bound >= BOUNDS)
        return false;
    *key = (struct counter_key){"bounds_ns", .field = FIRST_BOUND_FIELD + bound};
    snprintf(key->key, sizeof(key->key), "%s", bound_name(bound));
    return true;
}

static void print_kernel(FILE *out, const struct kernel_counters *kernel)
{
    fputs("  {\n    \"name\": ", out);
    print_json_text(out, kernel->name);
    fputs(",\n    \"symbol\": ", out);
    print_json_text(out, kernel->symbol);
    fputs(",\n    \"target\": ", out);
    print_json_text(out, kernel->target);
    struct counter_key key, last = {0};
    for (unsigned i = 0; counter_key_at(i, &key); i++, last = key) {
        if (strcmp(key.group, last.group) == 0)
            fputs(*key.group ? ", " : ",\n    ", out);
        else
            fprintf(out, "%s,\n    \"%s\": {", *last.group ? "}" : "", key.group);
        fprintf(out, "\"%s\": %lu", key.key, kernel->of[key.field]);
        if (key.field == FIELD_WAVE_SLOTS)
            fprintf(out, ", \"limited_by\": \"%s\"",
                    limit_names[kernel->of[FIELD_OCCUPANCY_LIMIT]]);
        if (key.field == FIELD_TIME)
            fprintf(out, ", \"bound\": \"%s\"", bound_name(bound_of(kernel)));
    }
    fputs("}\n  }", out);
}

void print_counters(FILE *out, const struct kernel_list *list)
{
    fprintf(out, COUNTERS_FILE_START ", \"version\": %d, \"kernels\": [", VERSION);
    for (size_t i = 0; i < list->count; i++) {
        fputs(i ? ",\n" : "\n", out);
        print_kernel(out, &list->items[i]);
    }
    fputs("\n]}\n", out);
}

static char *text_of(const cJSON *object, const char *key)
{
    const cJSON *item = json_member(object, key);
    return json_is(item, cJSON_String) ? item->valuestring : NULL;
}

static bool parse_kernel(const cJSON *object, struct kernel_list *list, struct refusal *refusal)
{
    struct kernel_counters kernel = {text_of(object, "symbol"), text_of(object, "target"),
                                     .name = text_of(object, "name")};
    if (!kernel.symbol || !kernel.target || !kernel.name)
        return refuse_with(refusal, "expected a name, a symbol and a target in each kernel");
    struct counter_key key;
    for (unsigned i = 0; counter_key_at(i, &key); i++) {
        const cJSON *group = *key.group ? json_member(object, key.group) : object;
        if (!json_integer(json_member(group, key.key), &kernel.of[key.field]))
            return refuse_with(refusal, "%.200s: expected a whole number in %s%s%s", kernel.symbol,
                               key.group, *key.group ? "." : "", key.key);
    }
    const char *limit = text_of(json_member(object, "occupancy"), "limited_by");
    uint64_t *index = &kernel.of[FIELD_OCCUPANCY_LIMIT];
    while (limit && *index < OCCUPANCY_LIMITS && strcmp(limit, limit_names[*index]) != 0)
        ++*index;
    if (!limit || *index == OCCUPANCY_LIMITS)
        return refuse_with(refusal, "%.200s: expected a resource in occupancy.limited_by",
                           kernel.symbol);
    return kernel_list_add(list, &kernel) || refuse_with(refusal, "out of memory");
}

static bool parse_tree(const cJSON *tree, struct kernel_list *list, struct refusal *refusal)
{
    const char *format = text_of(tree, "format");
    const cJSON *kernels = json_member(tree, "kernels");
    uint64_t version;
    if (!format || strcmp(format, "counters") != 0 || !json_is(kernels, cJSON_Array))
        return refuse_with(refusal, "expected what `kmd run --counters` writes");
    if (!json_integer(json_member(tree, "version"), &version) || version != VERSION)
        return refuse_with(refusal, "expected counters of version %d", VERSION);
    for (const cJSON *kernel = kernels->child; kernel; kernel = kernel->next)
        if (!parse_kernel(kernel, list, refusal))
            return false;
    return true;
}

bool parse_counters(const char *text, size_t size, struct kernel_list *list,
                    struct refusal *refusal)
{
    struct profile_error error;
    cJSON *tree = json_parse(text, size, &error);
    if (!tree)
        return refuse_with(refusal, "%.400s", error.message);
    bool is_read = parse_tree(tree, list, refusal);
    json_free(tree);
    return is_read;
}
