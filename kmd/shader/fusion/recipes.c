/* The simple operations once more, where a word is a node and each primitive adds one. */
#include "kmd/shader/fusion/recipes.h"

#include "kmd/shader/formats.h"
#include "kmd/shader/lanes/lanes.h"
#include "kmd/shader/ops/scalar_alu.h"

typedef struct {
    node_id id;
} word;

/* The lanes of a chunk, as two vectors of doubles. */
struct doubles {
    node_id first, second;
};

/* The expressions leave no room to pass it along. */
static _Thread_local struct graph *growing;

static word apply(enum node_kind kind, node_id a, node_id b, node_id c)
{
    return (word){graph_apply(growing, kind, a, b, c)};
}

static struct doubles apply_twice(enum node_kind kind, struct doubles a, struct doubles b,
                                  struct doubles c)
{
    return (struct doubles){apply(kind, a.first, b.first, c.first).id,
                            apply(kind, a.second, b.second, c.second).id};
}

#define W(constant) ((word){graph_constant(growing, (uint32_t)(constant))})

#define INTEGER_2(name, ...)                                                                       \
    static word name(word a, word b)                                                               \
    {                                                                                              \
        return apply(NODE_##name, a.id, b.id, 0);                                                  \
    }
#define INTEGER_3(name, ...)                                                                       \
    static word name(word a, word b, word c)                                                       \
    {                                                                                              \
        return apply(NODE_##name, a.id, b.id, c.id);                                               \
    }
#define FLOAT_1(name, ...)                                                                         \
    static word name(word a)                                                                       \
    {                                                                                              \
        return apply(NODE_##name, a.id, 0, 0);                                                     \
    }
#define FLOAT_2 INTEGER_2
#define FLOAT_3 INTEGER_3
#define DOUBLE_2(name, ...)                                                                        \
    static struct doubles name(struct doubles a, struct doubles b)                                 \
    {                                                                                              \
        return apply_twice(NODE_##name, a, b, (struct doubles){0});                                \
    }
#define DOUBLE_3(name, ...)                                                                        \
    static struct doubles name(struct doubles a, struct doubles b, struct doubles c)               \
    {                                                                                              \
        return apply_twice(NODE_##name, a, b, c);                                                  \
    }
#include "kmd/shader/lanes/primitives.inc"

#include "kmd/shader/lanes/composites.inc"

typedef word type_NONE;
typedef word type_U32;
typedef struct pair type_PAIR;
typedef struct pair type_SIGNED_PAIR;
typedef struct doubles type_F64;

static word source_word(const struct step *step, unsigned n, unsigned index)
{
    if (step->src[n] >= SCALAR_COUNT)
        return (word){
            graph_row(growing, step->src[n] + index * growing->lanes * (uint32_t)sizeof(uint32_t))};
    return xor((word){graph_word(growing, step->src[n] + index)},
               W(step->constant[n] >> 32 * index));
}

static word read_NONE(const struct step *step, unsigned n)
{
    (void)step, (void)n;
    return (word){0};
}

static word read_U32(const struct step *step, unsigned n)
{
    return source_word(step, n, 0);
}

static struct pair read_PAIR(const struct step *step, unsigned n)
{
    return pair_of(source_word(step, n, 0), source_word(step, n, 1));
}

#define read_SIGNED_PAIR read_PAIR

static struct doubles read_F64(const struct step *step, unsigned n)
{
    struct pair words = read_PAIR(step, n);
    return (struct doubles){apply(NODE_JOIN_FIRST, words.low.id, words.high.id, 0).id,
                            apply(NODE_JOIN_SECOND, words.low.id, words.high.id, 0).id};
}

static void write_word(const struct step *step, unsigned index, word value)
{
    if (step->dst < SCALAR_COUNT)
        graph_set_word(growing, step->dst + index, value.id);
    else
        graph_set_row(growing, step->dst + index * growing->lanes * (uint32_t)sizeof(uint32_t),
                      value.id, step->mask);
}

#define write_NONE(step, value) (void)(value)
#define write_U32(step, value) write_word(step, 0, value)

static void write_PAIR(const struct step *step, struct pair value)
{
    write_word(step, 0, value.low);
    write_word(step, 1, value.high);
}

static void write_F64(const struct step *step, struct doubles value)
{
    write_PAIR(step, pair_of(apply(NODE_LOW_WORDS, value.first, value.second, 0),
                             apply(NODE_HIGH_WORDS, value.first, value.second, 0)));
}

static void write_flags(const struct step *step, word flags)
{
    if (flags.id && step->flag_out != SCALAR_SINK)
        graph_set_flags(growing, step->flag_out, xor(flags, W(-step->option)).id, step->mask);
}

#define NO_FLAG ((word){0})
#define FLAGGED(name, variants, D, A, B, C, value, test)                                           \
    static void kernel_##name(const struct step *step)                                             \
    {                                                                                              \
        __attribute__((unused)) word flag = {graph_flags(growing, step->flag_in)};                 \
        __attribute__((unused)) type_##A a = read_##A(step, 0);                                    \
        __attribute__((unused)) type_##B b = read_##B(step, 1);                                    \
        __attribute__((unused)) type_##C c = read_##C(step, 2);                                    \
        word flags = test;                                                                         \
        write_##D(step, value);                                                                    \
        write_flags(step, flags);                                                                  \
    }
#define ONLY_SIMPLE_KERNELS
#include "kmd/shader/lanes/kernels.inc"
#undef FLAGGED

#define SIMPLE_SCC(name, names, D, A, B, value, condition)                                         \
    static void scalar_##name(const struct step *step)                                             \
    {                                                                                              \
        __attribute__((unused)) word scc = sub(W(0), (word){graph_word(growing, SCALAR_SCC)});     \
        __attribute__((unused)) type_##A a = read_##A(step, 0);                                    \
        __attribute__((unused)) type_##B b = read_##B(step, 1);                                    \
        type_##D d = value;                                                                        \
        word test = condition;                                                                     \
        write_##D(step, d);                                                                        \
        if (test.id)                                                                               \
            graph_set_word(growing, SCALAR_SCC, shr(test, W(31)).id);                              \
    }
#define SIMPLE(...) SIMPLE_SCC(__VA_ARGS__, NO_FLAG)
#include "kmd/shader/ops/simple_scalars.inc"
#undef SIMPLE_SCC

bool add_recipe(struct graph *graph, const struct step *step)
{
    growing = graph;
    if (step->mask != CODE_EXEC && step->mask != SCALAR_ONES)
        return false;
    switch (step->role) {
#define FLAGGED(name, ...)                                                                         \
    case ROLE_KERNEL + KERNEL_##name:                                                              \
        kernel_##name(step);                                                                       \
        return true;
#include "kmd/shader/lanes/kernels.inc" /* NOLINT(readability-duplicate-include) */
#define SIMPLE_SCC(name, ...)                                                                      \
    case ROLE_SCALAR + SIMPLE_##name:                                                              \
        scalar_##name(step);                                                                       \
        return true;
#include "kmd/shader/ops/simple_scalars.inc" /* NOLINT(readability-duplicate-include) */
    default:
        return false;
    }
}
