/*
 * Links between nodes, after kfd_crat.c and kfd_topology.c. io_links are direct; p2p_links go
 * through a CPU node.
 */
#include "kmd/base/util.h"
#include "kmd/sysfs/files.h"

enum link_type {
    LINK_NONE = 0,
    LINK_BETWEEN_CPUS = 1,
    LINK_PCIE = 2,
    LINK_XGMI = 11,
};

#define FLAG_ENABLED 1
#define FLAG_NON_COHERENT 2

#define WEIGHT_IN_SOCKET 13
#define WEIGHT_XGMI 15
#define WEIGHT_PCIE 20
#define BANDWIDTH_IN_SOCKET 819200
#define GFX906 90006

struct link {
    enum link_type type;
    uint32_t weight;
    uint32_t min_bandwidth;
    uint32_t max_bandwidth;
    uint32_t sdma_engines;
    uint32_t flags;
};

unsigned pcie_speed(const struct card *card)
{
    static const unsigned speeds[] = {25, 50, 80, 160, 320, 640};
    return speeds[card->pcie_generation - 1];
}

static uint32_t host_engines(const struct machine_gpu *gpu)
{
    return (1u << gpu->num_sdma_engines) - 1;
}

/* In a full hive of eight whole cards, each peer has an engine of its own. */
static uint32_t peer_engines(const struct machine *machine, const struct machine_gpu *from,
                             const struct machine_gpu *to)
{
    static const uint8_t engine_for[8][8] = {
        {0, 14, 12, 2, 4, 8, 10, 6}, {14, 0, 2, 10, 8, 4, 6, 12}, {10, 2, 0, 12, 14, 6, 4, 8},
        {2, 12, 10, 0, 6, 14, 8, 4}, {4, 8, 14, 6, 0, 10, 12, 2}, {8, 4, 6, 14, 12, 0, 2, 10},
        {10, 6, 4, 8, 12, 2, 0, 14}, {6, 12, 8, 4, 2, 10, 14, 0},
    };
    unsigned size = 0, from_place = 0, to_place = 0;
    for (unsigned i = 0; i < machine->gpu_count; i++) {
        bool in_hive = machine->gpus[i].hive_id == from->hive_id;
        size += in_hive;
        from_place += in_hive && i < from->index;
        to_place += in_hive && i < to->index;
    }
    uint32_t count = from->num_sdma_xgmi_engines;
    uint32_t all = count ? ((1u << count) - 1) << from->num_sdma_engines : host_engines(from);
    if (size != 8 || from->card.xccs == 1 || from->partition_count > 1 || from->is_apu || count < 6)
        return all;
    uint32_t own = 1u << (engine_for[from_place][to_place] >> (count == 6));
    return own & all ? own : all;
}

static struct link to_own_cpu(const struct machine_gpu *gpu)
{
    const struct card *card = &gpu->card;
    struct link link = {
        .type = LINK_XGMI, .sdma_engines = host_engines(gpu), .flags = FLAG_ENABLED};
    if (card->xgmi_to_cpu) {
        link.weight = card->apu ? WEIGHT_IN_SOCKET : WEIGHT_XGMI;
        link.max_bandwidth = card->apu ? BANDWIDTH_IN_SOCKET : card->xgmi_bandwidth_mbs;
        link.min_bandwidth = link.max_bandwidth;
    } else {
        link.type = LINK_PCIE;
        link.weight = WEIGHT_PCIE;
        link.max_bandwidth = card->pcie_lanes * pcie_speed(card) * 100 / 8;
    }
    return link;
}

/* A hop between two CPU nodes has no known bandwidth, and so neither has the whole path. */
static struct link onward(const struct machine *machine, struct link link, unsigned from_cpu,
                          unsigned to_cpu)
{
    if (from_cpu != to_cpu) {
        link.weight += machine->cpu_nodes[from_cpu].distances[to_cpu];
        link.min_bandwidth = link.max_bandwidth = 0;
    }
    link.sdma_engines = 0;
    return link;
}

