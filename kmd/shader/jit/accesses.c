/* The loads and stores of a trace. */
#include "kmd/shader/jit/lockstep.h"
#include "kmd/shader/jit/operations.h"
#include "kmd/shader/jit/pointers.h"
#include "kmd/shader/memory/addressing.h"
#include "kmd/shader/wave/device.h"

enum {
    WORD = sizeof(uint32_t),
    MAX_UNSTAGED_SPREAD = 8, /* host vectors that a chunk's wide items may lie in */
};

/* The kernel may be writing there on another thread, which only makes for a poorer sample. */
__attribute__((no_sanitize_thread)) static uint32_t peek(uintptr_t address, unsigned size)
{
    uint32_t word = 0;
    for (unsigned i = 0; i < size; i++)
        word |= (uint32_t)((const uint8_t *)address)[i] << 8 * i;
    return word;
}

/* A pointer from which the lanes' items can be loaded one after another. */
static struct node_key stage_items(struct trace *trace, const struct host_addresses *host,
                                   uint16_t stores_before)
{
    struct graph *graph = &trace->graph;
    struct node_key load = {.kind = NODE_LOAD, .size = WORD};
    struct node_key staged = {.kind = NODE_STAGED,
                              .in = {host->pointer, host->offsets, host->guard},
                              .offset = host->offset,
                              .stores_before = stores_before};
    if (trace->staged_loads == MAX_STAGED_LOADS)
        give_up(trace, OUTCOME_NEEDS_NEW_TRACE);
    else
        trace->staged_loads += graph_intern(graph, staged, TYPE_SCALAR, true, &load.in[0]);
    uint32_t offsets[MAX_LANES];
    for (uint32_t lane = 0; lane < MAX_LANES; lane++)
        offsets[lane] = lane * MAX_ITEM_WORDS * WORD;
    load.value = graph_pattern(graph, offsets);
    return load;
}

/* Whether the first chunk's lanes lie in many host vectors. */
static bool is_spread_out(const struct trace *trace, const struct lane_pattern *pattern)
{
    unsigned vectors = 0, bytes = trace->chunk_lanes * WORD;
    for (unsigned lane = 0; lane < trace->chunk_lanes; lane++) {
        bool is_new = true;
        for (unsigned earlier = 0; earlier < lane; earlier++)
            is_new &= pattern->offsets[earlier] / bytes != pattern->offsets[lane] / bytes;
        vectors += is_new;
    }
    return vectors * 16 > MAX_UNSTAGED_SPREAD * trace->chunk_lanes && vectors > MAX_ITEM_WORDS;
}

/* The key of the load of an item's first word. */
static struct node_key plan_load(struct trace *trace, const struct host_addresses *host,
                                 unsigned size, bool is_lds)
{
    struct graph *graph = &trace->graph;
    uint16_t stores_before = trace->stores_so_far[is_lds];
    unsigned pattern = pattern_of(graph, host->offsets);
    if (size > 2 * WORD && (!host->is_regular || is_spread_out(trace, &graph->patterns[pattern])))
        return stage_items(trace, host, stores_before);
    if (!host->is_regular)
        return (struct node_key){.kind = NODE_GATHER,
                                 .in = {host->pointer, host->offsets, host->guard},
                                 .offset = host->offset,
                                 .stores_before = stores_before};
    return (struct node_key){.kind = NODE_LOAD,
                             .size = (uint8_t)min_u64(size, WORD),
                             .in = {host->pointer},
                             .value = pattern,
                             .offset = host->offset,
                             .stores_before = stores_before};
}

