#include "kmd/shader/jit/values.h"

#include "kmd/shader/jit/affine.h"

static unsigned sampled_lanes(const struct graph *graph, node_id id)
{
    return graph->nodes[id].is_uniform ? 1 : graph->lanes;
}

struct value value_of_word(struct graph *graph, const struct wave *wave, const uint32_t *word)
{
    node_id id;
    struct node_key key = {.kind = NODE_WORD,
                           .offset = (int32_t)((const char *)word - (const char *)wave)};
    if (graph_intern(graph, key, TYPE_SCALAR, true, &id))
        graph->samples[id][0] = *word;
    return (struct value){id, 0};
}

struct value value_of_row(struct graph *graph, const struct wave *wave, unsigned row)
{
    node_id id;
    if (graph_intern(graph, (struct node_key){.kind = NODE_ROW, .value = row}, TYPE_VECTOR, false,
                     &id))
        for (unsigned lane = 0; lane < graph->lanes; lane++)
            graph->samples[id][lane] = wave->vector[row * graph->lanes + lane];
    return (struct value){id, 0};
}

struct value value_of_table(struct graph *graph, const uint32_t words[])
{
    uint32_t padded[MAX_LANES] = {0};
    for (unsigned lane = 0; lane < graph->lanes; lane++)
        padded[lane] = words[lane];
    return (struct value){graph_affine_like(graph, graph_constant(graph, words[0]), padded), 0};
}

struct value value_apply3(struct graph *graph, enum primitive primitive, struct value a,
                          struct value b, struct value c)
{
    graph->needs = graph_both(graph, graph_both(graph, a.needs, b.needs), c.needs);
    node_id result = graph_apply(graph, primitive, a.node, b.node, c.node);
    return (struct value){result, graph->needs};
}

struct value value_apply(struct graph *graph, enum primitive primitive, struct value a,
                         struct value b)
{
    return value_apply3(graph, primitive, a, b, (struct value){0});
}

struct value value_apply_to(struct graph *graph, enum primitive primitive, struct value a,
                            uint32_t b)
{
    return value_apply(graph, primitive, a, value_constant(graph, b));
}

struct value value_needing(struct graph *graph, struct value value, struct value other)
{
    return (struct value){value.node, graph_both(graph, value.needs, other.needs)};
}

void value_require(struct graph *graph, struct value value)
{
    graph->nodes[value.needs].is_root = true;
}

static node_id pack_half(struct graph *graph, node_id flags, unsigned half)
{
    if (graph->nodes[flags].is_uniform)
        return flags;
    uint32_t word = 0;
    for (unsigned lane = 0; lane < HALF_LANES; lane++)
        word |= ((uint32_t)graph->samples[flags][half * HALF_LANES + lane] & 1) << lane;
    if (is_constant_row(graph, flags))
        return graph_constant(graph, word);
    node_id id;
    if (graph_intern(graph, (struct node_key){.kind = NODE_PACK, .in = {flags}, .value = half},
                     TYPE_SCALAR, true, &id))
        graph->samples[id][0] = word;
    return id;
}

struct lane_mask value_pack(struct graph *graph, struct value flags)
{
    node_id id = best_known(graph, flags.node);
    return (struct lane_mask){{{pack_half(graph, id, 0), flags.needs},
                               {pack_half(graph, id, graph->lanes / MAX_LANES), flags.needs}}};
}

/* Logic on packed flags is done on the flags, which spares the way through general registers. */
static node_id spread(struct graph *graph, node_id low, node_id high, unsigned depth)
{
    low = best_known(graph, low);
    high = best_known(graph, high);
    const struct node *lows = &graph->nodes[low], *highs = &graph->nodes[high];
    bool are_alike = lows->key.kind == highs->key.kind;
    if (low == high && lows->is_boolean)
        return low;
    if (are_alike && lows->key.kind == NODE_PACK && lows->key.in[0] == highs->key.in[0] &&
        lows->key.value == 0 && highs->key.value == graph->lanes / MAX_LANES)
        return lows->key.in[0];
    if (are_alike && lows->key.kind == NODE_PRIMITIVE && lows->key.value == highs->key.value &&
        is_logic(lows->key.value) && !lows->is_early && depth)
        return graph_apply(graph, lows->key.value,
                           spread(graph, lows->key.in[0], highs->key.in[0], depth - 1),
                           spread(graph, lows->key.in[1], highs->key.in[1], depth - 1), 0);

    uint64_t bits = join_u64(sample_word(graph, low), sample_word(graph, high));
    uint32_t flags[MAX_LANES];
    for (unsigned lane = 0; lane < MAX_LANES; lane++)
        flags[lane] = bits >> lane & 1 ? UINT32_MAX : 0;
    if (are_alike && lows->key.kind == NODE_CONSTANT)
        return value_of_table(graph, flags).node;
    node_id id;
    if (graph_intern(graph, (struct node_key){.kind = NODE_SPREAD, .in = {low, high}}, TYPE_MASK,
                     false, &id)) {
        graph->nodes[id].is_boolean = true;
        for (unsigned lane = 0; lane < graph->lanes; lane++)
            graph->samples[id][lane] = flags[lane];
    }
    return id;
}

