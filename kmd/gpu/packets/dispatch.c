#include "kmd/gpu/packets/dispatch.h"

#include "kmd/base/log.h"
#include "kmd/base/random.h"
#include "kmd/base/util.h"
#include "kmd/base/wait.h"
#include "kmd/gpu/packets/dispatch_timing.h"
#include "kmd/gpu/packets/kernel_name.h"
#include "kmd/gpu/queue/preemption.h"
#include "kmd/observe/checker.h"
#include "kmd/observe/coverage/coverage.h"
#include "kmd/observe/report/code_objects.h"
#include "kmd/observe/stops.h"

#include <stdio.h>
#include <string.h>

#define MAX_WORKGROUP_SIZE 1024
#define TRAP_ABORT 2
#define HIP_RUNTIME_KERNEL_PREFIX "__amd_rocclr_"

void dispatch_set_scratch(const struct gpu *gpu, uint64_t base, uint32_t tmpring_size,
                          struct shader_launch *launch)
{
    const struct machine_gpu *info = gpu->info;
    unsigned major = gfx_major(gpu);
    /* The register counts waves for each XCC, and from GFX11 for each shader engine. */
    uint32_t units = major >= 11 ? info->array_count / info->simd_arrays_per_engine : info->num_xcc;
    launch->scratch_base = base;
    launch->scratch_waves = bits(tmpring_size, 11, 0) * units;
    /* GFX11 made the unit of a wave's size finer, and both it and GFX12 widened the field. */
    unsigned top_bit = major >= 12 ? 29 : major == 11 ? 26 : 24;
    uint64_t granule = major >= 11 ? 256 : KIB;
    launch->scratch_wave_size = bits(tmpring_size, top_bit, 12) * granule;
}

bool dispatch_check(struct queue *queue, const struct shader_launch *launch)
{
    const uint32_t *size = launch->workgroup_size;
    uint64_t work_items = (uint64_t)size[0] * size[1] * size[2];
    uint64_t lds_limit = queue->vm->gpu->info->lds_size_in_kb * KIB;
    if (work_items == 0 || work_items > MAX_WORKGROUP_SIZE)
        return queue_fail(queue, QUEUE_BAD_WORKGROUP_SIZE,
                          "a workgroup of %ux%ux%u must have 1 to %d work-items", size[0], size[1],
                          size[2], MAX_WORKGROUP_SIZE);
    if (launch->lds_size > lds_limit)
        return queue_fail(queue, QUEUE_BAD_GROUP_SEGMENT,
                          "a workgroup asks for %u bytes of LDS, and the limit is %lu",
                          launch->lds_size, lds_limit);
    return true;
}

/* ROCr's own kernels are in no code object, and so have no name. */
static bool belongs_to_runtime(struct queue *queue, uint64_t kernel_object)
{
    char name[sizeof HIP_RUNTIME_KERNEL_PREFIX];
    return kernel_object && (!kernel_name(queue->vm, kernel_object, name, sizeof name) ||
                             strcmp(name, HIP_RUNTIME_KERNEL_PREFIX) == 0);
}

struct label {
    char text[1024];
};

static struct label label_of(struct queue *queue, const struct shader_launch *launch,
                             uint64_t kernel_object)
{
    struct label label;
    if (!kernel_object || !kernel_name(queue->vm, kernel_object, label.text, sizeof label.text))
        snprintf(label.text, sizeof label.text, UNNAMED_KERNEL_PREFIX "%#lx", launch->entry);
    return label;
}

