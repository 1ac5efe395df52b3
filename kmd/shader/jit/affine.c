#include "kmd/shader/jit/affine.h"

#include "kmd/shader/isa/number_formats.h"
#include "kmd/shader/jit/simplify.h"

node_id affine_lane(struct graph *graph, node_id id, unsigned lane)
{
    uint32_t offset = graph->patterns[pattern_of(graph, id)].offsets[lane];
    return id ? graph_apply_to(graph, PRIMITIVE_add, base_of(graph, id), offset) : 0;
}

static node_id greatest_of(struct graph *graph, node_id id)
{
    return graph_apply_to(graph, PRIMITIVE_add, base_of(graph, id), range_of(graph, id));
}

static node_id negated(struct graph *graph, node_id test)
{
    return graph_apply_to(graph, PRIMITIVE_xor, test, UINT32_MAX);
}

static bool rule_out_difference(struct graph *graph, node_id a, node_id b)
{
    return rule_out(graph, negated(graph, graph_apply(graph, PRIMITIVE_equal, a, b, 0)));
}

static bool rule_out_above(struct graph *graph, node_id id, uint32_t limit)
{
    return rule_out(graph,
                    graph_apply(graph, PRIMITIVE_below, graph_constant(graph, limit), id, 0));
}

/* Guards that no lane carries out of the low bits under mask. */
static bool rule_out_carry(struct graph *graph, node_id id, uint32_t mask)
{
    uint32_t range = range_of(graph, id);
    return range <= mask &&
           rule_out_above(graph, graph_apply_to(graph, PRIMITIVE_and, base_of(graph, id), mask),
                          mask - range);
}

bool rule_out_wrapping(struct graph *graph, node_id id, bool is_signed)
{
    uint32_t range = range_of(graph, id);
    node_id base = base_of(graph, id);
    if (!is_signed)
        return rule_out_above(graph, base, UINT32_MAX - range);
    if (range == 0 || (uint64_t)graph->nodes[base].possible_bits + range <= INT32_MAX)
        return true;
    return rule_out(graph, graph_apply_to(graph, PRIMITIVE_greater, base, INT32_MAX - range));
}

/* Guards that the bits of id's base under mask are those of the sample, if they are all alike
 * there. */
static bool fix_low_bits(struct graph *graph, node_id id, uint32_t mask)
{
    if (is_constant_row(graph, id))
        return true;
    node_id low = graph_apply_to(graph, PRIMITIVE_and, base_of(graph, id), mask);
    uint32_t expected = graph->nodes[id].is_uniform && sample_word(graph, low) ? mask : 0;
    return sample_word(graph, low) == expected && fix_to_sample(graph, low);
}

bool fix_operand(struct graph *graph, node_id id)
{
    return graph->nodes[id].is_uniform &&
           (is_constant_node(graph, id) ||
            (graph->boldness >= ASSUMES_VALUES && fix_to_sample(graph, id)));
}

static uint32_t varying_bits(const struct graph *graph, node_id id)
{
    uint32_t varying = 0;
    for (unsigned lane = 0; lane < graph->lanes; lane++)
        varying |= (uint32_t)sample_of(graph, id, lane) ^ sample_word(graph, id);
    return varying;
}

static bool keeps_shift_affine(struct graph *graph, enum primitive primitive, const node_id in[3],
                               bool is_uniform)
{
    if (!fix_operand(graph, in[1]) || sample_word(graph, in[1]) > 31)
        return false;
    uint32_t dropped = (1U << sample_word(graph, in[1])) - 1;
    if (primitive == PRIMITIVE_shl)
        return true;
    if (is_uniform)
        return rule_out_carry(graph, in[0], dropped);
    return fix_low_bits(graph, in[0], dropped) &&
           rule_out_wrapping(graph, in[0], primitive == PRIMITIVE_sar);
}

/* The lanes differ only in low bits. Either a constant treats those all alike, or the bases leave
 * them alone. */
