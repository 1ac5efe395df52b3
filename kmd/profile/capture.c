/* A real machine's sysfs as a profile. */
#include "kmd/base/util.h"
#include "kmd/profile/nodes.h"
#include "kmd/profile/target.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define TOPOLOGY "/sys/class/kfd/kfd/topology"
#define MAX_NODES (MACHINE_MAX_CPU_NODES + MACHINE_MAX_GPUS)

struct serials {
    const char *key;
    unsigned count;
    uint64_t seen[MAX_NODES];
};

struct capture {
    const char *root;
    struct host host;
    struct pool *pool;
    struct profile_error *error;
    unsigned cpu_count;
    unsigned node_count;
    struct captured_node nodes[MAX_NODES];
};

/* The text of a file under the root, less any carriage returns, or NULL. */
__attribute__((format(printf, 2, 3))) static char *read_text(struct capture *capture,
                                                             const char *format, ...)
{
    char relative[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(relative, sizeof relative, format, arguments);
    va_end(arguments);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", capture->root, relative);

    char *text = read_file(path, RECORD_MAX_SIZE, NULL, capture->error);
    if (!text)
        return NULL;
    char *end = text;
    for (const char *c = text; *c; c++) {
        if (*c != '\r')
            *end++ = *c;
    }
    while (end > text && end[-1] == '\n')
        end--;
    *end = '\0';
    char *copy = pool_copy(&capture->pool, text, capture->error);
    free(text);
    return copy;
}

/* A list that a copy of the tree lacks altogether is left out, to be derived. */
static bool read_list(struct capture *capture, unsigned node_id, enum node_list list)
{
    struct captured_node *node = &capture->nodes[node_id];
    char key[32];
    snprintf(key, sizeof key, "%s_count", node_list_names[list]);
    unsigned count = min_u64(record_value(node->properties, key), LIST_MAX_RECORDS);
    const char **records = pool_allocate(&capture->pool, count * sizeof(char *), capture->error);
    for (unsigned i = 0; records && i < count; i++) {
        records[i] = read_text(capture, TOPOLOGY "/nodes/%u/%s/%u/properties", node_id,
                               node_list_names[list], i);
        if (!records[i])
            return i == 0 && errno == ENOENT;
    }
    node->lists[list].count = count;
    node->lists[list].records = records;
    return records;
}

static bool read_node(struct capture *capture, unsigned node_id)
{
    struct captured_node *node = &capture->nodes[node_id];
    node->properties = read_text(capture, TOPOLOGY "/nodes/%u/properties", node_id);
    if (!node->properties)
        return errno == EPERM &&
               PROFILE_FAIL_IN(capture->error, "capture outside the container, which hides a GPU");
    bool is_gpu = record_value(node->properties, "simd_count");
    if (!is_gpu && capture->cpu_count++ != node_id)
        return PROFILE_FAIL(capture->error, "node %u: expected a GPU, with a simd_count", node_id);
    for (unsigned list = is_gpu ? 0 : LIST_IO_LINKS; list < LIST_COUNT; list++) {
        if (!read_list(capture, node_id, list))
            return false;
    }
    const char *gpu_id = read_text(capture, TOPOLOGY "/nodes/%u/gpu_id", node_id);
    node->gpu_id = is_gpu && gpu_id ? strtoul(gpu_id, NULL, 10) : 0;
    if (!is_gpu)
        node->properties = NULL;
    return true;
}

static bool read_topology(struct capture *capture)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s" TOPOLOGY "/nodes", capture->root);
    DIR *directory = opendir(path);
    if (!directory)
        return PROFILE_FAIL(capture->error, "no KFD topology to capture at %s: %s", path,
                            strerror(errno));
    uint64_t number;
    for (const struct dirent *entry; (entry = readdir(directory));)
        capture->node_count += parse_number(entry->d_name, &number, NULL);
    closedir(directory);
    if (capture->node_count > MAX_NODES)
        return PROFILE_FAIL(capture->error, "%s: more than %d nodes", path, MAX_NODES);
    for (unsigned i = 0; i < capture->node_count; i++) {
        if (!read_node(capture, i))
            return false;
    }
    return capture->node_count > capture->cpu_count ||
           PROFILE_FAIL(capture->error, "%s: no GPU among the nodes", path);
}

/* Equal ids stay equal, as they say which nodes are one card or one hive. */
static void replace_serial(char *record, struct serials *serials)
{
    uint64_t id = record_value(record, serials->key);
    char heading[32];
    int length = snprintf(heading, sizeof heading, "\n%s ", serials->key);
    char *digits = strstr(record, heading);
    if (!id || !digits)
        return;
    unsigned index = 0;
    while (index < serials->count && serials->seen[index] != id)
        index++;
    serials->count = max_u64(serials->count, index + 1);
    serials->seen[index] = id;

    char number[16];
    size_t new_length = snprintf(number, sizeof number, "%u", index + 1);
    digits += length;
    const char *rest = digits + strcspn(digits, "\n");
    memmove(digits + new_length, rest, strlen(rest) + 1);
    memcpy(digits, number, new_length);
}

static bool replace_serials(struct capture *capture)
{
    struct serials unique_ids = {.key = "unique_id"};
    struct serials hive_ids = {.key = "hive_id"};
    for (unsigned i = capture->cpu_count; i < capture->node_count; i++) {
        /* Each number may gain a digit. */
        size_t size = strlen(capture->nodes[i].properties) + 1;
        char *record = pool_allocate(&capture->pool, size + 2, capture->error);
        if (!record)
            return false;
        memcpy(record, capture->nodes[i].properties, size);
        replace_serial(record, &unique_ids);
        replace_serial(record, &hive_ids);
        capture->nodes[i].properties = record;
    }
    return true;
}