/* Above a narrow item there may be other bytes. */
static struct value load_word(struct trace *trace, struct node_key key,
                              const struct host_addresses *host, unsigned size, unsigned word)
{
    struct graph *graph = &trace->graph;
    bool is_uniform = key.kind == NODE_LOAD && key.value == UNIFORM_PATTERN;
    key.offset += (int32_t)(word * WORD);
    key.item_offset = is_uniform ? 0 : (uint16_t)(word * WORD);
    node_id id;
    if (!graph_intern(graph, key, is_uniform ? TYPE_SCALAR : TYPE_VECTOR, is_uniform, &id))
        return (struct value){best_known(graph, id), 0};
    if (size < WORD && key.kind == NODE_LOAD &&
        is_dense(&graph->patterns[key.value], graph->lanes, trace->chunk_lanes, size))
        graph->nodes[id].possible_bits = (1U << 8 * size) - 1;
    uintptr_t first =
        graph->samples[host->pointer][0] + (uintptr_t)(host->offset + (int32_t)(word * WORD));
    for (unsigned lane = 0; lane < (is_uniform ? 1 : graph->lanes); lane++)
        graph->samples[id][lane] =
            peek(first + (uintptr_t)(int32_t)sample_of(graph, host->offsets, lane),
                 (unsigned)min_u64(size, WORD));
    return (struct value){id, 0};
}

/* The words of op's result from first_word on. */
static void load(struct trace *trace, const struct ir_op *op, const struct host_addresses *host,
                 unsigned size, unsigned first_word)
{
    struct graph *graph = &trace->graph;
    struct node_key key = plan_load(trace, host, size, op->access.space == SPACE_LDS);
    for (unsigned word = 0; word * WORD < size && !graph->is_full; word++) {
        struct value value = load_word(trace, key, host, size, word);
        unsigned spare_bits = size < WORD ? 8 * (WORD - size) : 0;
        if (op->access.transfer == TRANSFER_LOAD_SIGNED)
            value =
                value_apply_to(graph, PRIMITIVE_sar,
                               value_apply_to(graph, PRIMITIVE_shl, value, spare_bits), spare_bits);
        else
            value = value_apply_to(graph, PRIMITIVE_and, value, UINT32_MAX >> spare_bits);
        set_result(trace, op, first_word + word, value);
    }
}

/* Of lanes with one address, only the last needs to store. */
static struct lane_mask without_overwritten(struct graph *graph, struct lane_mask mask,
                                            const struct lane_pattern *pattern)
{
    uint64_t lanes =
        join_u64(sample_word(graph, mask.halves[0].node), sample_word(graph, mask.halves[1].node));
    for (unsigned lane = 0; lane < graph->lanes; lane++)
        for (unsigned later = lane + 1; later < graph->lanes; later++)
            if (lanes >> later & 1 && pattern->offsets[later] == pattern->offsets[lane])
                lanes &= ~((uint64_t)1 << lane);
    return (struct lane_mask){
        {value_constant(graph, (uint32_t)lanes),
         value_constant(graph, (uint32_t)(lanes >> (graph->lanes - HALF_LANES)))}};
}

static void store(struct trace *trace, const struct ir_op *op, const struct host_addresses *host,
                  struct lane_mask mask, unsigned size, unsigned first_word)
{
    struct graph *graph = &trace->graph;
    if (trace->store_count == MAX_STORES) {
        give_up(trace, OUTCOME_NEEDS_NEW_TRACE);
        return;
    }
    if (host->is_regular && is_constant_node(graph, mask.halves[0].node) &&
        is_constant_node(graph, mask.halves[1].node))
        mask = without_overwritten(graph, mask, &graph->patterns[pattern_of(graph, host->offsets)]);
    struct value flags = value_spread(graph, mask);
    struct store *store = &trace->stores[trace->store_count++];
    *store = (struct store){
        .pointer = host->pointer,
        .offsets = host->offsets,
        .guard = host->guard,
        .mask = {mask.halves[0].node, mask.halves[1].node},
        .flags = flags.node,
        .offset = host->offset,
        .size = (uint8_t)size,
        .is_lds = op->access.space == SPACE_LDS,
        .pc = op->pc,
    };
    if (!store->is_lds) {
        store->follows_release = trace->owes_release;
        trace->owes_release = false;
    }
    value_require(graph, flags);
    for (unsigned word = 0; word * WORD < size; word++) {
        struct value data = source_value(trace, op, ACCESS_DATA, first_word + word);
        store->data[word] = data.node;
        value_require(graph, data);
    }
    store->position = graph->count;
    trace->stores_so_far[store->is_lds]++;
}

