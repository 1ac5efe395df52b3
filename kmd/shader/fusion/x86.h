#pragma once

#include "kmd/shader/fusion/graph.h"

struct machine_code {
    uint8_t *next, *end;
};

/* Writes the step that graph describes to code, in AVX2. NULL if it does not fit. */
step_function *compile_x86(const struct graph *graph, struct machine_code *code);
