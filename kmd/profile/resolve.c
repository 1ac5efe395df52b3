/* From completed cards to KFD nodes. */
#include "kmd/base/host_pages.h"
#include "kmd/base/util.h"
#include "kmd/profile/nodes.h"
#include "kmd/profile/recipe.h"
#include "kmd/profile/target.h"

#include <stdlib.h>

#define GPU_PAGE (4 * KIB)
#define SMALL_BAR_SIZE (256 * MIB)
#define FIRST_SIMD_ID 0x80001000u
#define GWS_COUNT 64
#define REMOTE_DISTANCE 32

/* The sizes that kfd_queue.c demands of a queue's save area, for one XCC. */
static void size_save_area(struct machine_gpu *gpu)
{
    const uint64_t sgpr_bytes = 16 * KIB;
    const uint64_t hardware_register_bytes = 4 * KIB;
    const uint64_t header_bytes = 40;
    uint32_t target = gpu->gfx_target_version;
    bool rdna = target >= TARGET_GFX10;

    uint64_t units = gpu->simd_count / gpu->simd_per_cu / gpu->num_xcc;
    uint64_t waves = machine_saved_waves(gpu);
    uint64_t stack = round_up(header_bytes + waves * (rdna ? 12 : 8) + 8, GPU_PAGE);
    if (rdna && target < TARGET_GFX11)
        stack = min_u64(stack, GFX10_CONTROL_STACK_LIMIT);
    uint64_t lds_bytes = (target == TARGET_GFX950 ? gpu->lds_size_in_kb : 64) * KIB;
    uint64_t unit_bytes =
        target_of(target).vgpr_bytes_per_cu + sgpr_bytes + lds_bytes + hardware_register_bytes;
    gpu->ctl_stack_size = stack;
    gpu->cwsr_size = round_up_to_host_page(stack + round_up(units * unit_bytes, GPU_PAGE));
}

static void describe_node(struct machine_gpu *gpu, const struct card *card, unsigned partition,
                          unsigned partitions)
{
    struct target target = target_of(card->target);
    unsigned sdma_engines = max_u64((card->sdma_engines + card->sdma_xgmi_engines) / partitions, 1);
    unsigned host_sdma_engines = min_u64(card->sdma_engines, sdma_engines);
    uint64_t vram = card->vram / partitions / GPU_PAGE * GPU_PAGE;
    *gpu = (struct machine_gpu){
        .gpu_id = card->gpu_id + partition,
        .drm_render_minor = card->render_minor + partition,
        .gfx_target_version = card->target,
        .hive_id = card->hive_id,
        .is_apu = card->apu,
        .num_xcc = card->xccs / partitions,
        .array_count = card->xccs / partitions * card->engines_per_xcc * card->arrays_per_engine,
        .simd_arrays_per_engine = card->arrays_per_engine,
        .cu_per_simd_array = card->cus_per_array,
        .simd_count = card->compute_units / partitions * target.simds_per_cu,
        .simd_per_cu = target.simds_per_cu,
        .max_waves_per_simd = card->waves_per_simd,
        .max_slots_scratch_cu = card->scratch_slots_per_cu,
        .lds_size_in_kb = card->lds_kib,
        .num_gws = GWS_COUNT,
        .num_cp_queues = card->compute_queues,
        .num_sdma_engines = host_sdma_engines,
        .num_sdma_xgmi_engines = sdma_engines - host_sdma_engines,
        .num_sdma_queues_per_engine = card->sdma_queues_per_engine,
        .capability = card->capability,
        .vram_size = vram,
        .visible_vram_size = card->large_bar ? vram : min_u64(SMALL_BAR_SIZE, vram / 2),
        .gpu_counter_khz = target.counter_khz,
        .gb_addr_config = card->gb_addr_config,
        .card = *card,
        .partition = partition,
        .partition_count = partitions,
    };
    size_save_area(gpu);
}

/*
 * Captured links name the captured machine's CPU nodes, so a replay has as many. If the host has
 * another number, they share its processors and memory.
 */