static void transfer(struct trace *trace, const struct ir_op *op, struct lane_addresses addresses,
                     struct lane_mask mask, unsigned size, unsigned first_word)
{
    struct host_addresses host;
    bool stores = op->access.transfer == TRANSFER_STORE;
    if (!find_host_addresses(trace, addresses, mask, size, stores, &host) || trace->graph.is_full)
        return;
    if (stores)
        store(trace, op, &host, mask, size, first_word);
    else
        load(trace, op, &host, size, first_word);
}

/* A variable in scratch whose place is the same in all lanes is whole rows of memory. */
static void transfer_rows(struct trace *trace, const struct ir_op *op,
                          struct lane_addresses addresses, struct lane_mask mask)
{
    struct graph *graph = &trace->graph;
    struct value place =
        value_apply_to(graph, PRIMITIVE_add, addresses.lower, (uint32_t)addresses.offset);
    if (!graph->nodes[place.node].is_uniform || op->access.size < WORD) {
        give_up(trace, OUTCOME_NEEDS_STEPS);
        return;
    }
    struct value odd_bits = value_apply_to(graph, PRIMITIVE_and, place, ~0xfffffcU);
    require_not(trace, value_apply(graph, PRIMITIVE_below, value_constant(graph, 0), odd_bits));
    struct value lanes = value_of_table(graph, &trace->wave->vector[ROW_LANE_IDS * graph->lanes]);
    addresses.lower =
        value_apply(graph, PRIMITIVE_add, value_apply_to(graph, PRIMITIVE_mul, place, graph->lanes),
                    value_apply_to(graph, PRIMITIVE_mul, lanes, WORD));
    for (unsigned word = 0; word * WORD < op->access.size; word++) {
        addresses.offset = (int32_t)(word * WORD * graph->lanes);
        transfer(trace, op, addresses, mask, WORD, word);
    }
}

static void fix_field(struct trace *trace, struct value word, uint32_t mask)
{
    struct graph *graph = &trace->graph;
    struct value field = value_apply_to(graph, PRIMITIVE_and, word, mask);
    struct value is_same =
        value_apply_to(graph, PRIMITIVE_equal, field, sample_word(graph, field.node));
    require_not(trace, value_apply_to(graph, PRIMITIVE_xor, is_same, UINT32_MAX));
}

static void require_in_range(struct trace *trace, const struct ir_op *op, struct value address,
                             struct value limit, struct lane_mask mask)
{
    struct graph *graph = &trace->graph;
    uint32_t end = (uint32_t)op->access.offset + op->access.size;
    struct value is_outside = value_apply(
        graph, PRIMITIVE_below, value_apply_to(graph, PRIMITIVE_sub, limit, end), address);
    require_not(trace, value_apply_to(graph, PRIMITIVE_below, limit, end));
    require_not(trace, value_apply(graph, PRIMITIVE_and, is_outside, value_spread(graph, mask)));
}

/* Only for buffers with no index, whose lanes are all in range. The code holds for one layout of
 * the descriptor. */
