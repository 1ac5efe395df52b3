/* A wave's registers as a trace knows them. */
#pragma once

#include "kmd/shader/jit/trace.h"

void reset_registers(struct trace *trace, const struct affine_rows *affine);

/* Between these, what an instruction has written can be taken back. */
void begin_instruction(struct trace *trace);
void undo_instruction(struct trace *trace);

/* The first reason counts. */
void give_up(struct trace *trace, enum outcome outcome);
/*
 * Guards against failure whatever else is used, or gives up on the instruction and returns false.
 */
bool require_not(struct trace *trace, struct value failure);

struct value read_scalar(struct trace *trace, unsigned index);
void write_scalar(struct trace *trace, unsigned index, struct value value);

/* A word of any of op's sources. */
struct value source_value(struct trace *trace, const struct ir_op *op, unsigned n, unsigned word);
/* A word of its result, in the lanes of its mask. */
void set_result(struct trace *trace, const struct ir_op *op, unsigned word, struct value value);

/* EXEC is taken to be full or empty where it can be foreseen to be. */
struct lane_mask read_mask(struct trace *trace, unsigned index);
void write_mask(struct trace *trace, struct operand operand, struct lane_mask mask);

static inline bool mask_is(const struct graph *graph, struct lane_mask mask, uint32_t word)
{
    return value_is(graph, mask.halves[0], word) && value_is(graph, mask.halves[1], word);
}
