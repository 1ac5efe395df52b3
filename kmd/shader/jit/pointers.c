#include "kmd/shader/jit/pointers.h"

#include "kmd/shader/jit/affine.h"

enum {
    MERGING_SHIFT = 12 /* accesses share one check if their offsets agree above this bit */
};

/* Bytes around a pointer. */
struct extent {
    int32_t low, high;
};

bool is_dense(const struct lane_pattern *pattern, unsigned lanes, unsigned chunk_lanes,
              unsigned size)
{
    for (unsigned lane = 0; lane < lanes; lane++)
        if (lane % chunk_lanes && pattern->offsets[lane] != pattern->offsets[lane - 1] + size)
            return false;
    return true;
}

static uint64_t sample_address(const struct graph *graph, const struct node_key *key)
{
    return join_u64(sample_word(graph, key->in[0]), sample_word(graph, key->in[1])) +
           sample_word(graph, key->in[2]);
}

/* Where the sample's pointer points, or zero if not all of extent is there. */
static uintptr_t sample_pointer(const struct trace *trace, const struct node_key *key,
                                struct extent extent)
{
    const struct wave *wave = trace->wave;
    uint64_t first = sample_address(&trace->graph, key) + (uint64_t)extent.low,
             size = (uint64_t)extent.high - (uint64_t)extent.low;
    if (key->kind == NODE_LDS_POINTER)
        return (uint32_t)first + size <= wave->lds_size
                   ? (uintptr_t)wave->lds + (uint32_t)first - (uintptr_t)extent.low
                   : 0;
    const uint8_t *host =
        host_address(search_spans_for(wave->spans, first, key->value), first, size);
    return host ? (uintptr_t)host - (uintptr_t)extent.low : 0;
}

/* None if the sample fails its check. */
static node_id add_pointer(struct trace *trace, struct node_key key, struct extent extent)
{
    struct graph *graph = &trace->graph;
    uintptr_t host = sample_pointer(trace, &key, extent);
    if (!host)
        return 0;
    node_id id;
    for (key.offset = extent.low >> MERGING_SHIFT;
         !graph_intern(graph, key, TYPE_SCALAR, true, &id) && id; key.item_offset++) {
        struct node *known = &graph->nodes[id];
        struct extent both = {known->low < extent.low ? known->low : extent.low,
                              known->high > extent.high ? known->high : extent.high};
        if (!key.size && sample_pointer(trace, &key, both) == host &&
            graph->samples[id][0] == host) {
            extent = both;
            break;
        }
    }
    trace->span_pointers += key.kind == NODE_SPAN_POINTER && !graph->nodes[id].is_root;
    graph->nodes[id].low = extent.low;
    graph->nodes[id].high = extent.high;
    graph->nodes[id].is_root = true;
    graph->samples[id][0] = id ? host : 0;
    return id;
}

/* To what one lane would address, were its offset zero. A pointer that stands alone shares no
 * check. */
static node_id pointer_to(struct trace *trace, const struct lane_addresses *addresses,
                          node_id lower, node_id upper, struct extent extent, enum site_use use,
                          bool stands_alone)
{
    struct graph *graph = &trace->graph;
    struct node_key key = {
        .kind = NODE_SPAN_POINTER, .size = stands_alone, .in = {lower, upper}, .value = use};
    if (addresses->is_lds) {
        key = (struct node_key){.kind = NODE_LDS_POINTER, .size = stands_alone, .in = {lower}};
    } else if (is_constant_of(graph, upper, 0)) {
        key.in[0] = addresses->base[0].node;
        key.in[1] = addresses->base[1].node;
        key.in[2] = is_constant_of(graph, lower, 0) ? 0 : lower;
    }
    return add_pointer(trace, key, extent);
}

