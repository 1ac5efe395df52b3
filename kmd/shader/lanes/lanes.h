/* The steps that work on whole rows of lanes. Their sources are compiled once for each width. */
#pragma once

#include "kmd/shader/wave.h"

#define PASTE_(a, b) a##_##b
#define PASTE(a, b) PASTE_(a, b)

/* The build defines WIDTH as baseline, avx2 or avx512. */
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
#endif
    return limit != WIDTH_BEST && limit < width ? limit : width;
}

/* The registers that each of a kernel's types takes. */
enum {
    WORDS_NONE = 0,
    WORDS_U32 = 1,
    WORDS_I32 = 1,
    WORDS_F32 = 1,
    WORDS_PAIR = 2,
    WORDS_F64 = 2,
};

struct kernel_shape {
    uint8_t dst_words, src_words[3];
};

enum kernel {
#define FLAGGED(name, ...) KERNEL_##name,
#include "kmd/shader/lanes/kernels.inc"
#undef FLAGGED
    KERNEL_COUNT
};

extern const struct kernel_shape kernel_shapes[KERNEL_COUNT];

/* The step for kernel with these sources, a bit each, in the scalar file. NULL if there is none. */
typedef step_function *kernel_step_finder(enum kernel kernel, unsigned scalars);
DECLARE_WIDE(kernel_step_finder, kernel_step);

/* The step for a load or a store. */
typedef step_function *transfer_step_finder(const struct access *access, unsigned lanes);
DECLARE_WIDE(transfer_step_finder, transfer_step);

/* Copies half a wave's lanes in vectors as wide as those that will read them, which spares a stall.
 */
typedef void half_copier(uint32_t *to, const uint32_t *from);
DECLARE_WIDE(half_copier, copy_half);