static uint32_t address_of(const struct captured_node *node)
{
    return pci_address_of(record_value(node->properties, "domain"),
                          record_value(node->properties, "location_id"));
}

/* KFD shows a partition as a function of its card, or before that in location_id's top bits. */
static unsigned count_partitions(const struct capture *capture, unsigned first)
{
    const struct captured_node *nodes = &capture->nodes[first];
    uint64_t target = record_value(nodes->properties, "gfx_target_version");
    unsigned count = 1;
    while (target_is_known(target) && target_of(target).has_xccs &&
           first + count < capture->node_count && address_of(nodes) % 8 == 0 &&
           address_of(&nodes[count]) / 8 == address_of(nodes) / 8)
        count++;
    return count;
}

/* The built-in of the same model has what KFD does not show, such as a name and a power cap. */
static const char *builtin_like(const struct capture *capture, const char *properties)
{
    const char *best = NULL;
    unsigned best_score = 0;
    for (unsigned i = 0; profile_builtin_name(i); i++) {
        struct machine *machine = profile_load_on(&capture->host, profile_builtin_name(i), NULL, 0,
                                                  &(struct profile_error){0});
        if (!machine)
            continue;
        const struct machine_gpu *gpu = machine->gpus;
        unsigned score = 1 + (gpu->simd_count == record_value(properties, "simd_count"));
        if (gpu->card.device_id == record_value(properties, "device_id") &&
            gpu->card.target == record_value(properties, "gfx_target_version") &&
            machine->gpu_count == gpu->partition_count && score > best_score) {
            best = profile_builtin_name(i);
            best_score = score;
        }
        machine_free(machine);
    }
    return best;
}

static void print_key(const char *key, const char *text, FILE *out)
{
    if (!text || !*text)
        return;
    fprintf(out, "      \"%s\": ", key);
    json_print_string(out, text);
    fputs(",\n", out);
}

static void print_card(struct capture *capture, unsigned first, unsigned count, FILE *out)
{
    static const char *const device_files[][2] = {
        {"name", "product_name"},
        {"pci_revision", "revision"},
        {"subsystem_id", "subsystem_device"},
        {"vbios", "vbios_version"},
        {"memory_partition", "current_memory_partition"},
    };
    const struct captured_node *nodes = &capture->nodes[first];
    fputs("    {\n", out);
    print_key("extends", builtin_like(capture, nodes->properties), out);
    print_key("asic", read_text(capture, TOPOLOGY "/nodes/%u/name", first), out);
    for (size_t i = 0; i < ARRAY_SIZE(device_files); i++) {
        const char *text =
            read_text(capture, "/sys/class/drm/renderD%" PRIu64 "/device/%s",
                      record_value(nodes->properties, "drm_render_minor"), device_files[i][1]);
        /* Such as "UNKNOWN" for a partition mode: the built-in's value is better than none. */
        struct draft trial = {0};
        if (text && draft_set_text(&trial, device_files[i][0], text, &(struct profile_error){0}))
            print_key(device_files[i][0], text, out);
    }
    fputs("      \"nodes\": [", out);
    for (unsigned i = 0; i < count; i++) {
        fputs(i ? ",\n" : "\n", out);
        captured_node_print(&nodes[i], "        ", out);
    }
    fputs("\n      ]\n    }", out);
}

static void print_capture(struct capture *capture, FILE *out)
{
    fprintf(out, "{\n  \"version\": %d,\n  \"sources\": [\"Captured by kmd capture.\"],\n",
            PROFILE_VERSION);
    fputs("  \"gpus\": [", out);
    for (unsigned i = capture->cpu_count, count; i < capture->node_count; i += count) {
        fputs(i > capture->cpu_count ? ",\n" : "\n", out);
        count = count_partitions(capture, i);
        print_card(capture, i, count, out);
    }
    fputs("\n  ],\n  \"cpu_nodes\": [", out);
    for (unsigned i = 0; i < capture->cpu_count; i++) {
        fputs(i ? ",\n" : "\n", out);
        captured_node_print(&capture->nodes[i], "    ", out);
    }
    fputs("\n  ]\n}\n", out);
}

/* A profile that would not load is reported now, while its machine is at hand. */
static bool print_if_valid(struct capture *capture, FILE *out)
{
    char *text = NULL;
    size_t size = 0;
    FILE *buffer = open_memstream(&text, &size);
    if (buffer)
        print_capture(capture, buffer);
    struct machine *machine = NULL;
    if (!buffer || fclose(buffer) != 0)
        profile_error_set(capture->error, "out of memory");
    else if (size > JSON_MAX_SIZE)
        profile_error_set(capture->error, "the profile would be over %zu bytes", JSON_MAX_SIZE);
    else
        machine = profile_load_on(&capture->host, "cannot emulate the captured machine", text, 0,
                                  capture->error);
    bool ok = machine;
    if (ok)
        fputs(text, out);
    machine_free(machine);
    free(text);
    return ok;
}

bool profile_capture(const char *root, bool with_serials, FILE *out, struct profile_error *error)
{
    struct capture capture = {.root = strcmp(root, "/") == 0 ? "" : root, .error = error};
    host_read("", &capture.host);
    bool ok = read_topology(&capture) && (with_serials || replace_serials(&capture)) &&
              print_if_valid(&capture, out);
    pool_free(capture.pool);
    return ok;
}
