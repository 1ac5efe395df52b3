#include "kmd/gpu/packets/dispatch_timing.h"

#include <stdio.h>
#include <string.h>

#include "kmd/base/hash.h"
#include "kmd/base/log.h"
#include "kmd/gpu/packets/kernel_name.h"
#include "kmd/observe/counters/file.h"
#include "kmd/observe/timing/dispatch_timer.h"

static bool may_continue(void *queue)
{
    return queue_may_continue(queue);
}

/* Whether the real run would fail too, whatever memory holds. It then has to, to report that. */
static bool is_certain_failure(enum shader_status status)
{
    return status == SHADER_ILLEGAL_INSTRUCTION || status >= SHADER_BAD_LAUNCH;
}

/* A kernel with no symbol goes by its address, which the next run would not repeat. */
static const char *lasting_name(struct timed_dispatch *dispatch, const char *name)
{
    if (strncmp(name, UNNAMED_KERNEL_PREFIX, strlen(UNNAMED_KERNEL_PREFIX)) != 0)
        return name;
    snprintf(dispatch->made_up_name, sizeof(dispatch->made_up_name), "unnamed_%08x",
             (uint32_t)scramble(hash_kernel(dispatch->queue->vm, dispatch->launch->entry)));
    return dispatch->made_up_name;
}

bool begin_timing(struct timed_dispatch *dispatch, const char *name, enum kernel_owner owner,
                  bool has_work)
{
    struct queue *queue = dispatch->queue;
    const struct settings *settings = queue->scheduler->settings;
    const struct meter *meter = &queue->vm->gpu->meter;
    dispatch->name = lasting_name(dispatch, name);
    dispatch->is_runtimes = owner == KERNEL_OF_RUNTIME;
    queue_clock_spend(queue, with_clock_ramp(&meter->hardware, meter->hardware.launch_gap_ns));
    queue->packet_start = queue_timestamp(queue);

    bool samples = settings->kernels == KERNELS_SAMPLE && !dispatch->is_runtimes;
    bool counts = settings->counters && !dispatch->is_runtimes;
    dispatch->is_modelled = has_work && (settings->modelled_clock || samples || counts);
    if (!dispatch->is_modelled)
        return true;
    if (!queue->timer && !(queue->timer = dispatch_timer_create(
                               meter, shader_core_config(queue->vm->core), may_continue, queue)))
        return queue_fail(queue, QUEUE_WAVE_ABORT, "out of host memory in %s", dispatch->name);
    enum shader_status status =
        dispatch_timer_sample(queue->timer, dispatch->launch, queue->packet_start);
    dispatch->is_sampled_only = samples && !is_certain_failure(status);
    if (dispatch->is_sampled_only)
        log_error_once("KMD_KERNELS=sample: the program's kernels are only timed, so their results "
                       "are not computed");
    else
        dispatch_timer_attach(queue->timer, dispatch->launch, settings->modelled_clock, counts);
    return !queue->is_being_destroyed;
}

/* With no results from earlier kernels, a sampled one may lose its way. */
static void warn_of_bad_sample(const char *name, const struct measurement *measurement)
{
    if (measurement->is_endless)
        log_error_once("KMD_KERNELS=sample: a workgroup of %s does not end, so its time is a guess",
                       name);
    else if (measurement->failure != SHADER_DONE)
        log_error_once("KMD_KERNELS=sample: %s faults or traps, perhaps for want of an earlier "
                       "kernel's results, so its time is too short",
                       name);
}

bool end_timing(struct timed_dispatch *dispatch, const struct shader_result *result)
{
    struct queue *queue = dispatch->queue;
    const struct gpu *gpu = queue->vm->gpu;
    struct measurement measurement = {.nanoseconds = gpu->meter.hardware.launch_ns};
    struct timeline_event event = {.name = dispatch->name, .launch = dispatch->launch};
    if (dispatch->is_modelled) {
        measurement =
            dispatch_timer_finish(queue->timer, dispatch->is_sampled_only ? NULL : result);
        if (queue->is_being_destroyed)
            return false;
        if (dispatch->is_sampled_only)
            warn_of_bad_sample(dispatch->name, &measurement);
        if (queue->scheduler->settings->counters && !dispatch->is_runtimes)
            counters_add(dispatch->name, gpu->info->gfx_target_version, &gpu->meter.hardware,
                         &measurement);
        event.bound = bound_name(tightest_bound(measurement.nanoseconds_of));
        queue_trace(queue, "the model gives %s %lu ns, bound by %s", dispatch->name,
                    nearest_count(measurement.nanoseconds), event.bound);
    }
    queue_clock_spend(queue, measurement.nanoseconds);
    queue_record(queue, queue->packet_start, event);
    return true;
}
