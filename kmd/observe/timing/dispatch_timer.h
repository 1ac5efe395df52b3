/* Times and counts the dispatches of one queue, one at a time, on that queue's thread. */
#pragma once

#include "kmd/observe/timing/dry_run.h"
#include "kmd/observe/timing/measurement.h"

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

/* result is that of the real run, or NULL if there was none. */
struct measurement dispatch_timer_finish(struct dispatch_timer *timer,
                                         const struct shader_result *result);
