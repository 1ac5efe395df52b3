/* Only the four operations and the square root are used, so that every host gets the same bits. */
#include "kmd/observe/timing/estimate.h"

#include <math.h>

enum {
    L2_CHANNEL_BYTES = 128, /* in a cycle */
    WAVE_LAUNCH_CYCLES = 4, /* of a shader engine's dispatcher */
    COPY_SETUP_NS = 3000,
    DMA_BYTES_PER_CYCLE = 64,
};

static double square(double cycles)
{
    return cycles * cycles;
}

/* What one wave needs of each pipeline, and how many of it a unit has. */
struct demand {
    double cycles;
    unsigned pipelines;
    bool is_in_simd; /* a wave can use only its own SIMD's */
};

static struct demand demand_on(const struct hardware *hardware, const struct workload *workload,
                               enum bound bound)
{
    const double *counts = workload->counts;
    double waves = (double)workload->workgroups * workload->waves_per_workgroup;
    double scalar = counts[COUNT_SCALAR_ALU] + counts[COUNT_SCALAR_MEMORY];
    double matrix = counts[COUNT_MATRIX_CYCLES], vector = counts[COUNT_VECTOR_CYCLES];
    switch (bound) {
    case BOUND_VECTOR_ALU: /* on RDNA the two are one pipeline, which goes by its main work's name
                            */
        return (struct demand){hardware->is_rdna && 2 * matrix > vector ? 0 : vector / waves,
                               SIMDS_PER_UNIT, true};
    case BOUND_MATRIX:
        matrix = !hardware->is_rdna ? matrix : 2 * matrix > vector ? vector : 0;
        return (struct demand){matrix / waves, SIMDS_PER_UNIT, true};
    case BOUND_SCALAR_ALU:
        return (struct demand){scalar / waves, hardware->is_rdna ? SIMDS_PER_UNIT : 1, false};
    case BOUND_LDS:
        return (struct demand){counts[COUNT_LDS_CYCLES] / waves, hardware->cus_per_unit, false};
    default:
        return (struct demand){counts[COUNT_L1_CYCLES] / waves, hardware->cus_per_unit, false};
    }
}

/*
 * A round is some workgroups that are resident on a unit together. It takes as long as one alone,
 * or as the pipelines need for all. These overlap, but not perfectly, so their squares are added. A
 * wave's own use of a pipeline is part of its time alone already.
 */
static double add_rounds(struct estimate *estimate, const struct hardware *hardware,
                         const struct workload *workload, double alone, uint64_t workgroups,
                         double rounds)
{
    uint64_t waves = workgroups * workload->waves_per_workgroup;
    double sum = square(alone), own = 0;
    for (enum bound bound = BOUND_VECTOR_ALU; bound <= BOUND_L1; bound++) {
        struct demand demand = demand_on(hardware, workload, bound);
        double sharers = demand.is_in_simd ? (double)div_round_up(waves, demand.pipelines)
                                           : fmax((double)waves / demand.pipelines, 1);
        sum += square(sharers * demand.cycles) - square(demand.cycles);
        estimate->cycles_of[bound] += rounds * sharers * demand.cycles;
        own = fmax(own, demand.cycles);
    }
    estimate->cycles_of[BOUND_LATENCY] += rounds * fmax(alone - own, 0);
    return rounds * sqrt(sum);
}

/* A workgroup can start in the slots of waves that have ended before the rest of theirs. */
static uint64_t resident_workgroups(const struct workload *workload)
{
    double waves = (double)workload->workgroups * workload->waves_per_workgroup;
    double lifetime = fmax(workload->counts[COUNT_WAVE_CYCLES] / waves, 1);
    double longest = fmax(workload->cycles_alone[FROM_L2], lifetime);
    double more = (workload->occupancy.workgroups - 1) * (longest / lifetime - 1);
    return min_u64(workload->occupancy.workgroups + (uint64_t)more,
                   workload->occupancy.most_workgroups);
}

/* The unit with the most workgroups ends last, unless one workgroup outlasts it. */
static double time_units(struct estimate *estimate, const struct hardware *hardware,
                         const struct workload *workload, double alone)
{
    uint64_t share = div_round_up(workload->workgroups, hardware->units);
    uint64_t resident = min_u64(resident_workgroups(workload), share);
    uint64_t full_rounds = share / resident;
    double cycles = add_rounds(estimate, hardware, workload, alone, resident, (double)full_rounds);
    estimate->round_cycles = cycles / (double)full_rounds;
    if (share % resident)
        cycles += add_rounds(estimate, hardware, workload, alone, share % resident, 1);

    struct estimate longest = {0};
    double longest_cycles = add_rounds(&longest, hardware, workload, alone, 1, workload->longest);
    for (enum bound bound = BOUND_LATENCY; longest_cycles > cycles && bound <= BOUND_L1; bound++)
        estimate->cycles_of[bound] = longest.cycles_of[bound];
    return fmax(cycles, longest_cycles);
}

