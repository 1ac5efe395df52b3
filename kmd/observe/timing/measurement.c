#include "kmd/observe/timing/measurement.h"

#include <math.h>
#include <string.h>

struct measurement measure_workload(const struct hardware *hardware,
                                    const struct workload *workload,
                                    const struct estimate *estimate)
{
    struct measurement measurement = {
        .workgroups = workload->workgroups,
        .waves_per_workgroup = workload->waves_per_workgroup,
        .occupancy = workload->occupancy,
        .l2_bytes = nearest_count(workload->counts[COUNT_L2_BYTES]),
        .memory_bytes = nearest_count(estimate->traffic.bytes_of[PLACE_LOCAL]),
        .nanoseconds = elapsed_time(hardware, estimate),
    };
    for (unsigned i = 0; i < COUNT_KINDS; i++)
        measurement.counts.of[i] = nearest_count(workload->counts[i]);
    for (enum bound bound = 0; bound < BOUNDS; bound++)
        measurement.nanoseconds_of[bound] =
            estimate->cycles_of[bound] * measurement.nanoseconds / fmax(estimate->cycles, 1);
    return measurement;
}

bool measurements_agree(const struct measurement *a, const struct measurement *b)
{
    return memcmp(&a->counts, &b->counts, sizeof(a->counts)) == 0 &&
           a->nanoseconds == b->nanoseconds && a->is_endless == b->is_endless;
}
