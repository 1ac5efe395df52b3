#include "kmd/shader/jit/graph.h"

#include <string.h>

#include "kmd/shader/jit/affine.h"
#include "kmd/shader/jit/simplify.h"

#define HASH_FACTOR 0x9e3779b97f4a7c15

void graph_reset(struct graph *graph, unsigned lanes, enum boldness boldness)
{
    graph->lanes = lanes;
    graph->boldness = boldness;
    graph->is_full = false;
    graph->needs = 0;
    graph->count = graph->pattern_count = 1;
    memset(graph->buckets, 0, sizeof(graph->buckets));
    memset(graph->pattern_buckets, 0, sizeof(graph->pattern_buckets));
    graph->nodes[0] = (struct node){.is_uniform = true, .is_early = true};
    graph->samples[0][0] = 0;
    graph->patterns[UNIFORM_PATTERN] = (struct lane_pattern){0};
}

static uint32_t hash_words(const void *bytes, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t word;
        memcpy(&word, (const char *)bytes + i * sizeof(word), sizeof(word));
        hash = (hash + word) * HASH_FACTOR;
    }
    return (uint32_t)(hash >> 32);
}

bool graph_intern(struct graph *graph, struct node_key key, enum node_type type, bool is_uniform,
                  node_id *id)
{
    node_id *bucket = &graph->buckets[hash_words(&key, sizeof(key) / 4) % MAX_NODES];
    for (*id = *bucket; *id; *id = graph->nodes[*id].next_in_bucket)
        if (memcmp(&graph->nodes[*id].key, &key, sizeof(key)) == 0)
            return false;
    if (graph->count == MAX_NODES) {
        graph->is_full = true;
        return false;
    }
    struct node node = {
        .key = key,
        .type = type,
        .is_uniform = is_uniform,
        .is_early = is_uniform,
        .follows_store = key.stores_before != 0,
        .next_in_bucket = *bucket,
        .possible_bits = UINT32_MAX,
        .pc = graph->pc,
    };
    for (unsigned n = 0; n < 3; n++) {
        node.is_early &= graph->nodes[key.in[n]].is_early;
        node.follows_store |= graph->nodes[key.in[n]].follows_store;
    }
    *id = *bucket = (node_id)graph->count++;
    graph->nodes[*id] = node;
    return true;
}

node_id graph_constant(struct graph *graph, uint32_t value)
{
    node_id id;
    if (graph_intern(graph, (struct node_key){.kind = NODE_CONSTANT, .value = value}, TYPE_SCALAR,
                     true, &id)) {
        graph->samples[id][0] = graph->nodes[id].possible_bits = value;
        graph->nodes[id].is_boolean = value == 0 || value == UINT32_MAX;
    }
    return id;
}

unsigned graph_pattern(struct graph *graph, const uint32_t offsets[MAX_LANES])
{
    struct lane_pattern pattern = {0};
    for (unsigned lane = 0; lane < graph->lanes; lane++) {
        pattern.offsets[lane] = offsets[lane];
        pattern.range = (uint32_t)max_u64(pattern.range, offsets[lane]);
    }
    if (pattern.range == 0)
        return UNIFORM_PATTERN;
    for (uint32_t i = hash_words(offsets, graph->lanes);; i++) {
        uint16_t *bucket = &graph->pattern_buckets[i % ARRAY_SIZE(graph->pattern_buckets)];
        if (*bucket && memcmp(&graph->patterns[*bucket], &pattern, sizeof(pattern)) != 0)
            continue;
        if (!*bucket && graph->pattern_count < MAX_PATTERNS) {
            *bucket = (uint16_t)graph->pattern_count++;
            graph->patterns[*bucket] = pattern;
        }
        graph->is_full |= !*bucket;
        return *bucket;
    }
}

