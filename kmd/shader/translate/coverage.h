/* Which instructions the executor can run, for tests and for the manual's table. */
#pragma once

#include "kmd/shader/isa/decode.h"

/* What stops instruction from running in a wave of this many lanes, or NULL. */
const char *instruction_problem(const struct isa *isa, const struct instruction *instruction,
                                unsigned lanes);

/* Whether opcode runs with at least some operands. */
bool opcode_is_implemented(const struct isa *isa, const struct opcode *opcode);