static void time_shared_parts(struct estimate *estimate, const struct hardware *hardware,
                              const struct workload *workload)
{
    const struct cache_traffic *traffic = &estimate->traffic;
    const double *counts = workload->counts, *bytes = traffic->bytes_of, *rate = hardware->rate_of;
    double *cycles = estimate->cycles_of;
    double channels = fmin(hardware->l2_rate / L2_CHANNEL_BYTES, traffic->atomic_lines);
    cycles[BOUND_L2] = counts[COUNT_L2_BYTES] / hardware->l2_rate;
    cycles[BOUND_L3] = hardware->l3_bytes ? traffic->past_l2 / hardware->l3_rate : 0;
    cycles[BOUND_MEMORY] = bytes[PLACE_LOCAL] / rate[PLACE_LOCAL];
    cycles[BOUND_LINK] =
        bytes[PLACE_HOST] / rate[PLACE_HOST] + bytes[PLACE_PEER] / rate[PLACE_PEER];
    cycles[BOUND_ATOMICS] = counts[COUNT_ATOMIC_CYCLES] / fmax(channels, 1);
    cycles[BOUND_DISPATCHER] = counts[COUNT_WAVES] * WAVE_LAUNCH_CYCLES / hardware->shader_engines;
}

struct estimate estimate_dispatch(const struct hardware *hardware, const struct workload *workload)
{
    struct estimate estimate = {.traffic = find_cache_traffic(hardware, workload)};
    const double *cycles_alone = workload->cycles_alone;
    double reach = fmax((double)hardware->memory_latency - hardware->l2_latency, 1);
    /* A wave waits for the slowest of several lines, so a few misses count for more. */
    double share = fmax(estimate.traffic.latency - hardware->l2_latency, 0) / reach;
    estimate.far_share = fmax(share, sqrt(share));
    double alone = cycles_alone[FROM_L2] +
                   estimate.far_share * (cycles_alone[FROM_MEMORY] - cycles_alone[FROM_L2]);

    double in_units = time_units(&estimate, hardware, workload, alone);
    time_shared_parts(&estimate, hardware, workload);
    /* The caches and memory are stages of one path, where only the narrowest counts. The units
     * work meanwhile, and overlap with it better than their pipelines do with each other. */
    double narrowest = 0;
    for (enum bound bound = BOUND_L2; bound < BOUNDS; bound++)
        narrowest = fmax(narrowest, estimate.cycles_of[bound]);
    double work = sqrt(sqrt(square(square(in_units)) + square(square(narrowest))));

    estimate.round_cycles *= work / fmax(in_units, 1);
    estimate.slowdown = estimate.round_cycles / fmax(alone, 1);
    estimate.cycles_of[BOUND_LAUNCH] = ns_to_cycles(hardware, hardware->launch_ns);
    estimate.cycles = estimate.cycles_of[BOUND_LAUNCH] + work;
    return estimate;
}

/* A link keeps its rate while the card's clocks rise. */
double elapsed_time(const struct hardware *hardware, const struct estimate *estimate)
{
    double link = estimate->cycles_of[BOUND_LINK];
    return with_clock_ramp(hardware, cycles_to_ns(hardware, estimate->cycles - link)) +
           cycles_to_ns(hardware, link);
}

const char *bound_name(enum bound bound)
{
    static const char names[BOUNDS][12] = {
        "launch", "latency", "vector_alu", "matrix", "scalar_alu", "lds",       "l1",
        "l2",     "l3",      "memory",     "link",   "atomics",    "dispatcher"};
    return names[bound];
}

enum bound tightest_bound(const double cycles_of[BOUNDS])
{
    enum bound tightest = 0;
    for (enum bound bound = 1; bound < BOUNDS; bound++)
        tightest = cycles_of[bound] > cycles_of[tightest] ? bound : tightest;
    return tightest;
}

double estimate_copy(const struct hardware *hardware, enum memory_place from, enum memory_place to,
                     uint64_t bytes)
{
    double rate = fmin(fmin(hardware->rate_of[from], hardware->rate_of[to]), DMA_BYTES_PER_CYCLE);
    return COPY_SETUP_NS + cycles_to_ns(hardware, (double)bytes / rate);
}