node_id graph_affine(struct graph *graph, node_id base, unsigned pattern)
{
    node_id id = base;
    struct node_key key = {.kind = NODE_AFFINE, .in = {base}, .value = pattern};
    if (pattern == UNIFORM_PATTERN || !graph_intern(graph, key, TYPE_VECTOR, false, &id))
        return id;
    struct node *node = &graph->nodes[id];
    uint32_t offset_bits = 0, word_bits = 0;
    node->is_boolean = is_constant_node(graph, base);
    for (unsigned lane = 0; lane < graph->lanes; lane++) {
        uint32_t offset = graph->patterns[pattern].offsets[lane],
                 word = sample_word(graph, base) + offset;
        graph->samples[id][lane] = word;
        offset_bits |= offset;
        word_bits |= word;
        node->is_boolean &= word == 0 || word == UINT32_MAX;
    }
    node->possible_bits = is_constant_node(graph, base)
                              ? word_bits
                              : possible_bits_of_sum(graph->nodes[base].possible_bits, offset_bits);
    return id;
}

node_id graph_affine_like(struct graph *graph, node_id first, const uint32_t words[MAX_LANES])
{
    int32_t least = 0;
    uint32_t offsets[MAX_LANES] = {0};
    for (unsigned lane = 0; lane < graph->lanes; lane++) {
        int32_t distance = (int32_t)(words[lane] - words[0]);
        least = distance < least ? distance : least;
    }
    for (unsigned lane = 0; lane < graph->lanes; lane++)
        offsets[lane] = words[lane] - words[0] - (uint32_t)least;
    return graph_affine(graph, graph_apply_to(graph, PRIMITIVE_add, first, (uint32_t)least),
                        graph_pattern(graph, offsets));
}

static bool gives_boolean(const struct graph *graph, enum primitive primitive, const node_id in[3])
{
    bool first = graph->nodes[in[0]].is_boolean, second = graph->nodes[in[1]].is_boolean;
    return is_test(primitive) || (is_logic(primitive) && first && second) ||
           (primitive == PRIMITIVE_pick && second && graph->nodes[in[2]].is_boolean) ||
           (primitive == PRIMITIVE_sar && is_constant_of(graph, in[1], 31));
}

static enum node_type type_of(const struct graph *graph, enum primitive primitive,
                              const node_id in[3])
{
    bool all_scalar = true, any_mask = false;
    for (unsigned n = 0; n < 3 && in[n]; n++) {
        all_scalar &= graph->nodes[in[n]].type == TYPE_SCALAR;
        any_mask |= graph->nodes[in[n]].type == TYPE_MASK;
    }
    if (takes_doubles(primitive))
        return is_test(primitive) ? TYPE_VECTOR : TYPE_DOUBLES;
    if (all_scalar && has_scalar_form(primitive))
        return TYPE_SCALAR;
    bool stays_mask = any_mask && is_logic(primitive) && gives_boolean(graph, primitive, in);
    return is_test(primitive) || stays_mask ? TYPE_MASK : TYPE_VECTOR;
}

static bool are_uniform(const struct graph *graph, const node_id in[3])
{
    return graph->nodes[in[0]].is_uniform && graph->nodes[in[1]].is_uniform &&
           graph->nodes[in[2]].is_uniform;
}

static uint64_t evaluate_lane(const struct graph *graph, enum primitive primitive,
                              const node_id in[3], unsigned lane)
{
    return evaluate_primitive(primitive, sample_of(graph, in[0], lane),
                              sample_of(graph, in[1], lane), sample_of(graph, in[2], lane));
}

static node_id add_primitive(struct graph *graph, enum primitive primitive, const node_id in[3])
{
    node_id id;
    bool is_uniform = are_uniform(graph, in);
    struct node_key key = {.kind = NODE_PRIMITIVE, .in = {in[0], in[1], in[2]}, .value = primitive};
    if (!graph_intern(graph, key, type_of(graph, primitive, in), is_uniform, &id))
        return best_known(graph, id);
    graph->nodes[id].is_boolean = gives_boolean(graph, primitive, in);
    graph->nodes[id].possible_bits = possible_bits_of(graph, primitive, in);
    for (unsigned lane = 0; lane < (is_uniform ? 1 : graph->lanes); lane++)
        graph->samples[id][lane] = evaluate_lane(graph, primitive, in, lane);
    return id;
}

