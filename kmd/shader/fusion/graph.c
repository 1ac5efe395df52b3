#include "kmd/shader/fusion/graph.h"

#include <string.h>

#include "kmd/shader/lanes/words.h"

void graph_reset(struct graph *graph, unsigned lanes)
{
    graph->lanes = lanes;
    graph->count = 1;
    graph->failed = false;
    graph->exec[0] = graph->exec[1] = 0;
    graph->nodes[0] = (struct node){0};
}

static node_id append(struct graph *graph, struct node node)
{
    bool in_loop = node.phase == PHASE_LOOP, after = node.phase == PHASE_AFTER;
    for (unsigned n = 0; n < 3 && node.kind != NODE_PACKED; n++) {
        in_loop |= graph->nodes[node.in[n]].phase == PHASE_LOOP;
        after |= graph->nodes[node.in[n]].phase == PHASE_AFTER;
    }
    node.phase = in_loop ? PHASE_LOOP : after ? PHASE_AFTER : PHASE_BEFORE;
    if ((in_loop && after) || graph->count == MAX_NODES) {
        graph->failed = true;
        return 0;
    }
    graph->nodes[graph->count] = node;
    return (node_id)graph->count++;
}

static node_id intern(struct graph *graph, struct node node)
{
    for (unsigned id = graph->count; --id;) {
        const struct node *known = &graph->nodes[id];
        if (known->kind == node.kind && known->value == node.value &&
            memcmp(known->in, node.in, sizeof(node.in)) == 0)
            return (node_id)id;
    }
    return append(graph, node);
}

node_id graph_constant(struct graph *graph, uint32_t value)
{
    return intern(graph, (struct node){.kind = NODE_CONSTANT, .value = value});
}

static bool is_constant(const struct graph *graph, node_id id)
{
    return graph->nodes[id].kind == NODE_CONSTANT;
}

/* Floats are left alone, as their rounding is only known when they run. */
static bool fold(enum node_kind kind, uint32_t a, uint32_t b, uint32_t *result)
{
    switch (kind) {
#define INTEGER_2(name, ...)                                                                       \
    case NODE_##name:                                                                              \
        *result = name(a, b);                                                                      \
        return true;
#define INTEGER_3(...)
#define FLOAT_1(...)
#define FLOAT_2(...)
#define FLOAT_3(...)
#define DOUBLE_2(...)
#define DOUBLE_3(...)
#include "kmd/shader/lanes/primitives.inc"
    default:
        return false;
    }
}

static bool commutes(enum node_kind kind)
{
    return kind == NODE_add || kind == NODE_mul || kind == NODE_mul_high || kind == NODE_and ||
           kind == NODE_or || kind == NODE_xor || kind == NODE_equal;
}

/* A cheaper node for a and a constant b, or none. */
static node_id reduce(struct graph *graph, enum node_kind kind, node_id a, uint32_t b)
{
    const struct node *inner = &graph->nodes[a];
    bool shifts = kind == NODE_shl || kind == NODE_shr;
    if (b == 0 && (shifts || kind == NODE_sar || kind == NODE_add || kind == NODE_sub ||
                   kind == NODE_or || kind == NODE_xor || kind == NODE_and_not))
        return a;
    if ((b == 0 && (kind == NODE_and || kind == NODE_mul)) || (b >= 32 && shifts) ||
        (b <= 1 && kind == NODE_mul_high))
        return graph_constant(graph, 0);
    if (kind == NODE_and && b == UINT32_MAX)
        return a;
    if (kind == NODE_and_not)
        return graph_apply(graph, NODE_and, a, graph_constant(graph, ~b), 0);
    if ((kind == NODE_mul || kind == NODE_mul_high) && (b & (b - 1)) == 0) {
        uint32_t power = (uint32_t)__builtin_ctz(b);
        return graph_apply(graph, kind == NODE_mul ? NODE_shl : NODE_shr, a,
                           graph_constant(graph, kind == NODE_mul ? power : 32 - power), 0);
    }
    uint32_t both;
    if ((kind == NODE_add || kind == NODE_and || kind == NODE_xor) && inner->kind == kind &&
        is_constant(graph, inner->in[1]) && fold(kind, graph->nodes[inner->in[1]].value, b, &both))
        return graph_apply(graph, kind, inner->in[0], graph_constant(graph, both), 0);
    return 0;
}