/* A row whose lanes go up evenly in the sample, under a guard that they always do. */
static struct value as_progression(struct trace *trace, struct value row)
{
    struct graph *graph = &trace->graph;
    if (is_affine(graph, row.node))
        return row;
    uint32_t words[MAX_LANES] = {0},
             stride = (uint32_t)sample_of(graph, row.node, 1) - sample_word(graph, row.node);
    for (unsigned lane = 0; lane < graph->lanes; lane++)
        if ((words[lane] = (uint32_t)sample_of(graph, row.node, lane)) != words[0] + lane * stride)
            return row;
    struct value progression = value_read_lane(graph, row, value_constant(graph, 0));
    progression.node = graph_affine_like(graph, progression.node, words);
    struct value agrees = value_apply(graph, PRIMITIVE_equal, row, progression);
    return require_not(trace, value_apply_to(graph, PRIMITIVE_xor, agrees, UINT32_MAX))
               ? progression
               : row;
}

static enum site_use use_of(bool writes, bool is_exact)
{
    return writes ? SITE_WRITES : is_exact ? SITE_READS : SITE_READS_AROUND;
}

/* How far past its first byte a lane's load may read. */
static unsigned reach_of_load(const struct trace *trace, const struct lane_pattern *pattern,
                              unsigned size)
{
    if (pattern->range == 0)
        return (unsigned)max_u64(size, sizeof(uint32_t));
    bool fills_vectors =
        size != 12 && is_dense(pattern, trace->graph.lanes, trace->chunk_lanes, size);
    return fills_vectors ? size : trace->chunk_lanes * (unsigned)sizeof(uint32_t);
}

static bool find_affine(struct trace *trace, const struct lane_addresses *addresses,
                        bool has_all_lanes, unsigned size, bool writes, struct host_addresses *host)
{
    struct graph *graph = &trace->graph;
    node_id lower = addresses->lower.node;
    if (!is_affine(graph, lower) || !graph->nodes[addresses->upper.node].is_uniform ||
        range_of(graph, lower) >= MAX_ROOM)
        return false;
    graph->needs = 0;
    if (!addresses->is_lds && !rule_out_wrapping(graph, lower, false))
        return false;
    node_id needs = graph->needs;
    const struct lane_pattern *pattern = &graph->patterns[pattern_of(graph, lower)];
    unsigned reach = writes || addresses->is_lds ? size : reach_of_load(trace, pattern, size);
    struct extent extent = {addresses->offset,
                            addresses->offset + (int32_t)(pattern->range + reach)};
    host->pointer = pointer_to(trace, addresses, base_of(graph, lower), addresses->upper.node,
                               extent, use_of(writes, has_all_lanes && reach == size), false);
    if (!host->pointer)
        return false;
    graph->nodes[needs].is_root = true;
    host->offsets = graph_affine(graph, graph_constant(graph, 0), pattern_of(graph, lower));
    host->offset = addresses->offset;
    return true;
}

static struct value room_of(struct trace *trace, node_id pointer, bool is_after)
{
    struct graph *graph = &trace->graph;
    const struct node *node = &graph->nodes[pointer];
    uint64_t first = sample_address(graph, &node->key) + (uint64_t)node->low;
    const struct memory_span *span = search_spans_for(trace->wave->spans, first, node->key.value);
    node_id id;
    if (graph_intern(graph,
                     (struct node_key){.kind = NODE_ROOM, .in = {pointer}, .value = is_after},
                     TYPE_SCALAR, true, &id)) {
        uint64_t before = span ? first - span->start : 0,
                 after = span ? span->size - before - (uint64_t)(node->high - node->low) : 0;
        graph->samples[id][0] = min_u64(is_after ? after : before, MAX_ROOM);
    }
    return (struct value){id, 0};
}

/* Makes host rely on a guard against failure. */
static bool guard_offsets(struct trace *trace, struct value offsets, struct value failure,
                          struct host_addresses *host)
{
    if (!require_not(trace, failure))
        return false;
    host->guard = trace->graph.needs;
    host->offsets = offsets.node;
    return true;
}

