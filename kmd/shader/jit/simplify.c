#include "kmd/shader/jit/simplify.h"

#include "kmd/shader/isa/number_formats.h"

#define ONES UINT32_MAX

static uint32_t possible(const struct graph *graph, node_id id)
{
    return graph->nodes[id].possible_bits;
}

static node_id input(const struct graph *graph, node_id id, unsigned n)
{
    return graph->nodes[id].key.in[n];
}

/* Whether id is primitive of something and a constant. */
static bool has_constant(const struct graph *graph, node_id id, enum primitive primitive,
                         uint32_t *constant)
{
    bool matches =
        is_primitive(graph, id, primitive) && is_constant_node(graph, input(graph, id, 1));
    *constant = matches ? sample_word(graph, input(graph, id, 1)) : 0;
    return matches;
}

/* The bits that a number up to limit can have, if none is set below the lowest of alignment. */
static uint32_t bits_within(uint64_t limit, uint64_t alignment)
{
    return bits_up_to((uint32_t)min_u64(limit, ONES)) & (uint32_t) - (alignment & -alignment);
}

uint32_t possible_bits_of_sum(uint32_t a, uint32_t b)
{
    return a & b ? bits_within((uint64_t)a + b, a | b) : a | b;
}

uint32_t possible_bits_of(const struct graph *graph, enum primitive primitive, const node_id in[3])
{
    uint32_t a = possible(graph, in[0]), b = possible(graph, in[1]);
    switch (primitive) {
    case PRIMITIVE_and:
        return a & b;
    case PRIMITIVE_and_not:
        return a;
    case PRIMITIVE_or:
    case PRIMITIVE_xor:
        return a | b;
    case PRIMITIVE_add:
        return possible_bits_of_sum(a, b);
    case PRIMITIVE_mul:
        return bits_within((uint64_t)a * b, (uint64_t)(a & -a) * (b & -b));
    case PRIMITIVE_mul_high:
        return bits_within((uint64_t)a * b >> 32, 1);
    case PRIMITIVE_shl:
    case PRIMITIVE_shr:
        if (is_constant_node(graph, in[1]))
            return (uint32_t)evaluate_primitive(primitive, a, b, 0);
        return primitive == PRIMITIVE_shr ? bits_up_to(a) : ONES;
    case PRIMITIVE_pick:
        return b | possible(graph, in[2]);
    case PRIMITIVE_f_to_half:
        return UINT16_MAX;
    default:
        return ONES;
    }
}

/*
 * A node with the same wanted bits. It undoes the packing of halves and fields that are read again.
 */
static node_id narrowed(const struct graph *graph, node_id id, uint32_t wanted)
{
    uint32_t mask;
    if (has_constant(graph, id, PRIMITIVE_and, &mask) && (wanted & ~mask) == 0)
        return narrowed(graph, input(graph, id, 0), wanted);
    for (unsigned n = 0; n < 2 && is_primitive(graph, id, PRIMITIVE_or); n++)
        if ((possible(graph, input(graph, id, n)) & wanted) == 0)
            return narrowed(graph, input(graph, id, !n), wanted);
    return id;
}

static node_id simplify_and(struct graph *graph, node_id a, uint32_t mask)
{
    uint32_t inner;
    if ((possible(graph, a) & ~mask) == 0)
        return a;
    if ((possible(graph, a) & mask) == 0)
        return graph_constant(graph, 0);
    if (has_constant(graph, a, PRIMITIVE_and, &inner))
        return graph_apply_to(graph, PRIMITIVE_and, input(graph, a, 0), mask & inner);
    node_id narrow = narrowed(graph, a, mask);
    return narrow != a ? graph_apply_to(graph, PRIMITIVE_and, narrow, mask) : 0;
}