static void transfer_in_buffer(struct trace *trace, const struct ir_op *op,
                               struct lane_addresses addresses, struct lane_mask mask)
{
    struct graph *graph = &trace->graph;
    struct value words[4], added = source_value(trace, op, ACCESS_SCALAR_OFFSET, 0);
    uint32_t samples[4];
    for (unsigned i = 0; i < 4; i++)
        samples[i] = sample_word(graph, (words[i] = source_value(trace, op, ACCESS_BASE, i)).node);
    struct buffer_view buffer =
        view_buffer(trace->wave->device->isa, samples, (struct buffer_use){0});
    bool is_scratch = buffer.element_size == WORD && buffer.adds_lane &&
                      buffer.index_stride == graph->lanes && buffer.offset_limit == UINT64_MAX;
    bool is_linear = !buffer.element_size && !buffer.adds_lane;
    if (op->access.has_index || op->access.offset < 0 || !(is_scratch || is_linear) ||
        buffer.index_limit < (is_scratch ? graph->lanes : 1)) {
        give_up(trace, OUTCOME_NEEDS_STEPS);
        return;
    }
    fix_field(trace, words[1], 0xffff0000);
    fix_field(trace, words[3], UINT32_MAX);
    if (!buffer.checks_bytes)
        fix_field(trace, words[2], UINT32_MAX);
    addresses.base[0] = value_apply(graph, PRIMITIVE_add, words[0], added);
    addresses.base[1] =
        value_apply(graph, PRIMITIVE_sub, value_apply_to(graph, PRIMITIVE_and, words[1], 0xffff),
                    value_apply(graph, PRIMITIVE_below, addresses.base[0], added));
    if (is_scratch) {
        transfer_rows(trace, op, addresses, mask);
        return;
    }
    struct value limit = value_constant(graph, (uint32_t)min_u64(buffer.offset_limit, UINT32_MAX));
    if (buffer.checks_bytes)
        limit = value_apply(graph, PRIMITIVE_sub, words[2],
                            value_apply(graph, PRIMITIVE_min_unsigned, words[2], added));
    require_in_range(trace, op, addresses.lower, limit, mask);
    transfer(trace, op, addresses, mask, op->access.size, 0);
}

void trace_access(struct trace *trace, const struct ir_op *op)
{
    struct graph *graph = &trace->graph;
    struct lane_mask mask = read_mask(trace, op->mask.index);
    enum space space = op->access.space;
    if (mask_is(graph, mask, 0) || !keeps_turn(trace, op))
        return;
    struct value zero = value_constant(graph, 0);
    struct lane_addresses addresses = {{zero, zero},
                                       source_value(trace, op, ACCESS_ADDRESS, 0),
                                       source_value(trace, op, ACCESS_UPPER, 0),
                                       op->access.offset,
                                       space == SPACE_LDS};
    /* No aperture is in a span, so a flat address that passes for a global one is one. */
    for (unsigned word = 0; word < 2 && (space == SPACE_GLOBAL || space == SPACE_SCRATCH); word++)
        addresses.base[word] = source_value(trace, op, ACCESS_BASE, word);
    if (space == SPACE_BUFFER) {
        transfer_in_buffer(trace, op, addresses, mask);
    } else if (space == SPACE_SCRATCH) {
        addresses.lower = value_apply(graph, PRIMITIVE_add, addresses.lower,
                                      source_value(trace, op, ACCESS_SCALAR_OFFSET, 0));
        transfer_rows(trace, op, addresses, mask);
    } else {
        transfer(trace, op, addresses, mask, op->access.size, 0);
    }
}

void trace_scalar_access(struct trace *trace, const struct ir_op *op)
{
    struct graph *graph = &trace->graph;
    const struct access *access = &op->access;
    struct value ones = value_constant(graph, UINT32_MAX);
    struct lane_addresses addresses = {
        {source_value(trace, op, ACCESS_BASE, 0), source_value(trace, op, ACCESS_BASE, 1)},
        source_value(trace, op, ACCESS_SCALAR_OFFSET, 0),
        value_constant(graph, 0),
        access->offset,
        false};
    /* Hardware drops the low bits of the sum. */
    uint32_t low_bits = (uint32_t)min_u64(access->size, WORD) - 1;
    struct value both = value_apply(graph, PRIMITIVE_or, addresses.base[0], addresses.lower);
    struct value is_aligned = value_apply_to(
        graph, PRIMITIVE_equal, value_apply_to(graph, PRIMITIVE_and, both, low_bits), 0);
    if (access->space != SPACE_GLOBAL || (uint32_t)access->offset & low_bits)
        give_up(trace, OUTCOME_NEEDS_STEPS);
    else if (keeps_turn(trace, op) &&
             require_not(trace, value_apply_to(graph, PRIMITIVE_xor, is_aligned, UINT32_MAX)))
        transfer(trace, op, addresses, (struct lane_mask){{ones, ones}}, access->size, 0);
}
