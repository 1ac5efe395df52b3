/* The environment variables that change how GPUs run work. */
#pragma once

#include "kmd/base/faults.h"

struct settings {
    unsigned threads;     /* KMD_THREADS */
    bool skip_kernels;    /* KMD_KERNELS */
    struct faults faults; /* KMD_FAULTS */
};

/* False, after one line on stderr, if one of them is bad. */
bool settings_read(struct settings *settings);
