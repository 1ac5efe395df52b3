/* Where the lines come from that a grid's workgroups touch for the first time. */
#pragma once

#include "kmd/observe/timing/workload.h"

struct cache_traffic {
    double past_l2;               /* bytes, of local memory */
    double bytes_of[PLACE_COUNT]; /* that no cache has */
    double atomic_lines;          /* distinct ones */
    double latency;               /* the mean, in cycles */
};

struct cache_traffic find_cache_traffic(const struct hardware *hardware,
                                        const struct workload *workload);
