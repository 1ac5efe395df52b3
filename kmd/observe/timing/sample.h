/*
 * A few workgroups of a launch, watched in dry runs: the middle one, the first, the last, and more
 * if the grid is large and they are short or differ. Which they are depends on nothing but the
 * launch.
 */
#pragma once

#include "kmd/observe/timing/dry_run.h"
#include "kmd/observe/timing/workload.h"

enum {
    MAX_SAMPLED = 32
};

struct sample {
    struct dry_runner runner;
    struct meter_run meter_run;

    struct shader_launch launch;
    struct grid grid;
    struct occupancy occupancy;
    enum dependence dependence;
    enum shader_status failure; /* the first, or SHADER_DONE */

    unsigned count;
    struct sampled_workgroup {
        uint64_t index;
        bool stands_alone; /* or else for its share of the other workgroups */
        struct meter_reading reading;
    } workgroups[MAX_SAMPLED + 1];
    struct grid_footprint footprint;

    uint64_t length_limit; /* sample_take sets it, and its caller may lower it */

    /* Once the lengths are known. */
    double instructions; /* of the grid */
    uint64_t longest;
};

/* False if memory is short; it must be destroyed even then. */
bool sample_init(struct sample *sample, const struct hardware *hardware,
                 const struct shader_core_config *model, continuation *may_continue, void *context);
void sample_destroy(struct sample *sample);

/* Watches the start of some workgroups. Until their lengths are known, that is taken for all. */
void sample_take(struct sample *sample, const struct shader_launch *launch);

/* Finds the lengths by dry runs to the end. False if one was given up as endless. */
bool sample_find_lengths(struct sample *sample);

/* Takes the lengths from the launch's real run, as far as they are the same on every run. */
void sample_adopt_lengths(struct sample *sample, const struct shader_result *result);

void sample_scale_up(const struct sample *sample, struct workload *workload);
