#include "kmd/observe/timing/dispatch_timer.h"

#include <math.h>
#include <stdlib.h>

#include "kmd/observe/timing/sample.h"
#include "kmd/observe/timing/shader_clock.h"

struct dispatch_timer {
    const struct hardware *hardware;
    struct sample sample;
    struct workload workload;
    struct estimate estimate;
    struct shader_clock clock;
    struct meter_run real_run;
    bool is_counted, is_endless;
};

struct dispatch_timer *dispatch_timer_create(const struct meter *meter,
                                             const struct shader_core_config *model,
                                             continuation *may_continue, void *context)
{
    struct dispatch_timer *timer = calloc(1, sizeof(*timer));
    if (!timer)
        return NULL;
    timer->hardware = timer->clock.hardware = &meter->hardware;
    meter_run_init(&timer->real_run, timer->hardware);
    if (sample_init(&timer->sample, timer->hardware, model, may_continue, context))
        return timer;
    dispatch_timer_destroy(timer);
    return NULL;
}

void dispatch_timer_destroy(struct dispatch_timer *timer)
{
    if (!timer)
        return;
    sample_destroy(&timer->sample);
    meter_run_destroy(&timer->real_run);
    free(timer);
}

static void update_estimate(struct dispatch_timer *timer)
{
    sample_scale_up(&timer->sample, &timer->workload);
    timer->estimate = estimate_dispatch(timer->hardware, &timer->workload);
    shader_clock_set(&timer->clock, &timer->workload, &timer->estimate);
}

static void lend_clock(struct dispatch_timer *timer, struct shader_launch *launch)
{
    launch->read_clock = read_modelled_clock;
    launch->clock_state = &timer->clock;
}

static void find_lengths(struct dispatch_timer *timer)
{
    timer->is_endless = !sample_find_lengths(&timer->sample);
    update_estimate(timer);
}

enum shader_status dispatch_timer_sample(struct dispatch_timer *timer,
                                         const struct shader_launch *launch, uint64_t start_ticks)
{
    struct shader_launch dry = *launch;
    lend_clock(timer, &dry);
    timer->clock =
        (struct shader_clock){timer->hardware, start_ticks, .resident = 1, .slowdown = 1};
    timer->is_counted = timer->is_endless = false;
    sample_take(&timer->sample, &dry);
    if (timer->sample.count)
        update_estimate(timer);
    return timer->sample.failure;
}

void dispatch_timer_attach(struct dispatch_timer *timer, struct shader_launch *launch,
                           bool sets_clock, bool counts)
{
    /* The real run's lengths will vary, and by then memory has changed. */
    if (timer->sample.dependence == WAITS_OR_RETRIES)
        find_lengths(timer);
    if (sets_clock)
        lend_clock(timer, launch);
    timer->real_run.keeps_time = sets_clock && timer->sample.meter_run.reads_clock;
    timer->real_run.l1_lines = timer->sample.meter_run.l1_lines;
    timer->is_counted = counts || timer->real_run.keeps_time;
    if (timer->is_counted)
        launch->meter_state = &timer->real_run;
}

static struct counts counts_of(struct dispatch_timer *timer)
{
    if (timer->is_counted) {
        struct counts counts = meter_run_read(&timer->real_run).whole.counts;
        meter_run_destroy(&timer->real_run);
        meter_run_init(&timer->real_run, timer->hardware);
        return counts;
    }
    struct counts counts;
    for (unsigned i = 0; i < COUNT_KINDS; i++)
        counts.of[i] = nearest_count(timer->workload.counts[i]);
    return counts;
}

struct measurement dispatch_timer_finish(struct dispatch_timer *timer,
                                         const struct shader_result *result)
{
    const struct sample *sample = &timer->sample;
    if (!sample->count)
        return (struct measurement){.failure = sample->failure};
    if (!result) {
        find_lengths(timer);
    } else if (result->status == SHADER_DONE) {
        sample_adopt_lengths(&timer->sample, result);
        update_estimate(timer);
    }
    const struct estimate *estimate = &timer->estimate;
    double nanoseconds = elapsed_time(timer->hardware, estimate);
    struct measurement measurement = {
        .counts = counts_of(timer),
        .is_exact = timer->is_counted,
        .workgroups = sample->grid.workgroup_count,
        .waves_per_workgroup = sample->grid.waves_per_workgroup,
        .vgprs = sample->grid.vgpr_count,
        .lds_bytes = sample->launch.lds_size,
        .scratch_bytes = sample->launch.private_size,
        .occupancy = sample->occupancy,
        .l2_bytes = nearest_count(timer->workload.counts[COUNT_L2_BYTES]),
        .memory_bytes = nearest_count(estimate->traffic.bytes_of[PLACE_LOCAL]),
        .nanoseconds = nanoseconds,
        .failure = sample->failure,
        .is_endless = timer->is_endless,
    };
    for (enum bound bound = 0; bound < BOUNDS; bound++)
        measurement.nanoseconds_of[bound] =
            estimate->cycles_of[bound] * nanoseconds / fmax(estimate->cycles, 1);
    return measurement;
}
