#include "kmd/observe/timing/dispatch_timer.h"

#include <stdlib.h>

#include "kmd/observe/timing/launch_memo.h"
#include "kmd/observe/timing/sample.h"

#define AQL_PACKET_BYTES 64

struct dispatch_timer {
    const struct hardware *hardware;
    struct launch_memo memo;

    /* Of the dispatch at hand. */
    struct shader_launch launch;
    uint64_t start_ticks;
    const struct memo_entry *recalled; /* or NULL, and then it has a sample */
    struct sample sample;
    struct workload workload;
    struct estimate estimate;
    struct shader_clock clock;
    struct meter_run real_run;
    bool is_counted;
};

struct dispatch_timer *dispatch_timer_create(const struct meter *meter,
                                             const struct shader_core_config *model,
                                             continuation *may_continue, void *context)
{
    struct dispatch_timer *timer = calloc(1, sizeof(*timer));
    if (!timer)
        return NULL;
    timer->hardware = timer->clock.hardware = &meter->hardware;
    timer->memo.memory = model->memory;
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

static void take_sample(struct dispatch_timer *timer)
{
    timer->clock =
        (struct shader_clock){timer->hardware, timer->start_ticks, .resident = 1, .slowdown = 1};
    sample_take(&timer->sample, &timer->launch);
    if (timer->sample.count)
        update_estimate(timer);
}

enum shader_status dispatch_timer_sample(struct dispatch_timer *timer,
                                         const struct shader_launch *launch, uint64_t start_ticks)
{
    timer->launch = *launch;
    lend_clock(timer, &timer->launch);
    timer->start_ticks = start_ticks;
    timer->is_counted = false;
    const struct memo_entry *entry = memo_entry_of(&timer->memo, launch);
    timer->recalled = entry && entry->state == MEMO_REUSABLE ? entry : NULL;
    if (!timer->recalled) {
        take_sample(timer);
        return timer->sample.failure;
    }
    timer->clock = entry->clock;
    timer->clock.start_ticks = start_ticks;
    return SHADER_DONE;
}

void dispatch_timer_attach(struct dispatch_timer *timer, struct shader_launch *launch,
                           bool sets_clock, bool counts)
{
    /* The real run's lengths will vary, and by then memory has changed. */
    if (!timer->recalled && timer->sample.dependence == WAITS_OR_RETRIES) {
        sample_find_lengths(&timer->sample);
        update_estimate(timer);
    }
    if (sets_clock)
        lend_clock(timer, launch);
    timer->real_run.keeps_time =
        sets_clock && !timer->recalled && timer->sample.meter_run.reads_clock;
    timer->real_run.l1_lines = timer->sample.meter_run.l1_lines;
    timer->is_counted = counts || timer->real_run.keeps_time;
    if (timer->is_counted)
        launch->meter_state = &timer->real_run;
}

/* Of a sample that has been taken. */
static struct measurement measure(struct dispatch_timer *timer, const struct shader_result *result)
{
    struct sample *sample = &timer->sample;
    if (!sample->count)
        return (struct measurement){.failure = sample->failure};
    bool is_endless = !result && !sample_find_lengths(sample);
    if (result && result->status == SHADER_DONE)
        sample_adopt_lengths(sample, result);
    update_estimate(timer);
    struct measurement measurement =
        measure_workload(timer->hardware, &timer->workload, &timer->estimate);
    measurement.vgprs = sample->grid.vgpr_count;
    measurement.lds_bytes = sample->launch.lds_size;
    measurement.scratch_bytes = sample->launch.private_size;
    measurement.failure = sample->failure;
    measurement.is_endless = is_endless;
    return measurement;
}

static bool depends_on_nothing_outside(const struct sample *sample)
{
    return sample->failure == SHADER_DONE && sample->dependence == DEPENDS_ON_NOTHING &&
           !sample->meter_run.reads_clock;
}

/* Whether the sample comes to the same on noise and on zeros, with only its arguments left true. */
static bool ignores_data(struct dispatch_timer *timer, const struct shader_result *result,
                         const struct measurement *measurement)
{
    struct sample *sample = &timer->sample;
    struct shadow_memory *shadow = &sample->runner.shadow;
    uint64_t longest = sample->longest;
    bool agrees = depends_on_nothing_outside(sample);
    shadow->true_ranges[0] =
        (struct range){timer->launch.arguments, sample->meter_run.argument_bytes};
    shadow->true_ranges[1] = (struct range){timer->launch.packet, AQL_PACKET_BYTES};
    for (shadow->filling = 0; agrees && shadow->filling < NOT_FILLED; shadow->filling++) {
        take_sample(timer);
        sample->length_limit = 2 * longest;
        struct measurement filled = measure(timer, result);
        agrees = depends_on_nothing_outside(sample) && measurements_agree(measurement, &filled);
    }
    shadow->filling = NOT_FILLED;
    return agrees;
}

/* The test costs two more samples, so it waits until the launch is repeated. */
static void remember(struct dispatch_timer *timer, const struct shader_result *result,
                     const struct shader_clock *clock, const struct measurement *measurement)
{
    memo_note_arguments(&timer->memo, &timer->launch, timer->sample.meter_run.argument_bytes);
    struct memo_entry *entry = memo_entry_of(&timer->memo, &timer->launch);
    if (!entry)
        return;
    if (entry->state != MEMO_SEEN) {
        entry->state = entry->state == MEMO_NEW ? MEMO_SEEN : MEMO_DEPENDS_ON_DATA;
        return;
    }
    *entry = (struct memo_entry){entry->key,
                                 MEMO_REUSABLE,
                                 result ? result->wave_instructions : 0,
                                 result ? result->longest.instructions : 0,
                                 *clock,
                                 *measurement};
    if (!ignores_data(timer, result, measurement))
        entry->state = MEMO_DEPENDS_ON_DATA;
}

struct measurement dispatch_timer_finish(struct dispatch_timer *timer,
                                         const struct shader_result *result)
{
    const struct memo_entry *entry = timer->recalled;
    struct measurement measurement;
    if (entry && (!result || (result->wave_instructions == entry->instructions &&
                              result->longest.instructions == entry->longest))) {
        measurement = entry->measurement;
    } else {
        if (entry)
            take_sample(timer);
        struct shader_clock clock = timer->clock;
        measurement = measure(timer, result);
        remember(timer, result, &clock, &measurement);
    }
    if (timer->is_counted) {
        measurement.counts = meter_run_read(&timer->real_run).whole.counts;
        measurement.is_exact = true;
        meter_run_destroy(&timer->real_run);
        meter_run_init(&timer->real_run, timer->hardware);
    }
    return measurement;
}
