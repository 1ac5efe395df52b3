/* From a workload to a time. docs/reference/timing-model.md explains it. */
#pragma once

#include "kmd/observe/timing/cache_traffic.h"

enum bound {
    BOUND_LAUNCH,
    /* Of a unit. */
    BOUND_LATENCY,
    BOUND_VECTOR_ALU,
    BOUND_MATRIX,
    BOUND_SCALAR_ALU,
    BOUND_LDS,
    BOUND_L1,
    /* Of the whole GPU. */
    BOUND_L2,
    BOUND_L3,
    BOUND_MEMORY,
    BOUND_LINK,
    BOUND_ATOMICS,
    BOUND_DISPATCHER,
    BOUNDS
};

struct estimate {
    double cycles;            /* with the launch's */
    double cycles_of[BOUNDS]; /* what each would take if it were the only one */
    struct cache_traffic traffic;

    /* For the shader's counters. */
    double far_share;    /* where a wave's time lies between FROM_L2 and FROM_MEMORY */
    double slowdown;     /* of a workgroup among the others */
    double round_cycles; /* of one set of resident workgroups */
};

struct estimate estimate_dispatch(const struct hardware *hardware, const struct workload *workload);

/* In nanoseconds. */
double elapsed_time(const struct hardware *hardware, const struct estimate *estimate);

const char *bound_name(enum bound bound);
enum bound tightest_bound(const double cycles_of[BOUNDS]);

/* A copy or fill by a DMA engine, in nanoseconds. */
double estimate_copy(const struct hardware *hardware, enum memory_place from, enum memory_place to,
                     uint64_t bytes);
