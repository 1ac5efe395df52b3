/* What the meter makes of one access: its counts, its way through the L1 cache, and its latency. */
#include "kmd/observe/timing/access_cost.h"
#include "kmd/observe/timing/meter_state.h"

enum {
    L2_REQUEST_BYTES = 64, /* what a compute unit sends or gets in a cycle */
    ATOMIC_CYCLES = 2,     /* of an L2 channel, for each update of one address */
};

struct access_walk {
    struct wave_meter *meter;
    const struct hardware *hardware;
    const struct ir_op *op;
    struct pieces pieces;
    struct line_list lines;
};

static void count_bytes(struct access_walk *walk, enum region region, unsigned bytes)
{
    uint64_t *pair = &walk->meter->counts.of[COUNT_GLOBAL_READ + 2 * region];
    enum transfer transfer = walk->op->access.transfer;
    pair[0] += transfer != TRANSFER_STORE ? bytes : 0;
    pair[1] += transfer >= TRANSFER_STORE ? bytes : 0;
    if (transfer == TRANSFER_ATOMIC && region != REGION_SCRATCH)
        walk->meter->counts.of[region == REGION_LDS ? COUNT_LDS_ATOMICS : COUNT_GLOBAL_ATOMICS] +=
            bytes / walk->op->access.size;
}

/* Takes a turn in a pipeline, and returns when that ends. */
static struct moment pass_through(struct moment *free, struct moment now, unsigned cycles)
{
    return *free = delayed(later_of(*free, now), cycles);
}

static struct moment use_lds(struct access_walk *walk, unsigned wave_lanes)
{
    struct wave_meter *meter = walk->meter;
    struct lds_cost cost = find_lds_cost(walk->hardware, &walk->pieces, walk->op->access.transfer);
    count_bytes(walk, REGION_LDS, cost.bytes);
    unsigned cycles = (unsigned)max_u64(cost.cycles, lds_bus_cycles(&walk->op->access, wave_lanes));
    meter->counts.of[COUNT_LDS_CYCLES] += cycles;
    meter->counts.of[COUNT_LDS_BANK_CYCLES] += cost.cycles;
    meter->counts.of[COUNT_LDS_CONFLICT_CYCLES] += cost.conflict_cycles;
    if (!meter->clock)
        return (struct moment){0};
    return delayed(pass_through(&meter->clock->lds_free, meter->clock->now, cycles),
                   walk->hardware->lds_latency);
}

/* Other workgroups have mostly brought a scalar line in, so a new one costs at most an L2 hit. */
static struct moment use_scalar_cache(struct access_walk *walk, uint64_t arguments)
{
    struct wave_meter *meter = walk->meter;
    const struct piece *piece = walk->pieces.items;
    if (walk->op->access.transfer < TRANSFER_STORE)
        meter->counts.of[COUNT_SCALAR_READ] += piece->size;
    if (!meter->clock)
        return (struct moment){0};
    uint64_t end = piece->address + piece->size - arguments;
    if (meter->run->watched_instructions && end <= MAX_ARGUMENT_BYTES)
        meter->run->argument_bytes = (uint32_t)max_u64(meter->run->argument_bytes, end);
    bool is_new;
    struct line *line = touch_line(&meter->workgroup->lines, piece->address / SCALAR_LINE_BYTES,
                                   LINE_SCALAR, &is_new);
    if (is_new)
        line->arrival = moment_after(meter->clock->now, walk->hardware->lds_latency,
                                     walk->hardware->l2_latency);
    return line->arrival;
}

struct lookup {
    unsigned misses, new_lines;
    uint64_t least_new, greatest_new;
    struct moment arrival; /* of lines that an earlier access has asked for */
};

/* A line stays until the workgroup's share of the cache has been filled since its last use. */
static struct lookup look_up_lines(struct access_walk *walk, enum line_use use, bool passes_by)
{
    const struct hardware *hardware = walk->hardware;
    struct wave_meter *meter = walk->meter;
    struct line_history *history = &meter->workgroup->lines;
    struct moment start = later_of(meter->clock->l1_free, meter->clock->now);
    struct lookup lookup = {.least_new = UINT64_MAX};
    for (unsigned i = 0; i < walk->lines.count; i++) {
        uint64_t number = walk->lines.numbers[i];
        bool is_new;
        struct line *line = touch_line(history, number, use, &is_new);
        bool is_far = is_new && use == LINE_READ;
        if (is_new || passes_by || history->fills - line->fills >= meter->run->l1_lines) {
            lookup.misses++;
            history->fills += !passes_by;
            line->arrival = moment_after(start, hardware->l2_latency,
                                         is_far ? hardware->memory_latency : hardware->l2_latency);
        }
        line->fills = history->fills;
        lookup.arrival = later_of(lookup.arrival, line->arrival);
        if (is_new && use != LINE_SCRATCH) {
            lookup.new_lines++;
            lookup.least_new = min_u64(lookup.least_new, number);
            lookup.greatest_new = max_u64(lookup.greatest_new, number);
        }
    }
    return lookup;
}

