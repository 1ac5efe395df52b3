/* The operations of ir/operations once more, where a word is a value and each primitive adds a
 * node. */
#include <float.h>

#include "kmd/shader/ir/sum_rule.h"
#include "kmd/shader/isa/number_formats.h"
#include "kmd/shader/jit/affine.h"
#include "kmd/shader/jit/operations.h"

typedef struct value word;

struct doubles {
    struct value value;
};

/*
 * The operations are written as plain expressions of words, so their graph cannot be an argument.
 */
static _Thread_local struct graph *growing;

static word apply(enum primitive primitive, word a, word b, word c)
{
    return value_apply3(growing, primitive, a, b, c);
}

#define NO_WORD ((word){0})
#define W(constant) value_constant(growing, (uint32_t)(constant))

#define FLOAT_1(name, ...)                                                                         \
    static word name(word a)                                                                       \
    {                                                                                              \
        return apply(PRIMITIVE_##name, a, NO_WORD, NO_WORD);                                       \
    }
#define INTEGER_2(name, ...)                                                                       \
    static word name(word a, word b)                                                               \
    {                                                                                              \
        return apply(PRIMITIVE_##name, a, b, NO_WORD);                                             \
    }
#define INTEGER_3(name, ...)                                                                       \
    static word name(word a, word b, word c)                                                       \
    {                                                                                              \
        return apply(PRIMITIVE_##name, a, b, c);                                                   \
    }
#define FLOAT_2 INTEGER_2
#define FLOAT_3 INTEGER_3
#define DOUBLE_1(name, ...)                                                                        \
    static struct doubles name(struct doubles a)                                                   \
    {                                                                                              \
        return (struct doubles){apply(PRIMITIVE_##name, a.value, NO_WORD, NO_WORD)};               \
    }
#define DOUBLE_2(name, ...)                                                                        \
    static struct doubles name(struct doubles a, struct doubles b)                                 \
    {                                                                                              \
        return (struct doubles){apply(PRIMITIVE_##name, a.value, b.value, NO_WORD)};               \
    }
#define DOUBLE_3(name, ...)                                                                        \
    static struct doubles name(struct doubles a, struct doubles b, struct doubles c)               \
    {                                                                                              \
        return (struct doubles){apply(PRIMITIVE_##name, a.value, b.value, c.value)};               \
    }
#define DOUBLE_TEST(name, ...)                                                                     \
    static word name(struct doubles a, struct doubles b)                                           \
    {                                                                                              \
        return apply(PRIMITIVE_##name, a.value, b.value, NO_WORD);                                 \
    }
#include "kmd/shader/ir/operations/primitives.inc"

static word steady(word a)
{
    if (fix_operand(growing, a.node))
        a.node = best_known(growing, a.node);
    return a;
}

/* Inlined in every recipe, the composites would only make the library larger. */
#undef ALWAYS_INLINE
#define ALWAYS_INLINE __attribute__((unused)) static
#include "kmd/shader/ir/operations/composites.inc"

typedef word type_NONE;
typedef word type_U32;
typedef struct pair type_PAIR;
typedef struct pair type_SIGNED_PAIR;
typedef struct doubles type_F64;

#define read_NONE(trace, op, n) NO_WORD
#define read_U32(trace, op, n) source_value(trace, op, n, 0)
#define read_SIGNED_PAIR read_PAIR

static struct pair read_PAIR(struct trace *trace, const struct ir_op *op, unsigned n)
{
    return pair_of(source_value(trace, op, n, 0), source_value(trace, op, n, 1));
}

static struct doubles read_F64(struct trace *trace, const struct ir_op *op, unsigned n)
{
    struct pair words = read_PAIR(trace, op, n);
    return (struct doubles){value_join(growing, words.low, words.high)};
}

#define write_NONE(trace, op, value) (void)(value)
#define write_U32(trace, op, value) set_result(trace, op, 0, value)

static void write_PAIR(struct trace *trace, const struct ir_op *op, struct pair value)
{
    set_result(trace, op, 0, value.low);
    set_result(trace, op, 1, value.high);
}

static void write_F64(struct trace *trace, const struct ir_op *op, struct doubles doubles)
{
    write_PAIR(
        trace, op,
        pair_of(value_part(growing, doubles.value, 0), value_part(growing, doubles.value, 1)));
}

static word read_flags(struct trace *trace, const struct ir_op *op)
{
    return op->src[FLAGS_IN].words
               ? value_spread(growing, read_mask(trace, op->src[FLAGS_IN].index))
               : NO_WORD;
}

static word read_lane_ids(struct trace *trace, const struct ir_op *op)
{
    bool needs_them = op->lanes.operation == LANE_mbcnt_lo || op->lanes.operation == LANE_mbcnt_hi;
    return needs_them ? value_of_table(growing, &trace->wave->vector[ROW_LANE_IDS * growing->lanes])
                      : NO_WORD;
}

static void set_flags(struct trace *trace, const struct ir_op *op, word flags)
{
    if (!op->flags_out.words || op->flags_out.index == SCALAR_SINK)
        return;
    struct lane_mask mask = read_mask(trace, op->mask.index);
    struct lane_mask packed = value_pack(growing, op->lanes.inverts_flags ? not(flags) : flags);
    for (unsigned half = 0; half < 2; half++)
        packed.halves[half] = and(packed.halves[half], mask.halves[half]);
    write_mask(trace, op->flags_out, packed);
}

/* Scalar instructions use these operations too, and have results even when no lane is active. */
static bool takes_shortcut(struct trace *trace, word is_unusual)
{
    if (is_constant_of(growing, is_unusual.node, 0))
        return true;
    if (growing->boldness == ASSUMES_NOTHING) {
        give_up(trace, OUTCOME_NEEDS_STEPS);
        return false;
    }
    if (!growing->nodes[is_unusual.node].is_uniform)
        is_unusual = and(is_unusual, value_spread(growing, read_mask(trace, CODE_EXEC)));
    return require_not(trace, is_unusual);
}

#define NO_FLAG NO_WORD
#define IF_EXACT(test) (op->lanes.is_exact ? (test) : W(0))
#define RECIPE(name, D, A, B, C, applies, value, test)                                             \
    static void lanes_##name(struct trace *trace, const struct ir_op *op)                          \
    {                                                                                              \
        __attribute__((unused)) word flag = read_flags(trace, op),                                 \
                                     lane = read_lane_ids(trace, op);                              \
        __attribute__((unused)) type_##A a = read_##A(trace, op, 0);                               \
        __attribute__((unused)) type_##B b = read_##B(trace, op, 1);                               \
        __attribute__((unused)) type_##C c = read_##C(trace, op, 2);                               \
        if (!(applies))                                                                            \
            return;                                                                                \
        word flags = op->flags_out.words ? test : NO_WORD;                                         \
        write_##D(trace, op, value);                                                               \
        set_flags(trace, op, flags);                                                               \
    }
#define FLAGGED(name, D, A, B, C, value, test) RECIPE(name, D, A, B, C, true, value, test)
#define SHORTCUT(name, D, A, B, C, unusual, value, test)                                           \
    RECIPE(name, D, A, B, C, takes_shortcut(trace, unusual), value, test)
#define ONLY_IN_PRIMITIVES
#include "kmd/shader/ir/operations/lanes.inc"
#include "kmd/shader/ir/operations/shortcuts.inc"
#undef FLAGGED
#undef SHORTCUT

#define SCALAR(name, names, scc_use, D, A, B, value, condition)                                    \
    static void scalar_##name(struct trace *trace, const struct ir_op *op)                         \
    {                                                                                              \
        word scc = sub(W(0), source_value(trace, op, FLAGS_IN, 0));                                \
        __attribute__((unused)) type_##A a = read_##A(trace, op, 0);                               \
        __attribute__((unused)) type_##B b = read_##B(trace, op, 1);                               \
        type_##D d = value;                                                                        \
        scc = op->flags_out.words ? condition : scc;                                               \
        write_##D(trace, op, d);                                                                   \
        if (op->flags_out.words)                                                                   \
            write_scalar(trace, op->flags_out.index, shr(scc, W(31)));                             \
    }
#include "kmd/shader/ir/operations/scalars.inc"
#undef SCALAR

void trace_lanes(struct trace *trace, const struct ir_op *op)
{
    growing = &trace->graph;
    struct lane_mask mask = read_mask(trace, op->mask.index);
    if (op->dst.index >= ROW_VGPR && mask_is(growing, mask, 0)) {
        write_mask(trace, op->flags_out, mask);
        return;
    }
    switch (op->lanes.operation) {
#define FLAGGED(name, ...)                                                                         \
    case LANE_##name:                                                                              \
        lanes_##name(trace, op);                                                                   \
        break;
#define SHORTCUT FLAGGED
#include "kmd/shader/ir/operations/lanes.inc"     /* NOLINT(readability-duplicate-include) */
#include "kmd/shader/ir/operations/shortcuts.inc" /* NOLINT(readability-duplicate-include) */
    default:
        give_up(trace, OUTCOME_NEEDS_STEPS);
    }
}

void trace_fused_dot(struct trace *trace, const struct ir_op *op)
{
    growing = &trace->graph;
    const struct sum_rule *rule = op->table.bytes;
    word sum = read_U32(trace, op, DOT_FUSED_SUM), addend = read_U32(trace, op, 2);
    word is_beyond = greater(f_abs(sum), W(overflow_threshold(rule->result) - 1));
    word was_beyond = greater(f_abs(addend), W(INFINITY_32 - 1));
    if (takes_shortcut(trace, and_not(is_beyond, was_beyond)))
        write_U32(trace, op, sum);
}

void trace_scalar(struct trace *trace, const struct ir_op *op)
{
    growing = &trace->graph;
    switch (op->scalar) {
#define SCALAR(name, ...)                                                                          \
    case SCALAR_OP_##name:                                                                         \
        scalar_##name(trace, op);                                                                  \
        break;
#include "kmd/shader/ir/operations/scalars.inc" /* NOLINT(readability-duplicate-include) */
    default:
        give_up(trace, OUTCOME_NEEDS_STEPS);
    }
}
