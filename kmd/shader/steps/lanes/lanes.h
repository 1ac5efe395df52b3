/* The steps that work on whole rows of lanes. Their sources are compiled once for each width. */
#pragma once

#include "kmd/shader/steps/address_tools.h"
#include "kmd/shader/steps/step.h"

/* The build defines WIDTH as baseline, avx2 or avx512. On arm64 the baseline has NEON. */
#define WIDE(name) PASTE(name, WIDTH)

#ifdef __x86_64__
#define DECLARE_WIDE(type, name) extern type name##_baseline, name##_avx2, name##_avx512
#define BY_WIDTH(width, name)                                                                      \
    ((width) == WIDTH_AVX512 ? name##_avx512                                                       \
     : (width) == WIDTH_AVX2 ? name##_avx2                                                         \
                             : name##_baseline)
#else
#define DECLARE_WIDE(type, name) extern type name##_baseline
#define BY_WIDTH(width, name) ((void)(width), name##_baseline)
#endif

/* The widest that this CPU can run, up to limit. */
static inline enum lane_width host_lane_width(enum lane_width limit)
{
    enum lane_width width = WIDTH_BASELINE;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2"))
        width = WIDTH_AVX2;
    if (width == WIDTH_AVX2 && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq"))
        width = WIDTH_AVX512;
    if (limit == WIDTH_NEON)
        limit = WIDTH_BASELINE;
#elif defined(__aarch64__)
    width = WIDTH_NEON;
#endif
    return limit != WIDTH_BEST && limit < width ? limit : width;
}

typedef step_function *lane_step_finder(enum lane_operation operation);
DECLARE_WIDE(lane_step_finder, lane_step);

/* The step for a load or a store. */
typedef step_function *transfer_step_finder(const struct access *access, unsigned lanes);
DECLARE_WIDE(transfer_step_finder, transfer_step);

DECLARE_WIDE(step_function, multiply_matrices);
DECLARE_WIDE(step_function, sum_dot_product);

DECLARE_WIDE(address_range_finder, find_address_range);
DECLARE_WIDE(address_runs_finder, find_address_runs);
