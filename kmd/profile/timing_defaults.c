/* The timing model's parameters for each generation. docs/reference/timing-model.md gives their
 * sources. */
#include "kmd/base/util.h"
#include "kmd/profile/defaults.h"
#include "kmd/profile/target.h"

#define MAX_BANDWIDTH_GBS 1000000
#define RDNA2_RAMP_US 3500

/* In order. A target has the last row that is not above it. */
static const struct generation {
    uint32_t first_target;
    uint32_t clock_percent; /* of the peak */
    uint32_t matrix_flops;
    uint32_t l2_bytes_per_unit; /* in a cycle, for each compute unit of a full chip */
    uint32_t l3_percent;        /* of the L2 cache's bandwidth */
    uint32_t memory_percent;    /* of the bus's */
    uint32_t lds_latency, l1_latency, l2_latency, l3_latency, memory_latency;
    uint32_t launch_ns, launch_gap_ns;
} generations[] = {
    {90000, 100, 1024, 15, 50, 70, 50, 136, 344, 500, 703, 3500, 3000},
    {TARGET_GFX90A, 100, 1024, 24, 50, 72, 50, 124, 302, 500, 741, 3500, 3000},
    {TARGET_GFX940, 100, 2048, 24, 38, 75, 51, 116, 288, 500, 900, 4000, 4000},
    {TARGET_GFX950, 100, 4096, 28, 38, 75, 51, 116, 288, 500, 900, 4000, 4000},
    {TARGET_GFX10, 95, 0, 24, 45, 88, 52, 115, 310, 470, 780, 2500, 2500},
    {TARGET_GFX11, 100, 512, 28, 45, 88, 52, 115, 310, 470, 780, 2500, 2500},
    {TARGET_GFX12, 100, 1024, 28, 45, 88, 52, 115, 310, 470, 780, 2500, 2500},
};

/* On each pin, in a cycle of the clock that the driver reports. */
static uint32_t transfers_per_cycle(const struct card *card)
{
    switch (card->memory_type) {
    case VRAM_TYPE_GDDR6:
        return 16;
    case VRAM_TYPE_LPDDR5:
        return 8;
    case VRAM_TYPE_GDDR5:
        return 4;
    default:
        return target_of(card->target).has_xccs ? 4 : 2; /* the former have HBM3 */
    }
}

static uint32_t within_limits(uint64_t gbs)
{
    return (uint32_t)min_u64(max_u64(gbs, 1), MAX_BANDWIDTH_GBS);
}

void complete_timing(struct draft *draft)
{
    struct card *card = &draft->card;
    const struct generation *generation = generations + ARRAY_SIZE(generations) - 1;
    while (generation > generations && generation->first_target > card->target)
        generation--;

    /* A capture may give zero for what its driver does not know. */
    uint64_t peak_mhz = card->clock_mhz ? card->clock_mhz : 2000;
    uint64_t bus_bits = card->memory_bus_bits ? card->memory_bus_bits : 128;
    uint64_t memory_mhz = card->memory_clock_mhz ? card->memory_clock_mhz : 1000;
    uint64_t bus_mbs = bus_bits * memory_mhz * transfers_per_cycle(card) / 8;

    DEFAULT(sustained_clock_mhz, max_u64(peak_mhz * generation->clock_percent / 100, 1));
    DEFAULT(clock_ramp_us, card->target / 100 == TARGET_GFX1030 / 100 ? RDNA2_RAMP_US : 0);
    DEFAULT(matrix_flops_per_cycle, card->target < TARGET_GFX908 ? 0 : generation->matrix_flops);
    DEFAULT(l2_bytes_per_cycle, card->compute_units / card->xccs * generation->l2_bytes_per_unit);
    uint64_t l2_mbs = (uint64_t)card->l2_bytes_per_cycle * card->xccs * card->sustained_clock_mhz;
    DEFAULT(l3_bandwidth_gbs, within_limits(l2_mbs * generation->l3_percent / 100 / 1000));
    DEFAULT(memory_bandwidth_gbs, within_limits(bus_mbs * generation->memory_percent / 100 / 1000));
    DEFAULT(lds_latency_cycles, generation->lds_latency);
    DEFAULT(l1_latency_cycles, generation->l1_latency);
    DEFAULT(l2_latency_cycles, generation->l2_latency);
    DEFAULT(l3_latency_cycles, generation->l3_latency);
    DEFAULT(memory_latency_cycles, generation->memory_latency);
    DEFAULT(launch_ns, generation->launch_ns);
    DEFAULT(launch_gap_ns, generation->launch_gap_ns);
}
