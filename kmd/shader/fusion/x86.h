#pragma once

#include "kmd/shader/fusion/graph.h"

struct machine_code {
    uint8_t *next, *end;
    bool is_avx512; /* or else AVX2 */
};

/* Writes the step that graph describes to code. NULL if it does not fit. */
step_function *compile_x86(const struct graph *graph, struct machine_code *code);