static bool keeps_logic_affine(struct graph *graph, enum primitive primitive, const node_id in[3])
{
    uint32_t varying = bits_up_to(varying_bits(graph, in[0]) | varying_bits(graph, in[1]));
    if (is_constant_node(graph, in[1])) {
        uint32_t constant = sample_word(graph, in[1]),
                 changes = constant & 1 ? ~constant : constant;
        if (primitive == PRIMITIVE_xor && (changes & ~SIGN_32) == 0)
            return true;
        uint32_t alike = (changes & -changes) - 1;
        if (varying <= alike)
            return rule_out_carry(graph, in[0], alike);
        if (primitive == PRIMITIVE_and)
            varying &= bits_up_to(constant);
    }
    return fix_low_bits(graph, in[0], varying) && fix_low_bits(graph, in[1], varying);
}

/* The lane in which a's pattern is furthest below b's; of several, that with a's least offset. */
static unsigned lane_furthest_below(const struct graph *graph, node_id a, node_id b)
{
    const uint32_t *of_a = graph->patterns[pattern_of(graph, a)].offsets,
                   *of_b = graph->patterns[pattern_of(graph, b)].offsets;
    unsigned best = 0;
    for (unsigned lane = 1; lane < graph->lanes; lane++) {
        int64_t gain = ((int64_t)of_b[lane] - of_a[lane]) - ((int64_t)of_b[best] - of_a[best]);
        if (gain > 0 || (gain == 0 && of_a[lane] < of_a[best]))
            best = lane;
    }
    return best;
}

/* Whether a is less than b in all lanes. If neither wraps, two lanes decide that for the rest. */
static node_id uniform_order(struct graph *graph, bool is_signed, node_id a, node_id b,
                             bool is_uniform)
{
    bool are_parallel = pattern_of(graph, a) == pattern_of(graph, b);
    unsigned lanes[2] = {lane_furthest_below(graph, a, b), lane_furthest_below(graph, b, a)};
    node_id tests[2];
    for (unsigned i = 0; i < 2; i++) {
        node_id left = affine_lane(graph, a, lanes[i]), right = affine_lane(graph, b, lanes[i]);
        tests[i] = is_signed ? graph_apply(graph, PRIMITIVE_greater, right, left, 0)
                             : graph_apply(graph, PRIMITIVE_below, left, right, 0);
    }
    node_id anywhere = tests[0], everywhere = tests[1];
    if (!is_uniform) {
        if (graph->boldness == ASSUMES_ALL && sample_word(graph, anywhere) &&
            !sample_word(graph, everywhere))
            rule_out(graph,
                     graph_apply(graph, PRIMITIVE_or, negated(graph, anywhere), everywhere, 0));
        return 0;
    }
    bool holds = sample_word(graph, everywhere), fixes = graph->boldness >= ASSUMES_VALUES;
    /* Of two that go up together, the lesser cannot wrap unless the greater does. */
    bool a_is_safe = are_parallel && fixes && holds, b_is_safe = are_parallel && fixes && !holds;
    if (!(a_is_safe || rule_out_wrapping(graph, a, is_signed)) ||
        !(b_is_safe || rule_out_wrapping(graph, b, is_signed)))
        return 0;
    if (!fixes)
        return rule_out_difference(graph, anywhere, everywhere) ? everywhere : 0;
    return rule_out(graph, holds ? negated(graph, everywhere) : anywhere)
               ? graph_constant(graph, holds ? UINT32_MAX : 0)
               : 0;
}

static node_id uniform_equality(struct graph *graph, const node_id in[3], bool is_uniform)
{
    node_id difference = graph_apply(graph, PRIMITIVE_sub, in[0], in[1], 0);
    if (graph->nodes[difference].is_uniform)
        return graph_apply_to(graph, PRIMITIVE_equal, difference, 0);
    node_id may_be_zero = graph_apply(
        graph, PRIMITIVE_below, graph_constant(graph, UINT32_MAX - range_of(graph, difference) - 1),
        graph_apply_to(graph, PRIMITIVE_sub, base_of(graph, difference), 1), 0);
    if (range_of(graph, difference) == UINT32_MAX)
        return 0;
    if (is_uniform)
        return rule_out(graph, may_be_zero) ? graph_constant(graph, 0) : 0;
    if (graph->boldness == ASSUMES_ALL)
        rule_out(graph, negated(graph, may_be_zero));
    return 0;
}

static bool keeps_high_product_uniform(struct graph *graph, const node_id in[3])
{
    node_id varying = in[graph->nodes[in[0]].is_uniform],
            factor = in[!graph->nodes[in[0]].is_uniform];
    return graph->nodes[factor].is_uniform && rule_out_wrapping(graph, varying, false) &&
           rule_out_difference(
               graph, graph_apply(graph, PRIMITIVE_mul_high, base_of(graph, varying), factor, 0),
               graph_apply(graph, PRIMITIVE_mul_high, greatest_of(graph, varying), factor, 0));
}

