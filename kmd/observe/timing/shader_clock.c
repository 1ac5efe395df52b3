#include "kmd/observe/timing/shader_clock.h"

#include <math.h>

#include "kmd/observe/timing/meter.h"

void shader_clock_set(struct shader_clock *clock, const struct workload *workload,
                      const struct estimate *estimate)
{
    double mean_length = workload_instructions(workload) / (double)workload->workgroups;
    clock->resident = (uint64_t)clock->hardware->units * workload->occupancy.workgroups;
    clock->round_cycles = estimate->round_cycles;
    clock->far_share = estimate->far_share;
    clock->slowdown = estimate->slowdown;
    clock->cycles_per_instruction = fmax(estimate->round_cycles, 1) / fmax(mean_length, 1);
}

/* A wave that keeps no time goes by its workgroup's instructions, which compiled code counts too.
 */
static double cycles_in_workgroup(const struct shader_clock *clock, const struct wave *wave,
                                  unsigned instructions)
{
    const struct meter_run *run = wave->launch->meter_state;
    if (!run || !run->keeps_time)
        return clock->cycles_per_instruction *
               (double)(wave->workgroup->instructions - (uint64_t)wave->fuel + instructions);
    struct moment now = metered_time(wave);
    double near = (double)now.cycle[FROM_L2], far = (double)now.cycle[FROM_MEMORY];
    return clock->slowdown * (near + clock->far_share * (far - near));
}

uint64_t read_modelled_clock(const struct wave *wave, unsigned instructions, bool is_real_time)
{
    const struct shader_clock *clock = wave->launch->clock_state;
    const struct hardware *hardware = clock->hardware;
    uint64_t round = wave->workgroup->index / clock->resident;
    double cycles =
        (double)round * clock->round_cycles + cycles_in_workgroup(clock, wave, instructions);
    uint64_t khz = (uint64_t)hardware->mhz * 1000;
    if (is_real_time)
        return clock->start_ticks +
               nearest_count(with_clock_ramp(hardware, cycles_to_ns(hardware, cycles)) *
                             hardware->counter_khz / MILLISECOND);
    return (uint64_t)((unsigned __int128)clock->start_ticks * khz / hardware->counter_khz) +
           nearest_count(cycles);
}
