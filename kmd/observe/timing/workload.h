/* What a whole dispatch asks of the GPU, scaled up from a sample of its workgroups. */
#pragma once

#include "kmd/observe/timing/footprint.h"
#include "kmd/observe/timing/occupancy.h"
#include "kmd/observe/timing/wave_clock.h"

struct workload {
    uint64_t workgroups;
    unsigned waves_per_workgroup;
    struct occupancy occupancy;

    double counts[COUNT_KINDS];
    double cycles_alone[SOURCES]; /* of the mean workgroup */
    double longest;               /* workgroup, as a multiple of the mean */

    unsigned array_count;
    struct array_use arrays[MAX_EXTENTS];
};

static inline double workload_instructions(const struct workload *workload)
{
    double sum = 0;
    for (unsigned i = 0; i < INSTRUCTION_KINDS; i++)
        sum += workload->counts[i];
    return sum;
}