static struct link gpu_to_cpu(const struct machine *machine, const struct machine_gpu *gpu,
                              unsigned cpu, bool direct)
{
    if (direct != (gpu->cpu_node == cpu))
        return (struct link){0};
    return direct ? to_own_cpu(gpu) : onward(machine, to_own_cpu(gpu), gpu->cpu_node, cpu);
}

static struct link over_xgmi(const struct machine *machine, const struct machine_gpu *from,
                             const struct machine_gpu *to)
{
    struct link link = {.type = LINK_XGMI, .sdma_engines = peer_engines(machine, from, to)};
    if (from->card_index == to->card_index) {
        link.weight = WEIGHT_IN_SOCKET;
        link.max_bandwidth = BANDWIDTH_IN_SOCKET;
    } else if (from->partition_count > 1 || to->partition_count > 1) {
        link.weight = 2 * WEIGHT_IN_SOCKET + WEIGHT_XGMI;
    } else {
        link.weight = WEIGHT_XGMI;
        link.max_bandwidth = min_u64(from->card.xgmi_bandwidth_mbs, to->card.xgmi_bandwidth_mbs);
    }
    link.min_bandwidth = link.max_bandwidth;
    link.flags = FLAG_ENABLED | (from->gfx_target_version == GFX906 ? FLAG_NON_COHERENT : 0);
    return link;
}

static struct link gpu_to_gpu(const struct machine *machine, const struct machine_gpu *from,
                              const struct machine_gpu *to, bool direct)
{
    if (from->hive_id && from->hive_id == to->hive_id)
        return direct ? over_xgmi(machine, from, to) : (struct link){0};
    /* Over PCIe, a peer reaches only memory that is all behind the BAR. */
    if (direct || !to->card.large_bar)
        return (struct link){0};
    struct link link = to_own_cpu(from);
    struct link last = to_own_cpu(to);
    link.type = LINK_PCIE;
    link.weight += last.weight;
    link.min_bandwidth = min_u64(link.min_bandwidth, last.min_bandwidth);
    link.max_bandwidth = min_u64(link.max_bandwidth, last.max_bandwidth);
    link.flags |= FLAG_NON_COHERENT;
    return onward(machine, link, from->cpu_node, to->cpu_node);
}

static struct link link_between(const struct machine *machine, unsigned from, unsigned to,
                                bool direct)
{
    unsigned cpus = machine->cpu_node_count;
    if (from >= cpus && to >= cpus)
        return gpu_to_gpu(machine, &machine->gpus[from - cpus], &machine->gpus[to - cpus], direct);
    if (from >= cpus)
        return gpu_to_cpu(machine, &machine->gpus[from - cpus], to, direct);
    if (to < cpus)
        return (struct link){.type = direct ? LINK_BETWEEN_CPUS : LINK_NONE,
                             .weight = machine->cpu_nodes[from].distances[to]};
    const struct machine_gpu *gpu = &machine->gpus[to - cpus];
    if (!gpu->card.large_bar && !gpu->card.xgmi_to_cpu)
        return (struct link){0};
    struct link link = gpu_to_cpu(machine, gpu, from, direct);
    link.flags |= link.type == LINK_PCIE ? FLAG_NON_COHERENT : 0;
    return link;
}

void put_links(struct record_list *list, const struct machine *machine)
{
    unsigned from = list->node_id;
    for (unsigned to = 0; to < machine->cpu_node_count + machine->gpu_count; to++) {
        struct link link = {0};
        if (to != from)
            link = link_between(machine, from, to, list->list == LIST_IO_LINKS);
        if (link.type == LINK_NONE || !add_record(list))
            continue;
        struct page page;
        page.size = 0;
        page_add(&page,
                 "type %u\nversion_major 0\nversion_minor 0\nnode_from %u\nnode_to %u\nweight %u\n"
                 "min_latency 0\nmax_latency 0\nmin_bandwidth %u\nmax_bandwidth %u\n"
                 "recommended_transfer_size 0\nrecommended_sdma_engine_id_mask %u\nflags %u\n",
                 link.type, from, to, link.weight, link.min_bandwidth, link.max_bandwidth,
                 link.sdma_engines, link.flags);
        put_record(list, page.text, page.size);
    }
}
