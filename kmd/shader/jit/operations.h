/* What each kind of IR operation adds to a trace. They give up on an instruction that they cannot
 * do. */
#pragma once

#include "kmd/shader/jit/registers.h"

void trace_lanes(struct trace *trace, const struct ir_op *op);
/* For an IR_DOT that has a fused sum. */
void trace_fused_dot(struct trace *trace, const struct ir_op *op);
void trace_scalar(struct trace *trace, const struct ir_op *op);
void trace_cross_lane(struct trace *trace, const struct ir_op *op);
void trace_access(struct trace *trace, const struct ir_op *op);
void trace_scalar_access(struct trace *trace, const struct ir_op *op);