static void note_new_lines(struct access_walk *walk, const struct lookup *lookup)
{
    uint64_t size = walk->hardware->line_bytes, bytes = lookup->new_lines * size;
    struct grid_footprint *footprint = walk->meter->run->footprint;
    walk->meter->counts.of[COUNT_FIRST_TOUCHED_BYTES] += bytes;
    if (footprint && bytes)
        footprint_add(footprint, walk->op->pc,
                      (struct range){lookup->least_new * size,
                                     (lookup->greatest_new - lookup->least_new + 1) * size},
                      bytes, walk->op->access.transfer == TRANSFER_ATOMIC);
}

/* Stores, atomics and coherent loads go to the L2 cache, whatever the L1 holds. */
static struct moment time_l1(struct access_walk *walk, enum region region, struct l1_cost cost,
                             unsigned atomic_cycles)
{
    struct wave_meter *meter = walk->meter;
    const struct access *access = &walk->op->access;
    bool writes = access->transfer >= TRANSFER_STORE;
    enum line_use use = region == REGION_SCRATCH ? LINE_SCRATCH : writes ? LINE_WRITTEN : LINE_READ;
    struct lookup lookup = look_up_lines(walk, use, writes || is_coherent_load(access));
    note_new_lines(walk, &lookup);

    unsigned requests =
        writes ? (unsigned)max_u64(lookup.misses, div_round_up(cost.bytes, L2_REQUEST_BYTES))
               : lookup.misses * (walk->hardware->line_bytes / L2_REQUEST_BYTES);
    unsigned cycles = (unsigned)max_u64(cost.cycles, requests);
    meter->counts.of[COUNT_L2_BYTES] += (uint64_t)requests * L2_REQUEST_BYTES;
    meter->counts.of[COUNT_L1_CYCLES] += cycles;
    struct moment served = pass_through(&meter->clock->l1_free, meter->clock->now, cycles);
    return later_of(delayed(served, walk->hardware->l1_latency),
                    delayed(lookup.arrival, cycles + atomic_cycles));
}

static struct moment use_l1(struct access_walk *walk, enum region region, unsigned wave_lanes)
{
    uint64_t *counts = walk->meter->counts.of;
    struct l1_cost cost =
        find_l1_cost(walk->hardware, &walk->pieces, region, wave_lanes, &walk->lines);
    count_bytes(walk, region, cost.bytes);
    unsigned atomic_cycles = 0;
    if (region == REGION_GLOBAL) {
        counts[COUNT_GLOBAL_LINES] += walk->lines.count;
        counts[COUNT_IDEAL_GLOBAL_LINES] += cost.ideal_lines;
        if (walk->op->access.transfer == TRANSFER_ATOMIC)
            atomic_cycles =
                ATOMIC_CYCLES * (walk->lines.count - 1 + most_lanes_at_one_address(&walk->pieces));
        counts[COUNT_ATOMIC_CYCLES] += atomic_cycles;
    }
    return walk->meter->clock ? time_l1(walk, region, cost, atomic_cycles) : (struct moment){0};
}

struct moment meter_access(struct wave_meter *meter, struct wave *wave, const struct ir_op *op)
{
    struct access_walk walk;
    walk.meter = meter;
    walk.hardware = meter->run->hardware;
    walk.op = op;
    find_pieces(&meter->run->tools, wave, op, &walk.pieces);
    if (op->kind == IR_SCALAR_ACCESS)
        return walk.pieces.count ? use_scalar_cache(&walk, wave->launch->arguments)
                                 : (struct moment){0};
    struct moment done = {0};
    FOR_EACH_LANE_IN (region, walk.pieces.regions)
        done = later_of(done, region == REGION_LDS ? use_lds(&walk, wave->lanes)
                                                   : use_l1(&walk, region, wave->lanes));
    return done;
}