static node_id simplify_shift(struct graph *graph, enum primitive primitive, node_id a,
                              uint32_t count)
{
    uint32_t inner;
    if (primitive == PRIMITIVE_sar && !(possible(graph, a) & SIGN_32))
        return graph_apply_to(graph, PRIMITIVE_shr, a, count);
    if (count == 0 || (primitive == PRIMITIVE_sar && graph->nodes[a].is_boolean))
        return a;
    if (primitive == PRIMITIVE_sar && count > 31)
        return graph_apply_to(graph, primitive, a, 31);
    if (evaluate_primitive(primitive, possible(graph, a), count, 0) == 0)
        return graph_constant(graph, 0);
    if (has_constant(graph, a, primitive, &inner))
        return graph_apply_to(graph, primitive, input(graph, a, 0), count + inner);
    if (primitive == PRIMITIVE_shr && has_constant(graph, a, PRIMITIVE_shl, &inner) &&
        inner == count)
        return graph_apply_to(graph, PRIMITIVE_and, input(graph, a, 0), ONES >> count);
    if (primitive == PRIMITIVE_shl && has_constant(graph, a, PRIMITIVE_shr, &inner) &&
        inner == count)
        return graph_apply_to(graph, PRIMITIVE_and, input(graph, a, 0), ONES << count);
    node_id narrow = narrowed(graph, a, primitive == PRIMITIVE_shl ? ONES >> count : ONES << count);
    return narrow != a ? graph_apply_to(graph, primitive, narrow, count) : 0;
}

static node_id simplify_product(struct graph *graph, enum primitive primitive, node_id a,
                                uint32_t b)
{
    if (b == 0 || (primitive == PRIMITIVE_mul_high && (uint64_t)possible(graph, a) * b >> 32 == 0))
        return graph_constant(graph, 0);
    uint32_t power = (uint32_t)__builtin_ctz(b);
    if (b != 1U << power)
        return 0;
    return primitive == PRIMITIVE_mul ? graph_apply_to(graph, PRIMITIVE_shl, a, power)
                                      : graph_apply_to(graph, PRIMITIVE_shr, a, 32 - power);
}

/* The boolean of which id is the top bit, as SCC holds one; or none. */
static node_id as_boolean_bit(const struct graph *graph, node_id id)
{
    uint32_t count;
    bool matches = has_constant(graph, id, PRIMITIVE_shr, &count) && count == 31 &&
                   graph->nodes[input(graph, id, 0)].is_boolean;
    return matches ? input(graph, id, 0) : 0;
}

static node_id simplify_equal(struct graph *graph, node_id a, uint32_t b)
{
    if (b & ~possible(graph, a))
        return graph_constant(graph, 0);
    if (graph->nodes[a].is_boolean && (b == 0 || b == ONES))
        return graph_apply_to(graph, PRIMITIVE_xor, a, ~b);
    node_id boolean = as_boolean_bit(graph, a);
    return boolean ? graph_apply_to(graph, PRIMITIVE_xor, boolean, b - 1) : 0;
}

static node_id simplify_with_constant(struct graph *graph, enum primitive primitive, node_id a,
                                      uint32_t b)
{
    uint32_t inner;
    switch (primitive) {
    case PRIMITIVE_sub:
        return graph_apply_to(graph, PRIMITIVE_add, a, -b);
    case PRIMITIVE_and_not:
        return graph_apply_to(graph, PRIMITIVE_and, a, ~b);
    case PRIMITIVE_and:
        return simplify_and(graph, a, b);
    case PRIMITIVE_or:
        return b == 0 ? a : (possible(graph, a) & ~b) == 0 ? graph_constant(graph, b) : 0;
    case PRIMITIVE_add:
    case PRIMITIVE_xor:
        if (has_constant(graph, a, primitive, &inner))
            return graph_apply_to(graph, primitive, input(graph, a, 0),
                                  (uint32_t)evaluate_primitive(primitive, inner, b, 0));
        return b == 0 ? a : 0;
    case PRIMITIVE_shl:
    case PRIMITIVE_shr:
    case PRIMITIVE_sar:
        return simplify_shift(graph, primitive, a, b);
    case PRIMITIVE_mul:
    case PRIMITIVE_mul_high:
        return simplify_product(graph, primitive, a, b);
    case PRIMITIVE_equal:
        return simplify_equal(graph, a, b);
    case PRIMITIVE_below:
        return b == 0                   ? graph_constant(graph, 0)
               : possible(graph, a) < b ? graph_constant(graph, ONES)
                                        : 0;
    default:
        return 0;
    }
}

