#include "kmd/gpu/queue/preemption.h"

#include "kmd/base/wait.h"

#include <errno.h>

#define LONGEST_WAIT_IN_MUNMAP (200 * MILLISECOND)

static bool is_resident(unsigned transitions)
{
    return transitions % 2;
}

/* Whoever stops a queue does so before it looks at transitions, so one of the two sees the other.
 */
bool queue_enter(struct queue *queue)
{
    queue->must_leave = false;
    queue->transitions++;
    if (queue_may_run(queue) && !queue->is_being_destroyed)
        return true;
    queue_leave(queue);
    return false;
}

void queue_leave(struct queue *queue)
{
    if (!is_resident(queue->transitions))
        return;
    queue->transitions++;
    if (queue->must_leave)
        announce_change(&queue->departures);
}

/* This and the next need the scheduler's lock. Asking all before waiting lets them stop together.
 */
static void ask_to_leave(struct queue *queue)
{
    queue->preempted_at = queue->transitions;
    if (is_resident(queue->preempted_at))
        queue->must_leave = true;
}

static void await_those_asked(struct scheduler *scheduler, uint64_t deadline)
{
    for (struct queue *queue = scheduler->queues; queue; queue = queue->next) {
        unsigned seen = queue->departures;
        while (is_resident(queue->preempted_at) && queue->transitions == queue->preempted_at &&
               wait_for_change(&queue->departures, seen, deadline) != -ETIMEDOUT)
            seen = queue->departures;
        queue->preempted_at = 0;
    }
}

void queue_preempt(struct queue *queue)
{
    pthread_mutex_lock(&queue->scheduler->lock);
    ask_to_leave(queue);
    await_those_asked(queue->scheduler, NO_DEADLINE);
    pthread_mutex_unlock(&queue->scheduler->lock);
}

void preempt_address_space(struct vm *vm)
{
    struct scheduler *scheduler = vm->scheduler;
    pthread_mutex_lock(&scheduler->lock);
    for (struct queue *queue = scheduler->queues; queue; queue = queue->next) {
        if (queue->vm == vm)
            ask_to_leave(queue);
    }
    await_those_asked(scheduler, NO_DEADLINE);
    pthread_mutex_unlock(&scheduler->lock);
}

static bool lock_within(pthread_mutex_t *lock, uint64_t nanoseconds)
{
    uint64_t end = clock_nanoseconds(CLOCK_REALTIME) + nanoseconds;
    return pthread_mutex_timedlock(
               lock, &(struct timespec){(time_t)(end / SECOND), (long)(end % SECOND)}) == 0;
}

void flush_all_with_timeout(struct scheduler *scheduler)
{
    if (!lock_within(&scheduler->lock, LONGEST_WAIT_IN_MUNMAP))
        return;
    int saved_errno = errno;
    for (struct queue *queue = scheduler->queues; queue; queue = queue->next) {
        queue->vm->memory.mapping_generation++;
        ask_to_leave(queue);
    }
    await_those_asked(scheduler, monotonic_now() + LONGEST_WAIT_IN_MUNMAP);
    pthread_mutex_unlock(&scheduler->lock);
    errno = saved_errno;
}

void queue_halt_address_space(struct queue *queue)
{
    queue->vm->halted = true;
    /* First, as another queue that has faulted may hold the lock and wait for this one. */
    queue_leave(queue);
    preempt_address_space(queue->vm);
}

static bool share_a_card(const struct queue *a, const struct queue *b)
{
    return a->vm->gpu->info->card_index == b->vm->gpu->info->card_index;
}

static bool is_last_of_address_space(const struct queue *queue)
{
    const struct queue *later = queue->next;
    while (later && later->vm != queue->vm)
        later = later->next;
    return !later;
}

void queue_reset_card(struct queue *queue)
{
    struct scheduler *scheduler = queue->scheduler;
    queue_leave(queue);
    pthread_mutex_lock(&scheduler->lock);
    for (struct queue *other = scheduler->queues; other; other = other->next) {
        if (share_a_card(other, queue)) {
            other->failed = true;
            ask_to_leave(other);
        }
    }
    await_those_asked(scheduler, NO_DEADLINE);

    /* The card's other partitions, and secondary processes, have lost their work too. */
    for (struct queue *other = scheduler->queues; other; other = other->next) {
        if (share_a_card(other, queue) && other->vm != queue->vm && is_last_of_address_space(other))
            other->interrupts->reset(other);
    }
    pthread_mutex_unlock(&scheduler->lock);
    queue->interrupts->reset(queue);
}
