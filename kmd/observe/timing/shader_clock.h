/* What s_memtime and s_memrealtime give under the modelled clock. */
#pragma once

#include "kmd/observe/timing/estimate.h"

/* A launch's clock_state. */
struct shader_clock {
    const struct hardware *hardware;
    uint64_t start_ticks;
    uint64_t resident; /* workgroups on the GPU */
    double round_cycles, far_share, slowdown;
    double cycles_per_instruction; /* of a workgroup */
};

void shader_clock_set(struct shader_clock *clock, const struct workload *workload,
                      const struct estimate *estimate);

/* A launch's read_clock. */
uint64_t read_modelled_clock(const struct wave *wave, unsigned instructions, bool is_real_time);