/* Doubles that were just parted into words are joined by taking them as they were. */
static node_id rejoin(const struct graph *graph, enum node_kind kind, node_id low, node_id high)
{
    const struct node *lows = &graph->nodes[low], *highs = &graph->nodes[high];
    bool parted = lows->kind == NODE_LOW_WORDS && highs->kind == NODE_HIGH_WORDS &&
                  memcmp(lows->in, highs->in, sizeof(lows->in)) == 0;
    return parted ? lows->in[kind == NODE_JOIN_SECOND] : 0;
}

static node_id simplify(struct graph *graph, enum node_kind kind, node_id a, node_id b, node_id c)
{
    const struct node *first = &graph->nodes[a], *second = &graph->nodes[b];
    uint32_t value;
    if (kind == NODE_pick && is_constant(graph, a))
        return first->value & SIGN_32 ? b : c;
    if (kind == NODE_pick && first->kind == NODE_sar)
        return graph_apply(graph, kind, first->in[0], b, c);
    if (kind == NODE_ODD_LANES && first->phase != PHASE_LOOP)
        return a;
    if (kind == NODE_JOIN_FIRST || kind == NODE_JOIN_SECOND)
        return rejoin(graph, kind, a, b);
    if (!is_constant(graph, b))
        return 0;
    if (is_constant(graph, a) && fold(kind, first->value, second->value, &value))
        return graph_constant(graph, value);
    return reduce(graph, kind, a, second->value);
}

static node_id multiply_high(struct graph *graph, node_id a, node_id b)
{
    node_id even = graph_apply(graph, NODE_MUL_EVEN, a, b, 0);
    node_id odd_a = graph_apply(graph, NODE_ODD_LANES, a, 0, 0);
    node_id odd =
        graph_apply(graph, NODE_MUL_EVEN, odd_a, graph_apply(graph, NODE_ODD_LANES, b, 0, 0), 0);
    /* Not through graph_apply: the halves of a product differ even where all lanes are alike. */
    even = intern(graph, (struct node){.kind = NODE_ODD_LANES, .in = {even}});
    return graph_apply(graph, NODE_EVEN_AND_ODD, even, odd, 0);
}

node_id graph_apply(struct graph *graph, enum node_kind kind, node_id a, node_id b, node_id c)
{
    if (commutes(kind) && is_constant(graph, a) && !is_constant(graph, b))
        return graph_apply(graph, kind, b, a, c);
    node_id simpler = simplify(graph, kind, a, b, c);
    if (simpler)
        return simpler;
    if (kind == NODE_mul_high)
        return multiply_high(graph, a, b);
    return intern(graph, (struct node){.kind = (uint8_t)kind, .in = {a, b, c}});
}

/* The store that a read of offset sees, or NULL. */
static const struct node *last_store(struct graph *graph, enum node_kind kind, uint32_t offset)
{
    if (graph->read_count < ARRAY_SIZE(graph->reads))
        graph->reads[graph->read_count++] = offset;
    else
        graph->failed = true;
    for (struct node *node = &graph->nodes[graph->count]; --node > graph->nodes;)
        if (node->kind == kind && node->value == offset)
            return node;
    return NULL;
}

node_id graph_word(struct graph *graph, unsigned index)
{
    if (index - SCALAR_ONES < 2 || index - SCALAR_ZERO < 4)
        return graph_constant(graph, index < SCALAR_ZERO ? UINT32_MAX : 0);
    const struct node *store = last_store(graph, NODE_STORE_WORD, WORD_AT(index));
    return store ? store->in[0]
                 : intern(graph, (struct node){.kind = NODE_WORD, .value = WORD_AT(index)});
}

static node_id initial_row(struct graph *graph, uint32_t row)
{
    return intern(graph, (struct node){.kind = NODE_ROW, .phase = PHASE_LOOP, .value = row});
}

node_id graph_row(struct graph *graph, uint32_t row)
{
    if (row == ROW_ZERO)
        return graph_constant(graph, 0);
    const struct node *store = last_store(graph, NODE_STORE_ROW, row);
    return store ? store->in[0] : initial_row(graph, row);
}

