/* Building a graph from values, which carry the guards that they need. */
#pragma once

#include "kmd/shader/jit/graph.h"

/* A bit for each lane, in one or two words. */
struct lane_mask {
    struct value halves[2]; /* in a wave of 32, the same twice */
};

static inline struct value value_constant(struct graph *graph, uint32_t constant)
{
    return (struct value){graph_constant(graph, constant), 0};
}

static inline bool value_is(const struct graph *graph, struct value value, uint32_t constant)
{
    return is_constant_of(graph, best_known(graph, value.node), constant);
}

/* A word or a row of the wave, as the trace finds it. */
struct value value_of_word(struct graph *graph, const struct wave *wave, const uint32_t *word);
struct value value_of_row(struct graph *graph, const struct wave *wave, unsigned row);
struct value value_of_table(struct graph *graph, const uint32_t words[]);

struct value value_apply3(struct graph *graph, enum primitive primitive, struct value a,
                          struct value b, struct value c);
struct value value_apply(struct graph *graph, enum primitive primitive, struct value a,
                         struct value b);
struct value value_apply_to(struct graph *graph, enum primitive primitive, struct value a,
                            uint32_t b);

/* value, needing the guards of other too. */
struct value value_needing(struct graph *graph, struct value value, struct value other);
/* Keeps the guards that value needs, whatever becomes of it. */
void value_require(struct graph *graph, struct value value);

/* Between flags, which are all ones or zero in each lane, and their bits. */
struct lane_mask value_pack(struct graph *graph, struct value flags);
struct value value_spread(struct graph *graph, struct lane_mask mask);

/* The lowest lane of mask, or else lane 0. */
struct value value_first_lane(struct graph *graph, struct lane_mask mask);
/* lane is uniform, and taken modulo the wave's size. */
struct value value_read_lane(struct graph *graph, struct value row, struct value lane);
/* Lane i gets row[from[i]]. from is constant, and within the wave. */
struct value value_shuffle(struct graph *graph, struct value row, struct value from);

/* Between doubles and their words. */
struct value value_join(struct graph *graph, struct value low, struct value high);
struct value value_part(struct graph *graph, struct value doubles, unsigned word);
