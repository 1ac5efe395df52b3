/* When a primitive of affine nodes is affine too, so that one lane's work does for the wave. */
#pragma once

#include "kmd/shader/jit/graph.h"

/*
 * The result in lane 0, under guards that make the other lanes differ from it as they do in words,
 * the sample's result. None if no such guards are worth having.
 */
node_id affine_first_lane(struct graph *graph, enum primitive primitive, const node_id in[3],
                          const uint32_t words[MAX_LANES]);

/* Guards that adding its offsets to an affine node's base does not wrap. */
bool rule_out_wrapping(struct graph *graph, node_id id, bool is_signed);

/* An affine node's value in one lane. */
node_id affine_lane(struct graph *graph, node_id id, unsigned lane);

/* Makes a constant of a stride, a count or a selector, which a dispatch usually fixes. */
bool fix_operand(struct graph *graph, node_id id);