static bool report_failure(struct queue *queue, const struct shader_launch *launch,
                           const struct shader_result *result, const char *kernel)
{
    uint64_t watchdog = queue->scheduler->settings->checking.watchdog;
    char location[sizeof(struct label) + sizeof result->detail + 64];
    int64_t offset = (int64_t)(result->pc - launch->entry);
    snprintf(location, sizeof location, "%s%c%#lx (address %#lx): %s", kernel,
             offset < 0 ? '-' : '+', offset < 0 ? -(uint64_t)offset : (uint64_t)offset, result->pc,
             result->detail);

    switch (result->status) {
    case SHADER_MEMORY_FAULT:
        return queue_memory_fault(queue, result->fault_address, result->fault_access, location);
    case SHADER_APERTURE_VIOLATION:
        return queue_fail(queue, QUEUE_APERTURE_VIOLATION, "address %#lx is in no aperture in %s",
                          result->fault_address, location);
    case SHADER_ILLEGAL_INSTRUCTION:
        return queue_fail(queue, QUEUE_ILLEGAL_INSTRUCTION, "cannot execute %s", location);
    case SHADER_TRAP:
        return queue_fail(queue, result->trap_id == TRAP_ABORT ? QUEUE_WAVE_ABORT : QUEUE_WAVE_TRAP,
                          "trap %u in %s", result->trap_id, location);
    case SHADER_BAD_LAUNCH:
        return queue_fail(queue, QUEUE_BAD_REGISTERS, "cannot launch %s: %s", kernel,
                          result->detail);
    case SHADER_OUT_OF_HOST_MEMORY:
        return queue_fail(queue, QUEUE_WAVE_ABORT, "out of host memory in %s", kernel);
    case SHADER_STOPPED:
        return queue_fail(queue, QUEUE_WAVE_ABORT, "%s has run past the watchdog's %lu.%03lu s",
                          kernel, watchdog / SECOND, watchdog % SECOND / MILLISECOND);
    default:
        return false;
    }
}

static bool inject_fault(struct queue *queue, enum fault_kind fault, const char *kernel)
{
    if (fault == FAULT_MEMORY)
        return queue_memory_fault(queue, 0, MEMORY_READ, kernel);
    if (fault == FAULT_RESET) {
        queue->vm->halted = true;
        queue_reset_card(queue);
    }
    /* A stopped queue that nobody is told about is a hang. */
    return false;
}

static void raise_event(void *queue, uint32_t payload)
{
    ((struct queue *)queue)->interrupts->event(queue, bits(payload, 23, 0));
}

static void warn_of_skipping(void)
{
    log_error_once("KMD_KERNELS=skip: the program's kernels do not run, so their results are not "
                   "computed");
}

/* One dispatch on its way through the shader core. */
struct run {
    struct queue *queue;
    struct shader_launch *launch;
    uint64_t kernel_object;
    struct label label; /* empty until it is needed, as finding it takes a search */
    struct kernel_identity kernel;
    struct shader_dispatch *dispatch;
    struct shader_result result;
};

static const char *name_of(struct run *run)
{
    if (!run->label.text[0])
        run->label = label_of(run->queue, run->launch, run->kernel_object);
    return run->label.text;
}

/* A program that drives the GPU itself lists no code objects, and its kernels may have no name. */
static enum kernel_owner owner_of(const struct run *run)
{
    if (!run->kernel_object || !code_objects_are_listed())
        return KERNEL_WITHOUT_RUNTIME;
    return belongs_to_runtime(run->queue, run->kernel_object) ? KERNEL_OF_RUNTIME
                                                              : KERNEL_OF_PROGRAM;
}

/* False if memory is short. */
static bool begin_checks(struct run *run)
{
    struct queue *queue = run->queue;
    const struct check_options *options = &queue->scheduler->settings->checking;
    if (!options->checks && !options->shuffles && !options->watchdog)
        return true;
    enum kernel_owner owner = owner_of(run);
    /* A runtime's kernels vary from run to run, and some wait for the host. */
    if (owner != KERNEL_OF_RUNTIME) {
        uint64_t state = options->seed ^ queue->shuffled_dispatches++ << 32;
        run->launch->shuffle_seed = next_random(&state);
        run->launch->deadline = options->watchdog ? monotonic_now() + options->watchdog : 0;
    }
    name_of(run);
    return checker_begin_dispatch(run->launch, &run->kernel, owner,
                                  queue->vm->gpu->info->gfx_target_version);
}

