#include "kmd/gpu/queue/scheduler.h"

#include "kmd/base/host_fault.h"
#include "kmd/base/log.h"
#include "kmd/base/thread.h"
#include "kmd/base/util.h"
#include "kmd/base/wait.h"
#include "kmd/gpu/queue/preemption.h"
#include "kmd/observe/checker.h"
#include "kmd/observe/coverage/coverage.h"
#include "kmd/observe/timing/dispatch_timer.h"

#include <errno.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* Work comes in bursts, so a thread spins this long before it sleeps. */
#define SPIN_TIME (100 * MICROSECOND)
#define SHORTEST_NAP (50 * MICROSECOND)
#define LONGEST_NAP (8 * MILLISECOND)
/* A yield that takes longer than this has let another thread run. */
#define SLOW_YIELD (50 * MICROSECOND)
/* About what a runtime needs to see a completion and submit again. */
#define TURNAROUND (20 * MICROSECOND)
#define LONGEST_CROWDING (100 * MILLISECOND)
/* Linux gives a thread that is this much less nice three times the share of a core. */
#define NICENESS_STEP 5

void scheduler_init(struct scheduler *scheduler, struct settings *settings)
{
    scheduler->settings = settings;
    pthread_mutex_init(&scheduler->lock, NULL);
}

/* Polling adds at most an eighth to the time that something has already been waited for. */
static void nap(atomic_uint *counter, unsigned seen, uint64_t waiting_since)
{
    uint64_t start = monotonic_now();
    uint64_t length = min_u64(max_u64((start - waiting_since) / 8, SHORTEST_NAP), LONGEST_NAP);
    wait_for_change(counter, seen, start + length);
}

/*
 * Runtimes spin too, so a yield to one on the same core loses a whole time slice, whereas a timer
 * takes the core back. After a slow yield, naps replace yields for many times what it lost.
 */
static void spin_once(struct scheduler *scheduler, struct queue *queue)
{
    uint64_t start = monotonic_now();
    if (start < scheduler->crowded_until) {
        wait_for_change(&queue->wakeups, queue->wakeups, start + TURNAROUND);
        return;
    }
    sched_yield();
    uint64_t lost = monotonic_now() - start;
    if (lost > SLOW_YIELD)
        scheduler->crowded_until = start + lost + min_u64(32 * lost, LONGEST_CROWDING);
}

/* By default Linux may add 50 us to each of a thread's naps. */
static void make_naps_exact(void)
{
    prctl(PR_SET_TIMERSLACK, MICROSECOND);
}

/*
 * HIP's caller spins until the kernel ends, and would get as much of a core as a thread that runs
 * it. The pool's threads start from this one, and inherit its niceness. A program that was made
 * nice is left so, as is one with neither CAP_SYS_NICE nor room in RLIMIT_NICE.
 */
static void outweigh_waiting_threads(void)
{
    int niceness = getpriority(PRIO_PROCESS, 0); /* of this thread alone, on Linux */
    if (niceness <= 0)
        setpriority(PRIO_PROCESS, 0, niceness - NICENESS_STEP);
}

static bool needs_attention(const struct queue *queue)
{
    return queue->is_being_destroyed ||
           (queue_may_run(queue) &&
            (*queue->doorbell != DOORBELL_IDLE || queue->read_index < queue->write_index));
}

static void wake_sleepers(struct scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    for (struct queue *queue = scheduler->queues; queue; queue = queue->next) {
        if (queue->asleep && needs_attention(queue))
            announce_change(&queue->wakeups);
    }
    pthread_mutex_unlock(&scheduler->lock);
}

static void wake_blocked(struct scheduler *scheduler)
{
    if (scheduler->blocked_count)
        announce_change(&scheduler->progress);
}

void scheduler_kick(struct scheduler *scheduler)
{
    wake_sleepers(scheduler);
    wake_blocked(scheduler);
}

static void *watch_doorbells(void *argument)
{
    struct scheduler *scheduler = argument;
    make_naps_exact();
    for (unsigned seen = scheduler->watcher_wakeups; scheduler->watching;
         seen = scheduler->watcher_wakeups) {
        wake_sleepers(scheduler);
        nap(&scheduler->watcher_wakeups, seen, scheduler->last_busy);
    }
    return NULL;
}

static void wait_for_doorbell(struct scheduler *scheduler, struct queue *queue)
{
    if (needs_attention(queue))
        return;
    for (uint64_t start = monotonic_now(); monotonic_now() - start < SPIN_TIME;
         spin_once(scheduler, queue)) {
        if (needs_attention(queue))
            return;
    }
    queue->asleep = true;
    scheduler->last_busy = monotonic_now();
    announce_change(&scheduler->watcher_wakeups);
    for (unsigned seen = queue->wakeups; !needs_attention(queue); seen = queue->wakeups)
        wait_for_change(&queue->wakeups, seen, NO_DEADLINE);
    queue->asleep = false;
}

