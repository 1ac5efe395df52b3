/* The rules of wave/lockstep.h, in a trace. */
#pragma once

#include "kmd/shader/jit/registers.h"

/* For a load or a store. False after giving up on it with OUTCOME_NEEDS_TURN_END. */
bool keeps_turn(struct trace *trace, const struct ir_op *op);

/* A step that ends the wave's turn if that access would. */
struct step turn_end_step(const struct ir_op *access);

/* Adds the one guard that all the trace's loads share. */
void guard_horizon(struct trace *trace);
