/* The card as the timing model sees it. Times are in cycles of the shader clock. */
#pragma once

#include "kmd/profile/machine.h"
#include "kmd/shader/isa/isa.h"
#include "kmd/shader/shader.h"

enum {
    SIMDS_PER_UNIT = 4
};

/* A unit is what a workgroup runs on: a compute unit, or on RDNA a pair of them. */
struct hardware {
    const struct isa *isa;
    bool is_rdna;
    unsigned mhz, counter_khz;

    unsigned units, cus_per_unit, xccs, shader_engines;
    unsigned waves_per_simd, vgpr_bytes_per_simd, lds_bytes_per_unit;
    unsigned matrix_flops; /* of a SIMD in a cycle, on 16-bit factors */

    unsigned line_bytes, l1_lines; /* the latter in a compute unit */
    uint64_t l2_bytes, l3_bytes;   /* the former in an XCC */
    unsigned lds_latency, l1_latency, l2_latency, l3_latency, memory_latency;

    /* Bytes in a cycle, for the whole GPU. */
    double l2_rate, l3_rate, rate_of[PLACE_COUNT];

    unsigned launch_ns, launch_gap_ns;
    unsigned ramp_ns;     /* for which a kernel runs at the idle clock */
    double idle_slowdown; /* meanwhile */
};

struct hardware describe_hardware(const struct machine_gpu *gpu);

static inline double cycles_to_ns(const struct hardware *hardware, double cycles)
{
    return cycles * 1000 / hardware->mhz;
}

static inline double ns_to_cycles(const struct hardware *hardware, double nanoseconds)
{
    return nanoseconds * hardware->mhz / 1000;
}

/* How long work takes from the start of a kernel, if it takes so long at the sustained clock. */
static inline double with_clock_ramp(const struct hardware *hardware, double nanoseconds)
{
    double done_in_ramp = hardware->ramp_ns / hardware->idle_slowdown;
    return nanoseconds < done_in_ramp ? nanoseconds * hardware->idle_slowdown
                                      : nanoseconds - done_in_ramp + hardware->ramp_ns;
}
