/* Times and counts the dispatches of one queue, one at a time, on that queue's thread. */
#pragma once

#include "kmd/observe/timing/dry_run.h"
#include "kmd/observe/timing/estimate.h"

struct dispatch_timer;

/* meter and model are those of the real core. NULL if memory is short. */
struct dispatch_timer *dispatch_timer_create(const struct meter *meter,
                                             const struct shader_core_config *model,
                                             continuation *may_continue, void *context);
void dispatch_timer_destroy(struct dispatch_timer *timer);

/* Before the launch runs. Returns how its sample has failed, or SHADER_DONE. */
enum shader_status dispatch_timer_sample(struct dispatch_timer *timer,
                                         const struct shader_launch *launch, uint64_t start_ticks);

/* If it is to run: lets its waves read the modelled clock, and has all that they do counted. */
void dispatch_timer_attach(struct dispatch_timer *timer, struct shader_launch *launch,
                           bool sets_clock, bool counts);

struct measurement {
    struct counts counts;
    bool is_exact; /* or else the counts are scaled up from the sample */
    uint64_t workgroups;
    unsigned waves_per_workgroup, vgprs, lds_bytes, scratch_bytes; /* the last for each lane */
    struct occupancy occupancy;
    uint64_t l2_bytes, memory_bytes;
    double nanoseconds, nanoseconds_of[BOUNDS];

    enum shader_status failure; /* of the sample */
    bool is_endless;
};

/* result is that of the real run, or NULL if there was none. */
struct measurement dispatch_timer_finish(struct dispatch_timer *timer,
                                         const struct shader_result *result);