/* Whether all lanes choose alike between two rows, and the choice cannot change the pattern. */
static bool keeps_choice_affine(struct graph *graph, node_id choice, node_id a, node_id b)
{
    return graph->nodes[choice].is_uniform &&
           (pattern_of(graph, a) == pattern_of(graph, b) || fix_operand(graph, choice));
}

static bool keeps_affine(struct graph *graph, enum primitive primitive, const node_id in[3],
                         bool is_uniform)
{
    switch (primitive) {
    case PRIMITIVE_add:
    case PRIMITIVE_sub:
        return true;
    case PRIMITIVE_mul:
        return fix_operand(graph, in[0]) || fix_operand(graph, in[1]);
    case PRIMITIVE_mul_high:
        return is_uniform && keeps_high_product_uniform(graph, in);
    case PRIMITIVE_shl:
    case PRIMITIVE_shr:
    case PRIMITIVE_sar:
        return keeps_shift_affine(graph, primitive, in, is_uniform);
    case PRIMITIVE_and:
    case PRIMITIVE_or:
    case PRIMITIVE_xor:
    case PRIMITIVE_and_not:
        return keeps_logic_affine(graph, primitive, in);
    case PRIMITIVE_min_signed:
    case PRIMITIVE_max_signed:
        return keeps_choice_affine(graph, graph_apply(graph, PRIMITIVE_greater, in[0], in[1], 0),
                                   in[0], in[1]);
    case PRIMITIVE_min_unsigned:
    case PRIMITIVE_max_unsigned:
        return keeps_choice_affine(graph, graph_apply(graph, PRIMITIVE_below, in[0], in[1], 0),
                                   in[0], in[1]);
    case PRIMITIVE_pick:
        return keeps_choice_affine(graph, in[0], in[1], in[2]);
    default:
        return false;
    }
}

/* An index that is widened to 64 bits is nearly always small enough to have no upper word. */
static bool loses_all_bits(struct graph *graph, enum primitive primitive, const node_id in[3])
{
    enum {
        LEAST_COUNT = 27
    };
    uint32_t count = sample_word(graph, in[1]), range = range_of(graph, in[0]);
    return graph->boldness >= ASSUMES_VALUES &&
           (primitive == PRIMITIVE_shr || primitive == PRIMITIVE_sar) &&
           is_constant_node(graph, in[1]) && count >= LEAST_COUNT && count < 32 &&
           range >> count == 0 &&
           rule_out_above(graph, base_of(graph, in[0]), (1U << count) - 1 - range);
}

/* These hold for any base. */
static bool needs_no_guard(const struct graph *graph, enum primitive primitive, const node_id in[3])
{
    bool scales = primitive == PRIMITIVE_mul || primitive == PRIMITIVE_shl;
    return primitive == PRIMITIVE_add || primitive == PRIMITIVE_sub ||
           (scales && is_constant_node(graph, in[1]));
}

node_id affine_first_lane(struct graph *graph, enum primitive primitive, const node_id in[3],
                          const uint32_t words[MAX_LANES])
{
    if (graph->boldness == ASSUMES_NOTHING && !needs_no_guard(graph, primitive, in))
        return 0;
    bool is_uniform = true;
    for (unsigned lane = 0; lane < graph->lanes; lane++)
        is_uniform &= words[lane] == words[0];

    if (primitive == PRIMITIVE_below)
        return uniform_order(graph, false, in[0], in[1], is_uniform);
    if (primitive == PRIMITIVE_greater)
        return uniform_order(graph, true, in[1], in[0], is_uniform);
    if (primitive == PRIMITIVE_equal)
        return uniform_equality(graph, in, is_uniform);
    if (is_uniform && words[0] == 0 && loses_all_bits(graph, primitive, in))
        return graph_constant(graph, 0);
    node_id needs = graph->needs;
    if (keeps_affine(graph, primitive, in, is_uniform))
        return graph_apply(graph, primitive, affine_lane(graph, in[0], 0),
                           affine_lane(graph, in[1], 0), affine_lane(graph, in[2], 0));
    graph->needs = needs;
    return 0;
}
