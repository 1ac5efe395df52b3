/* How a trace ends: where it leads, and what it must write back for that. */
#pragma once

#include "kmd/shader/jit/registers.h"

/* A trace goes on at position, after the steps before that, if it has any. With no block, the wave
 * ends. */
struct destination {
    struct position position;
    const struct step *steps;
    size_t step_count;
    const struct live_set *live; /* as the trace ends */
    unsigned instructions;
    bool checks_fuel;
    bool closes_loop;
};

/* Fills in the trace's exits and commits. False if memory is short. */
bool finish_trace(struct trace *trace, const struct destination destinations[], unsigned count);
