/* The environment variables that change how GPUs run work. */
#pragma once

#include "kmd/base/faults.h"
#include "kmd/observe/options.h"
#include "kmd/shader/shader.h"

enum kernel_mode {
    KERNELS_RUN,
    KERNELS_SKIP,
    KERNELS_SAMPLE
};

struct settings {
    unsigned threads;          /* KMD_THREADS */
    enum lane_width max_width; /* KMD_VECTOR_WIDTH */
    uint32_t compile_after;    /* KMD_FUSE_AFTER */
    enum kernel_mode kernels;  /* KMD_KERNELS */
    bool modelled_clock;       /* KMD_CLOCK */
    const char *counters;      /* KMD_COUNTERS, or NULL like the next */
    const char *timeline;      /* KMD_TIMELINE */
    bool exact_arithmetic;     /* KMD_ARITHMETIC */
    struct faults faults;      /* KMD_FAULTS */
    struct check_options checking;
};

/* False, after one line on stderr, if one of them is bad. */
bool settings_read(struct settings *settings);
