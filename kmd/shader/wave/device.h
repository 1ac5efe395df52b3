/* What all the waves on one GPU share. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "kmd/shader/isa/isa.h"

enum {
    GWS_RESOURCES = 64
};

/* A barrier or a semaphore in the global wave sync unit. */
struct gws_resource {
    uint32_t count;  /* of a barrier, the arrivals still needed less one */
    uint32_t queued; /* at a semaphore: waves that wait, or have yet to see their release */
    atomic_uint phase;
};

struct device {
    const struct isa *isa;
    uint32_t counter_khz;
    pthread_mutex_t gws_lock;
    struct gws_resource gws[GWS_RESOURCES];
};