static node_id simplify_with_itself(struct graph *graph, enum primitive primitive, node_id a)
{
    switch (primitive) {
    case PRIMITIVE_and:
    case PRIMITIVE_or:
    case PRIMITIVE_f_lesser:
    case PRIMITIVE_f_greater:
        return a;
    case PRIMITIVE_sub:
    case PRIMITIVE_xor:
    case PRIMITIVE_and_not:
    case PRIMITIVE_below:
    case PRIMITIVE_greater:
        return graph_constant(graph, 0);
    case PRIMITIVE_equal:
        return graph_constant(graph, ONES);
    default:
        return 0;
    }
}

static node_id simplify_pick(struct graph *graph, node_id choice, node_id a, node_id b)
{
    uint32_t constant;
    if (a == b || !(possible(graph, choice) & SIGN_32))
        return b;
    if (is_constant_node(graph, choice))
        return a;
    if (graph->nodes[choice].is_boolean && is_constant_of(graph, a, ONES) &&
        is_constant_of(graph, b, 0))
        return choice;
    if (has_constant(graph, choice, PRIMITIVE_sar, &constant))
        return graph_apply(graph, PRIMITIVE_pick, input(graph, choice, 0), a, b);
    if (has_constant(graph, choice, PRIMITIVE_xor, &constant) && constant == ONES)
        return graph_apply(graph, PRIMITIVE_pick, input(graph, choice, 0), b, a);
    /* A conversion has quieted its NaN already. */
    if (is_primitive(graph, b, PRIMITIVE_f_from_half) &&
        is_primitive(graph, choice, PRIMITIVE_f_unordered) && input(graph, choice, 0) == b &&
        input(graph, choice, 1) == b && has_constant(graph, a, PRIMITIVE_or, &constant) &&
        constant == QUIET_32 && input(graph, a, 0) == b)
        return b;
    return 0;
}

/* General registers take a count modulo 32. */
static node_id bound_scalar_shift(struct graph *graph, enum primitive primitive, node_id a,
                                  node_id count)
{
    if (graph->nodes[a].type != TYPE_SCALAR || graph->nodes[count].type != TYPE_SCALAR ||
        possible(graph, count) < 32)
        return 0;
    node_id shifted =
        graph_apply(graph, primitive, a, graph_apply_to(graph, PRIMITIVE_and, count, 31), 0);
    return graph_apply(graph, PRIMITIVE_pick, graph_apply_to(graph, PRIMITIVE_below, count, 32),
                       shifted, graph_apply_to(graph, primitive, a, 32));
}

node_id simplify(struct graph *graph, enum primitive primitive, const node_id in[3])
{
    node_id a = in[0], b = in[1];
    if (primitive == PRIMITIVE_pick)
        return simplify_pick(graph, a, b, in[2]);
    if (primitive == PRIMITIVE_f_from_half && narrowed(graph, a, UINT16_MAX) != a)
        return graph_apply(graph, primitive, narrowed(graph, a, UINT16_MAX), 0, 0);
    if (a == b)
        return simplify_with_itself(graph, primitive, a);
    if (is_constant_node(graph, b))
        return simplify_with_constant(graph, primitive, a, sample_word(graph, b));
    if (is_constant_of(graph, a, 0) && (is_shift(primitive) || primitive == PRIMITIVE_and_not))
        return a;
    if (is_constant_of(graph, a, ONES) && primitive == PRIMITIVE_and_not)
        return graph_apply_to(graph, PRIMITIVE_xor, b, ONES);
    if (is_constant_of(graph, a, 0) && primitive == PRIMITIVE_sub)
        return as_boolean_bit(graph, b);
    if (is_constant_node(graph, a) && primitive == PRIMITIVE_below &&
        possible(graph, b) <= sample_word(graph, a))
        return graph_constant(graph, 0);
    return is_shift(primitive) ? bound_scalar_shift(graph, primitive, a, b) : 0;
}