static void add_cpu_nodes(struct machine *machine, const struct recipe *recipe,
                          const struct host *host)
{
    unsigned count = recipe->captured_cpu_count ? recipe->captured_cpu_count : host->node_count;
    unsigned cores = 0;
    for (unsigned i = 0; i < host->node_count; i++)
        cores += host->nodes[i].core_count;
    machine->cpu_node_count = count;
    for (unsigned i = 0; i < count; i++) {
        struct machine_cpu_node *node = &machine->cpu_nodes[i];
        *node = host->nodes[i * host->node_count / count];
        if (count != host->node_count) {
            node->core_count = max_u64(cores / count + (i < cores % count), 1);
            node->memory_size = host->memory_size / count / GPU_PAGE * GPU_PAGE;
            for (unsigned other = 0; other < count; other++)
                node->distances[other] = REMOTE_DISTANCE;
        }
        node->captured = recipe->captured_cpu_count ? &recipe->captured_cpus[i] : NULL;
    }
}

static bool add_gpu_nodes(struct machine *machine, const struct recipe *recipe,
                          struct profile_error *error)
{
    uint32_t simd_id = FIRST_SIMD_ID;
    for (unsigned i = 0; i < recipe->card_count; i++) {
        const struct draft *draft = &recipe->cards[i];
        unsigned partitions = draft_partition_count(draft);
        for (unsigned partition = 0; partition < partitions; partition++) {
            struct machine_gpu *gpu = &machine->gpus[machine->gpu_count];
            describe_node(gpu, &draft->card, partition, partitions);
            gpu->index = machine->gpu_count++;
            gpu->node_id = machine->cpu_node_count + gpu->index;
            gpu->card_index = i;
            gpu->cpu_node = i * machine->cpu_node_count / recipe->card_count;
            gpu->simd_id_base = simd_id;
            simd_id += gpu->array_count / gpu->num_xcc * gpu->cu_per_simd_array;
            gpu->captured = recipe->captured_cpu_count ? &draft->nodes[partition] : NULL;
        }
    }
    if (recipe->captured_cpu_count && !nodes_replay(machine, error))
        return false;
    for (unsigned i = 0; i < machine->gpu_count; i++)
        machine->gpus[i].drm_card_minor = machine->gpus[i].drm_render_minor - FIRST_RENDER_MINOR;
    return true;
}

static bool complete_cards(struct recipe *recipe, struct profile_error *error)
{
    unsigned nodes = 0;
    for (unsigned i = 0; i < recipe->card_count; i++) {
        struct draft *draft = &recipe->cards[i];
        if (!draft_complete(draft, error))
            return recipe->card_count > 1 && PROFILE_FAIL_IN(error, "GPU %u", i);
        if (recipe->xnack && !target_of(draft->card.target).has_xnack)
            return PROFILE_FAIL(error, "xnack: expected false, as the driver has none for %s",
                                target_name(draft->card.target).text);
        if (draft->differs_from_capture)
            recipe->captured_cpu_count = 0;
        nodes += draft_partition_count(draft);
    }
    if (nodes > MACHINE_MAX_GPUS)
        return PROFILE_FAIL(error, "%u cards make %u GPU nodes; expected at most %d",
                            recipe->card_count, nodes, MACHINE_MAX_GPUS);
    return true;
}

struct machine *recipe_resolve(struct reading *reading, struct recipe *recipe,
                               const struct host *host)
{
    static const char *no_sources[] = {NULL};
    if (!complete_cards(recipe, reading->error) || !recipe_assign_ids(recipe, host, reading->error))
        return NULL;
    struct machine *machine = calloc(1, sizeof *machine);
    if (!machine) {
        profile_error_set(reading->error, "out of memory");
        return NULL;
    }
    machine->kfd_minor_version =
        recipe->kfd_minor_version ? recipe->kfd_minor_version : KFD_DEFAULT_MINOR_VERSION;
    machine->xnack = recipe->xnack;
    machine->host_memory_size = host->memory_size;
    machine->cpu_clock_mhz = host->clock_mhz;
    machine->description = recipe->description ? recipe->description : machine->gpus[0].card.name;
    machine->sources = recipe->sources ? recipe->sources : no_sources;
    add_cpu_nodes(machine, recipe, host);
    if (!add_gpu_nodes(machine, recipe, reading->error)) {
        free(machine);
        return NULL;
    }
    machine->pool = reading->pool;
    return machine;
}
