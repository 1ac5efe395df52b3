/*
 * A GPU's timestamp counter. It follows the host's clock, or under KMD_CLOCK=model it is the sum of
 * the modelled times of all that the GPU has done.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct gpu_clock {
    uint32_t khz;
    bool is_modelled;
    uint64_t boot_time; /* the host's, when the clock was made */
    atomic_uint_fast64_t last_reading, modelled_ticks;
    pthread_mutex_t lock; /* a leaf; for queues, and to change modelled_ticks */
    struct queue *queues;
};

void gpu_clock_init(struct gpu_clock *clock, uint32_t khz, bool is_modelled);

uint64_t gpu_clock_read(struct gpu_clock *clock);

/* The GPU's ticks and the host's CLOCK_BOOTTIME, from which a runtime converts timestamps. */
struct clock_pair {
    uint64_t ticks, nanoseconds;
};

struct clock_pair gpu_clock_correlate(struct gpu_clock *clock);

/* Adds work to a modelled clock, and returns the ticks that it takes. */
uint64_t gpu_clock_spend(struct gpu_clock *clock, double nanoseconds);

/* Since the modelled clock began, or on the host's CLOCK_MONOTONIC_RAW. */
uint64_t gpu_clock_nanoseconds(const struct gpu_clock *clock, uint64_t ticks);