struct value value_spread(struct graph *graph, struct lane_mask mask)
{
    enum {
        DEPTH = 4
    };
    graph->needs = graph_both(graph, mask.halves[0].needs, mask.halves[1].needs);
    node_id flags = spread(graph, mask.halves[0].node, mask.halves[1].node, DEPTH);
    return (struct value){flags, graph->needs};
}

struct value value_first_lane(struct graph *graph, struct lane_mask mask)
{
    node_id low = best_known(graph, mask.halves[0].node),
            high = best_known(graph, mask.halves[1].node);
    uint64_t bits = join_u64(sample_word(graph, low), sample_word(graph, high));
    uint32_t lane = bits ? (uint32_t)__builtin_ctzll(bits) : 0;
    struct value result = value_needing(graph, mask.halves[0], mask.halves[1]);
    if (is_constant_node(graph, low) && is_constant_node(graph, high)) {
        result.node = graph_constant(graph, lane);
    } else if (graph_intern(graph, (struct node_key){.kind = NODE_FIRST_LANE, .in = {low, high}},
                            TYPE_SCALAR, true, &result.node)) {
        graph->samples[result.node][0] = lane;
        graph->nodes[result.node].possible_bits = graph->lanes - 1;
    }
    return result;
}

struct value value_read_lane(struct graph *graph, struct value row, struct value lane)
{
    if (graph->nodes[row.node].is_uniform)
        return row;
    lane = value_apply_to(graph, PRIMITIVE_and, lane, graph->lanes - 1);
    uint32_t number = sample_word(graph, lane.node) % graph->lanes;
    struct value result = value_needing(graph, row, lane);
    struct node_key key = {.kind = NODE_READ_LANE, .in = {row.node, lane.node}};
    if (is_affine(graph, row.node) && is_constant_node(graph, lane.node))
        result.node = affine_lane(graph, row.node, number);
    else if (graph_intern(graph, key, TYPE_SCALAR, true, &result.node))
        graph->samples[result.node][0] = graph->samples[row.node][number];
    return result;
}

struct value value_shuffle(struct graph *graph, struct value row, struct value from)
{
    if (graph->nodes[from.node].is_uniform || graph->nodes[row.node].is_uniform)
        return value_read_lane(graph, row, from);
    uint32_t words[MAX_LANES] = {0};
    for (unsigned lane = 0; lane < graph->lanes; lane++)
        words[lane] =
            (uint32_t)graph->samples[row.node][graph->samples[from.node][lane] % graph->lanes];
    struct value result = value_needing(graph, row, from);
    struct node_key key = {.kind = NODE_SHUFFLE, .in = {row.node, from.node}};
    if (is_affine(graph, row.node))
        result.node = graph_affine_like(
            graph, affine_lane(graph, row.node, sample_word(graph, from.node) % graph->lanes),
            words);
    else if (graph_intern(graph, key, TYPE_VECTOR, false, &result.node))
        for (unsigned lane = 0; lane < graph->lanes; lane++)
            graph->samples[result.node][lane] = words[lane];
    return result;
}

struct value value_join(struct graph *graph, struct value low, struct value high)
{
    struct value result = value_needing(graph, low, high);
    const struct node *lows = &graph->nodes[low.node], *highs = &graph->nodes[high.node];
    bool were_parted = lows->key.kind == NODE_PART && highs->key.kind == NODE_PART &&
                       lows->key.in[0] == highs->key.in[0] && lows->key.value == 0 &&
                       highs->key.value == 1;
    struct node_key key = {.kind = NODE_JOIN, .in = {low.node, high.node}};
    if (were_parted)
        result.node = lows->key.in[0];
    else if (graph_intern(graph, key, TYPE_DOUBLES, lows->is_uniform && highs->is_uniform,
                          &result.node))
        for (unsigned lane = 0; lane < sampled_lanes(graph, result.node); lane++)
            graph->samples[result.node][lane] =
                join_u64((uint32_t)sample_of(graph, low.node, lane),
                         (uint32_t)sample_of(graph, high.node, lane));
    return result;
}

struct value value_part(struct graph *graph, struct value doubles, unsigned word)
{
    struct value result = doubles;
    struct node_key key = {.kind = NODE_PART, .in = {doubles.node}, .value = word};
    if (graph_intern(graph, key, TYPE_VECTOR, graph->nodes[doubles.node].is_uniform, &result.node))
        for (unsigned lane = 0; lane < sampled_lanes(graph, result.node); lane++)
            graph->samples[result.node][lane] =
                (uint32_t)(graph->samples[doubles.node][lane] >> 32 * word);
    return result;
}
