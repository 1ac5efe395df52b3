#include "kmd/profile/host.h"

#include "kmd/base/util.h"
#include "kmd/profile/text.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define NODE_DIRECTORY "/sys/devices/system/node"
#define LOCAL_DISTANCE 10

/* The text of a file to free, or NULL. */
__attribute__((format(printf, 2, 3))) static char *read_host_file(size_t limit, const char *format,
                                                                  ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    return read_file(path, limit, NULL, &(struct profile_error){0});
}

/* The number that follows label and a colon, or 0. */
static uint64_t value_after(const char *text, const char *label)
{
    const char *found = text ? strstr(text, label) : NULL;
    found = found ? strchr(found, ':') : NULL;
    return found ? strtoull(found + 1, NULL, 10) : 0;
}

/* Counts the members of a list such as "0-3,8", and stores the first capacity of them. */
static unsigned parse_list(const char *text, unsigned *members, unsigned capacity)
{
    unsigned count = 0;
    uint64_t first;
    while (text && parse_number(text + (*text == ','), &first, &text)) {
        uint64_t last = first;
        if (*text == '-')
            parse_number(text + 1, &last, &text);
        for (uint64_t member = first; member <= last; member++, count++) {
            if (count < capacity)
                members[count] = member;
        }
    }
    return count;
}

/*
 * libhsakmt names a CPU agent after the processor that has the node's first APIC id. Only x86 has
 * such ids, and elsewhere KFD gives the processor's number.
 */
static uint32_t apic_id_of(const char *cpuinfo, unsigned cpu)
{
    if (cpuinfo && !strstr(cpuinfo, "\napicid"))
        return cpu;
    char heading[32];
    snprintf(heading, sizeof heading, "processor\t: %u\n", cpu);
    return value_after(cpuinfo ? strstr(cpuinfo, heading) : NULL, "\napicid");
}

static void read_distances(struct host *host, const unsigned *online, unsigned online_count)
{
    for (unsigned from = 0; from < host->node_count; from++) {
        struct machine_cpu_node *node = &host->nodes[from];
        char *text = read_host_file(4 * KIB, "%s" NODE_DIRECTORY "/node%u/distance", host->root,
                                    node->host_node);
        char *next = text;
        for (unsigned i = 0, to = 0; text && i < online_count && to < host->node_count; i++) {
            unsigned long distance = strtoul(next, &next, 10);
            if (online[i] == host->nodes[to].host_node)
                node->distances[to++] = distance;
        }
        free(text);
    }
}

/* As in KFD, a NUMA node with no processors is left out. */
static void read_nodes(struct host *host, const char *cpuinfo)
{
    unsigned online[MACHINE_MAX_CPU_NODES] = {0};
    char *text = read_host_file(4 * KIB, "%s" NODE_DIRECTORY "/online", host->root);
    unsigned count = min_u64(parse_list(text, online, ARRAY_SIZE(online)), ARRAY_SIZE(online));
    free(text);
    for (unsigned i = 0; i < count; i++) {
        unsigned first_cpu = 0;
        text =
            read_host_file(16 * KIB, "%s" NODE_DIRECTORY "/node%u/cpulist", host->root, online[i]);
        unsigned cores = parse_list(text, &first_cpu, 1);
        free(text);
        if (!cores)
            continue;
        text =
            read_host_file(16 * KIB, "%s" NODE_DIRECTORY "/node%u/meminfo", host->root, online[i]);
        host->nodes[host->node_count++] = (struct machine_cpu_node){
            .core_count = cores,
            .first_apic_id = apic_id_of(cpuinfo, first_cpu),
            .host_node = online[i],
            .memory_size = value_after(text, "MemTotal") * KIB,
        };
        free(text);
    }
    read_distances(host, online, count);
}

void host_read(const char *root, struct host *host)
{
    struct sysinfo system = {0};
    sysinfo(&system);
    *host = (struct host){.root = root, .memory_size = (uint64_t)system.totalram * system.mem_unit};

    char *cpuinfo = read_host_file(8 * MIB, "%s/proc/cpuinfo", root);
    read_nodes(host, cpuinfo);
    if (!host->node_count) {
        host->nodes[host->node_count++] = (struct machine_cpu_node){
            .core_count = get_nprocs(),
            .first_apic_id = apic_id_of(cpuinfo, 0),
            .memory_size = host->memory_size,
            .distances = {LOCAL_DISTANCE},
        };
    }
    free(cpuinfo);

    char *khz =
        read_host_file(KIB, "%s/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq", root);
    host->clock_mhz = khz ? strtoul(khz, NULL, 10) / 1000 : 0;
    free(khz);
}

bool host_has_pci_bus(const struct host *host, uint32_t pci_address)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/sys/class/pci_bus/%.7s", host->root,
             pci_name(pci_address).text);
    return access(path, F_OK) == 0;
}
