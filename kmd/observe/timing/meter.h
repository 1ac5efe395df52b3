/* The observer that counts what waves do, and times each as if its workgroup were alone. */
#pragma once

#include <pthread.h>

#include "kmd/observe/timing/footprint.h"
#include "kmd/observe/timing/wave_clock.h"
#include "kmd/shader/steps/address_tools.h"
#include "kmd/shader/steps/observer.h"

enum {
    SCALAR_LINE_BYTES = 64,
    MAX_ARGUMENT_BYTES = 4096,
};

struct meter {
    struct shader_observer base;
    struct hardware hardware;
};

void meter_init(struct meter *meter, const struct hardware *hardware);

/* A launch's meter_state. It may serve one launch after another. */
struct meter_run {
    /* Its owner sets these. */
    bool keeps_time;
    unsigned l1_lines; /* a workgroup's share */
    /* For a dry run, on one thread; otherwise zero. A wave is cut short soon after so many
     * instructions. */
    uint64_t watched_instructions;
    struct grid_footprint *footprint;

    atomic_bool reads_clock;
    uint32_t argument_bytes; /* up to the last that a dry run has read */

    const struct hardware *hardware;
    struct address_tools tools;
    pthread_mutex_t lock; /* for the next two */
    struct workgroup_meter **slots;
    uint32_t slot_count;
};

void meter_run_init(struct meter_run *run, const struct hardware *hardware);
void meter_run_destroy(struct meter_run *run);

struct stretch {
    struct counts counts;
    struct moment length; /* in a dry run */
};

struct meter_reading {
    struct stretch whole;
    /* The last rounds of the loop in which waves were cut short. They stand for the rest. */
    struct stretch window;
};

/* What it has counted since the last reading. No wave may be running. */
struct meter_reading meter_run_read(struct meter_run *run);

/* How long a wave has run, in a launch that keeps time. */
struct moment metered_time(const struct wave *wave);
