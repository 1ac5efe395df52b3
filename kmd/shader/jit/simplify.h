/* Algebra on a graph's nodes. It assumes nothing. */
#pragma once

#include "kmd/shader/jit/graph.h"

/* A simpler node for primitive of in, where a constant comes second if it can; or none. */
node_id simplify(struct graph *graph, enum primitive primitive, const node_id in[3]);

/* The bits that can be set in the result. */
uint32_t possible_bits_of(const struct graph *graph, enum primitive primitive, const node_id in[3]);
uint32_t possible_bits_of_sum(uint32_t a, uint32_t b);

/* Every bit from the highest of word down. */
static inline uint32_t bits_up_to(uint32_t word)
{
    return word ? UINT32_MAX >> __builtin_clz(word) : 0;
}