/* The result is SHADER_STOPPED only if the dispatch is overdue, or the queue is destroyed first. */
static void run_to_end(struct run *run)
{
    if (!begin_checks(run) ||
        !(run->dispatch = shader_dispatch_create(run->queue->vm->core, run->launch))) {
        run->result.status = SHADER_OUT_OF_HOST_MEMORY;
        return;
    }
    do {
        shader_dispatch_run(run->dispatch, &run->result);
    } while (run->result.status == SHADER_STOPPED && !shader_launch_is_overdue(run->launch) &&
             queue_may_continue(run->queue));
}

__attribute__((noinline)) static void stop_queue(struct run *run)
{
    enum shader_status status = run->result.status;
    if (status == SHADER_STOPPED &&
        (!shader_launch_is_overdue(run->launch) || run->queue->is_being_destroyed))
        return;
    struct stop_report report;
    if (status == SHADER_STOPPED)
        describe_timeout(&report, &run->kernel, run->dispatch);
    else if (status < SHADER_BAD_LAUNCH)
        describe_failure(&report, &run->kernel, run->dispatch, &run->result);
    run->queue->stop_report = status < SHADER_BAD_LAUNCH ? &report : NULL;
    report_failure(run->queue, run->launch, &run->result, name_of(run));
    run->queue->stop_report = NULL;
}

static void trace_end(struct run *run, const char *instead_of_running)
{
    const uint64_t *grid = run->launch->grid_size;
    const uint32_t *workgroup = run->launch->workgroup_size;
    queue_trace(run->queue,
                "dispatch %s grid=%lux%lux%lu workgroup=%ux%ux%u instructions=%lu -> %s",
                name_of(run), grid[0], grid[1], grid[2], workgroup[0], workgroup[1], workgroup[2],
                run->result.wave_instructions,
                instead_of_running                  ? instead_of_running
                : run->result.status == SHADER_DONE ? "done"
                                                    : "failed");
}

bool dispatch_run(struct queue *queue, struct shader_launch *launch, uint64_t kernel_object)
{
    struct settings *settings = queue->scheduler->settings;
    /* Both settings spare the runtime's kernels, and telling those apart takes a search. */
    bool settings_apply = (settings->kernels == KERNELS_SKIP || settings->faults.count) &&
                          !belongs_to_runtime(queue, kernel_object);
    enum fault_kind fault = settings_apply ? faults_count_dispatch(&settings->faults) : FAULT_NONE;
    if (fault)
        return inject_fault(queue, fault, label_of(queue, launch, kernel_object).text);

    launch->shared_aperture = LDS_APERTURE;
    launch->private_aperture = SCRATCH_APERTURE;
    launch->stop = &queue->must_leave;
    launch->interrupt = raise_event;
    launch->context = queue;

    struct run run = {queue, launch, kernel_object, .result.status = SHADER_DONE};
    run.kernel = (struct kernel_identity){queue->vm->core, run.label.text, launch->entry};
    if (trace_enabled()) {
        trace_new_code_objects();
        queue_trace(queue, "start %s", name_of(&run));
    }
    const uint64_t *grid = launch->grid_size;
    bool skips = settings_apply && settings->kernels == KERNELS_SKIP;
    bool has_work = !skips && grid[0] && grid[1] && grid[2], is_timed = times_dispatches(settings);
    struct timed_dispatch timed = {.queue = queue, .launch = launch};
    bool is_named = tells_kernels_apart(settings) || trace_enabled();
    if (is_timed && !begin_timing(&timed, is_named ? name_of(&run) : "a kernel",
                                  is_named ? owner_of(&run) : KERNEL_OF_PROGRAM, has_work))
        return false;
    if (skips)
        warn_of_skipping();
    else if (has_work && !timed.is_sampled_only)
        run_to_end(&run);
    coverage_end_dispatch();

    if (trace_enabled())
        trace_end(&run, skips ? "skipped" : timed.is_sampled_only ? "sampled" : NULL);
    if (run.result.status != SHADER_DONE)
        stop_queue(&run);
    if (run.dispatch)
        shader_dispatch_destroy(run.dispatch);
    checker_end_dispatch(launch);
    return run.result.status == SHADER_DONE && (!is_timed || end_timing(&timed, &run.result));
}