/* Shifts each lane's bit to the top. A count that is out of range leaves zero. */
static node_id spread(struct graph *graph, unsigned index)
{
    node_id bits = graph_constant(graph, 0);
    for (unsigned half = 0; half < graph->lanes / HALF_LANES; half++) {
        node_id count = initial_row(graph, (uint32_t)offsetof(struct wave, bit_shifts[half]));
        node_id shifted = graph_apply(graph, NODE_shl, graph_word(graph, index + half), count, 0);
        bits = graph_apply(graph, NODE_or, shifted, bits, 0);
    }
    return graph_apply(graph, NODE_sar, bits, graph_constant(graph, 31), 0);
}

node_id graph_flags(struct graph *graph, unsigned index)
{
    if (index == SCALAR_ZERO)
        return graph_constant(graph, 0);
    unsigned last = index + graph->lanes / MAX_LANES;
    const struct node *low = last_store(graph, NODE_STORE_WORD, WORD_AT(index));
    const struct node *high = last_store(graph, NODE_STORE_WORD, WORD_AT(last));
    bool as_written = low && high && low->flags && low->flags == high->flags &&
                      low->flags_start == low->value && high->flags_start == low->value;
    return as_written ? low->flags : spread(graph, index);
}

static void store_word(struct graph *graph, unsigned index, struct node store)
{
    store.kind = NODE_STORE_WORD;
    store.value = WORD_AT(index);
    if (index < SCALAR_SINK || index >= SCALAR_TEMPORARY)
        append(graph, store);
}

void graph_set_word(struct graph *graph, unsigned index, node_id value)
{
    store_word(graph, index, (struct node){.in = {value}});
}

/* Values are only right in active lanes, so all of a run's lane operations need the same EXEC. */
static void use_exec(struct graph *graph)
{
    for (unsigned half = 0; half < graph->lanes / HALF_LANES; half++) {
        node_id exec = graph_word(graph, CODE_EXEC + half);
        if (graph->nodes[exec].phase != PHASE_BEFORE ||
            (graph->exec[half] && graph->exec[half] != exec))
            graph->failed = true;
        else
            graph->exec[half] = exec;
    }
}

void graph_set_row(struct graph *graph, uint32_t row, node_id value, unsigned mask)
{
    node_id masked = value;
    use_exec(graph);
    if (mask == CODE_EXEC)
        masked =
            graph_apply(graph, NODE_pick, spread(graph, CODE_EXEC), value, initial_row(graph, row));
    append(graph,
           (struct node){
               .kind = NODE_STORE_ROW, .phase = PHASE_LOOP, .in = {value, masked}, .value = row});
}

void graph_set_flags(struct graph *graph, unsigned index, node_id flags, unsigned mask)
{
    use_exec(graph);
    node_id pack =
        intern(graph, (struct node){.kind = NODE_PACK, .phase = PHASE_LOOP, .in = {flags}});
    for (unsigned half = 0; half < graph->lanes / HALF_LANES; half++) {
        node_id bits = intern(
            graph,
            (struct node){.kind = NODE_PACKED, .phase = PHASE_AFTER, .in = {pack}, .value = half});
        bits = graph_apply(graph, NODE_and, bits, graph_word(graph, mask + half), 0);
        store_word(
            graph, index + half,
            (struct node){.in = {bits}, .flags = flags, .flags_start = (uint16_t)WORD_AT(index)});
    }
}

unsigned graph_mark_live(const struct graph *graph, bool masked, bool live[MAX_NODES])
{
    uint32_t stored[MAX_NODES];
    unsigned stores = 0, packs = 0;
    memset(live, 0, graph->count);
    live[graph->exec[0]] = live[graph->exec[1]] = true;
    for (unsigned id = graph->count; --id;) {
        const struct node *node = &graph->nodes[id];
        if (node->kind == NODE_STORE_WORD || node->kind == NODE_STORE_ROW ||
            node->kind == NODE_DROPPED) {
            unsigned later = 0;
            for (stored[stores] = node->value; stored[later] != node->value;)
                later++;
            live[id] = later == stores && node->kind != NODE_DROPPED;
            stores += later == stores;
        }
        packs += live[id] && node->kind == NODE_PACK;
        for (unsigned n = 0; n < 3 && live[id]; n++)
            live[node_input(node, n, masked)] = true;
    }
    live[0] = false;
    return packs;
}