/* The result as a constant, or as an affine node; or none. */
static node_id fold(struct graph *graph, enum primitive primitive, node_id in[3])
{
    bool all_constant = true;
    for (unsigned n = 0; n < 3 && in[n]; n++) {
        if (!is_affine(graph, in[n]))
            return 0;
        all_constant &= is_constant_row(graph, in[n]);
    }
    if (are_uniform(graph, in))
        return all_constant
                   ? graph_constant(graph, (uint32_t)evaluate_lane(graph, primitive, in, 0))
                   : 0;
    uint32_t words[MAX_LANES] = {0};
    for (unsigned lane = 0; lane < graph->lanes; lane++)
        words[lane] = (uint32_t)evaluate_lane(graph, primitive, in, lane);
    node_id first = all_constant ? graph_constant(graph, words[0])
                                 : affine_first_lane(graph, primitive, in, words);
    return first ? graph_affine_like(graph, first, words) : 0;
}

node_id graph_apply(struct graph *graph, enum primitive primitive, node_id a, node_id b, node_id c)
{
    node_id in[3] = {best_known(graph, a), best_known(graph, b), best_known(graph, c)};
    if (graph->is_full)
        return 0;
    if (is_commutative(primitive) &&
        (is_constant_node(graph, in[0]) || (in[0] > in[1] && !is_constant_node(graph, in[1])))) {
        in[0] = in[1];
        in[1] = best_known(graph, a);
    }
    bool all_constant = true;
    for (unsigned n = 0; n < 3 && in[n]; n++)
        all_constant &= is_constant_row(graph, in[n]);
    node_id result = all_constant ? 0 : simplify(graph, primitive, in);
    result = result ? result : fold(graph, primitive, in);
    return result ? result : add_primitive(graph, primitive, in);
}

node_id graph_apply_to(struct graph *graph, enum primitive primitive, node_id a, uint32_t b)
{
    return graph_apply(graph, primitive, a, graph_constant(graph, b), 0);
}

node_id graph_both(struct graph *graph, node_id a, node_id b)
{
    if (!a || !b || a == b)
        return a ? a : b;
    node_id id;
    graph_intern(graph, (struct node_key){.kind = NODE_BOTH, .in = {a, b}}, TYPE_NONE, true, &id);
    return id;
}

bool can_rule_out(const struct graph *graph, node_id failure)
{
    const struct node *node = &graph->nodes[failure];
    for (unsigned lane = 0; lane < (node->is_uniform ? 1 : graph->lanes); lane++)
        if (graph->samples[failure][lane])
            return false;
    return !node->follows_store;
}

bool rule_out(struct graph *graph, node_id failure)
{
    if (!can_rule_out(graph, failure))
        return false;
    node_id guard = 0;
    if (!is_constant_node(graph, failure))
        graph_intern(graph, (struct node_key){.kind = NODE_GUARD, .in = {failure}}, TYPE_NONE,
                     graph->nodes[failure].is_uniform, &guard);
    graph->needs = graph_both(graph, graph->needs, guard);
    return true;
}

bool fix_to_sample(struct graph *graph, node_id id)
{
    id = best_known(graph, id);
    if (is_constant_node(graph, id))
        return true;
    node_id constant = graph_constant(graph, sample_word(graph, id)), outer_needs = graph->needs;
    graph->needs = 0;
    node_id differs = graph_apply_to(
        graph, PRIMITIVE_xor, graph_apply(graph, PRIMITIVE_equal, id, constant, 0), UINT32_MAX);
    bool is_guarded = rule_out(graph, differs) && !graph->is_full;
    if (is_guarded) {
        graph->nodes[graph->needs].is_root = true;
        graph->nodes[id].guarded_as = constant;
    }
    graph->needs = outer_needs;
    return is_guarded;
}