bool queue_wait(struct queue *queue, uint64_t *since)
{
    struct scheduler *scheduler = queue->scheduler;
    if (!*since)
        *since = monotonic_now();

    queue_leave(queue);
    do {
        if (monotonic_now() - *since < SPIN_TIME) {
            spin_once(scheduler, queue);
        } else {
            scheduler->blocked_count++;
            nap(&scheduler->progress, scheduler->progress, *since);
            scheduler->blocked_count--;
        }
    } while (!queue->is_being_destroyed && !queue_enter(queue));
    return !queue->is_being_destroyed;
}

bool queue_may_continue(struct queue *queue)
{
    if (!queue->must_leave && queue_may_run(queue))
        return true;
    uint64_t since = 0;
    queue_leave(queue);
    return queue_enter(queue) || queue_wait(queue, &since);
}

static void *run_queue(void *argument)
{
    struct queue *queue = argument;
    make_naps_exact();
    outweigh_waiting_threads();
    for (;;) {
        wait_for_doorbell(queue->scheduler, queue);
        if (queue->is_being_destroyed)
            return NULL;
        if (queue_enter(queue) && !queue_step(queue))
            queue->failed = true;
        queue_leave(queue);
        wake_blocked(queue->scheduler);
    }
}

static int start_shared_threads(struct scheduler *scheduler)
{
    if (scheduler->watching)
        return 0;
    scheduler->pool = shader_pool_create(scheduler->settings->threads);
    if (!scheduler->pool)
        return -ENOMEM;
    scheduler->watching = true;
    int error = start_thread(&scheduler->watcher, "kmd-doorbells", watch_doorbells, scheduler);
    scheduler->watching = !error;
    return error;
}

static int start_core(struct scheduler *scheduler, struct vm *vm)
{
    const struct machine_gpu *gpu = vm->gpu->info;
    if (!vm->core) {
        vm->scheduler = scheduler;
        vm->preempt_queues = preempt_address_space;
        vm->core = shader_core_create(&(struct shader_core_config){
            .gfx_target_version = gpu->gfx_target_version,
            .compute_units = gpu->simd_count / gpu->simd_per_cu,
            .counter_khz = gpu->gpu_counter_khz,
            .memory = &vm->memory,
            .pool = scheduler->pool,
            .compile_after = scheduler->settings->compile_after,
            .max_width = scheduler->settings->max_width,
            .meter = &vm->gpu->meter.base,
            .observers = {coverage_observer(), checker_observer()},
            .shuffles = scheduler->settings->checking.shuffles,
            .exact_arithmetic = scheduler->settings->exact_arithmetic,
        });
    }
    if (!vm->core)
        log_error("cannot run shaders for gfx_target_version %u", gpu->gfx_target_version);
    return vm->core ? 0 : -ENOMEM;
}

static void stop_what_is_unused(struct scheduler *scheduler, struct vm *vm)
{
    if (!vm->queue_count && vm->core) {
        shader_core_destroy(vm->core);
        vm->core = NULL;
    }
    if (scheduler->queues)
        return;
    if (atomic_exchange(&scheduler->watching, false)) {
        announce_change(&scheduler->watcher_wakeups);
        pthread_join(scheduler->watcher, NULL);
    }
    if (scheduler->pool)
        shader_pool_destroy(scheduler->pool);
    scheduler->pool = NULL;
}

int scheduler_start_queue(struct scheduler *scheduler, struct queue *queue)
{
    /* The last queue in this slot may have left a value behind. */
    *queue->doorbell = DOORBELL_IDLE;
    queue->scheduler = scheduler;
    host_fault_install();
    queue_clock_start(queue);

    int error = start_shared_threads(scheduler);
    if (!error)
        error = start_core(scheduler, queue->vm);
    /* With the lock, so that a fault finds the queue in the list from its first packet on. */
    pthread_mutex_lock(&scheduler->lock);
    if (!error)
        error = start_thread(&queue->thread, "kmd-queue", run_queue, queue);
    if (!error) {
        queue->next = scheduler->queues;
        scheduler->queues = queue;
        queue->vm->queue_count++;
    }
    pthread_mutex_unlock(&scheduler->lock);
    if (error) {
        queue_clock_stop(queue);
        stop_what_is_unused(scheduler, queue->vm);
    }
    return error;
}

void scheduler_stop_queue(struct scheduler *scheduler, struct queue *queue)
{
    queue->is_being_destroyed = true;
    queue->must_leave = true;
    announce_change(&queue->wakeups);
    announce_change(&scheduler->progress);
    pthread_join(queue->thread, NULL);
    queue_clock_stop(queue);
    dispatch_timer_destroy(queue->timer);

    pthread_mutex_lock(&scheduler->lock);
    struct queue **link = &scheduler->queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    pthread_mutex_unlock(&scheduler->lock);
    queue->vm->queue_count--;
    stop_what_is_unused(scheduler, queue->vm);
}