static bool find_scattered_in_lds(struct trace *trace, const struct lane_addresses *addresses,
                                  struct value flags, unsigned size, struct host_addresses *host)
{
    struct graph *graph = &trace->graph;
    node_id zero = graph_constant(graph, 0);
    host->pointer = pointer_to(trace, addresses, zero, zero, (struct extent){0, (int32_t)size},
                               SITE_READS, false);
    struct value offsets = value_apply(
        graph, PRIMITIVE_and,
        value_apply_to(graph, PRIMITIVE_add, addresses->lower, (uint32_t)addresses->offset), flags);
    struct value limit = value_apply_to(
        graph, PRIMITIVE_sub, value_of_word(graph, trace->wave, &trace->wave->lds_size), size);
    return host->pointer &&
           guard_offsets(trace, offsets, value_apply(graph, PRIMITIVE_below, limit, offsets), host);
}

/* The lanes count from one of them, and must stay within its span and the same upper word. */
static bool find_scattered(struct trace *trace, const struct lane_addresses *addresses,
                           struct lane_mask mask, unsigned size, bool writes,
                           struct host_addresses *host)
{
    struct graph *graph = &trace->graph;
    struct value flags = value_spread(graph, mask);
    if (addresses->is_lds)
        return find_scattered_in_lds(trace, addresses, flags, size, host);
    struct value lane = value_first_lane(graph, mask);
    struct value lower = value_read_lane(graph, addresses->lower, lane),
                 upper = value_read_lane(graph, addresses->upper, lane);
    unsigned reach = writes ? size : size > 8 ? 16 : (unsigned)round_up(size, sizeof(uint32_t));
    if (graph->nodes[lane.node].follows_store) {
        give_up(trace, OUTCOME_NEEDS_NEW_TRACE);
        return false;
    }
    host->offset = addresses->offset;
    host->pointer = pointer_to(trace, addresses, lower.node, upper.node,
                               (struct extent){host->offset, host->offset + (int32_t)reach},
                               use_of(writes, reach == size), true);
    if (!host->pointer)
        return false;

    struct value before =
        value_apply(graph, PRIMITIVE_min_unsigned, room_of(trace, host->pointer, false), lower);
    struct value after =
        value_apply(graph, PRIMITIVE_min_unsigned, room_of(trace, host->pointer, true),
                    value_apply_to(graph, PRIMITIVE_xor, lower, UINT32_MAX));
    struct value offsets = value_apply(
        graph, PRIMITIVE_and, value_apply(graph, PRIMITIVE_sub, addresses->lower, lower), flags);
    struct value strays =
        value_apply(graph, PRIMITIVE_below, value_apply(graph, PRIMITIVE_add, before, after),
                    value_apply(graph, PRIMITIVE_add, offsets, before));
    struct value is_elsewhere =
        value_apply(graph, PRIMITIVE_and_not, flags,
                    value_apply(graph, PRIMITIVE_equal, addresses->upper, upper));
    return guard_offsets(trace, offsets, value_apply(graph, PRIMITIVE_or, strays, is_elsewhere),
                         host);
}

bool find_host_addresses(struct trace *trace, struct lane_addresses addresses,
                         struct lane_mask mask, unsigned size, bool writes,
                         struct host_addresses *host)
{
    struct graph *graph = &trace->graph;
    const struct value parts[] = {addresses.base[0], addresses.base[1], addresses.lower,
                                  addresses.upper};
    *host = (struct host_addresses){0};
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
        if (graph->nodes[parts[i].node].follows_store || trace->span_pointers == MAX_SPAN_POINTERS)
            give_up(trace, OUTCOME_NEEDS_NEW_TRACE);
    if (trace->outcome != OUTCOME_COMPILED)
        return false;
    if (graph->boldness >= ASSUMES_SHAPES && mask_is(graph, mask, UINT32_MAX)) {
        addresses.lower = as_progression(trace, addresses.lower);
        if (is_affine(graph, addresses.lower.node))
            addresses.upper = as_progression(trace, addresses.upper);
    }
    host->is_regular =
        find_affine(trace, &addresses, mask_is(graph, mask, UINT32_MAX), size, writes, host);
    if (!host->is_regular && !find_scattered(trace, &addresses, mask, size, writes, host)) {
        give_up(trace, OUTCOME_NEEDS_STEPS);
        return false;
    }
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
        value_require(graph, parts[i]);
    return true;
}
