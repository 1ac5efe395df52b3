/* What one dispatch has come to. */
#pragma once

#include "kmd/observe/timing/estimate.h"

struct measurement {
    struct counts counts;
    bool is_exact; /* or else the counts are scaled up from the sample */
    uint64_t workgroups;
    unsigned waves_per_workgroup, vgprs, lds_bytes, scratch_bytes; /* the last for each lane */
    struct occupancy occupancy;
    uint64_t l2_bytes, memory_bytes;
    double nanoseconds, nanoseconds_of[BOUNDS];

    enum shader_status failure; /* of the sample */
    bool is_endless;
};

/* All but the kernel's resources, and how its sample fared. */
struct measurement measure_workload(const struct hardware *hardware,
                                    const struct workload *workload,
                                    const struct estimate *estimate);

bool measurements_agree(const struct measurement *a, const struct measurement *b);
