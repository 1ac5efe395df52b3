#include "kmd/gpu/queue/preemption.h"

#include "kmd/base/wait.h"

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
    queue->heap_ticket = heap_enter(&queue->vm->gpu->memory->heap);
    if (queue_may_run(queue) && !queue->is_being_destroyed)
        return true;
    queue_leave(queue);
    return false;
}

void queue_leave(struct queue *queue)
{
    if (!is_resident(queue->transitions))
        return;
    heap_leave(&queue->vm->gpu->memory->heap, queue->heap_ticket);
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

static void await_those_asked(struct scheduler *scheduler)
{
    for (struct queue *queue = scheduler->queues; queue; queue = queue->next) {
        for (unsigned seen = queue->departures;
             is_resident(queue->preempted_at) && queue->transitions == queue->preempted_at;
             seen = queue->departures)
            wait_for_change(&queue->departures, seen, NO_DEADLINE);
        queue->preempted_at = 0;
    }
}

void queue_halt_address_space(struct queue *queue)
{
    struct scheduler *scheduler = queue->scheduler;
    queue->vm->halted = true;
    /* First, as another queue that has faulted may hold the lock and wait for this one. */
    queue_leave(queue);
    pthread_mutex_lock(&scheduler->lock);
    for (struct queue *other = scheduler->queues; other; other = other->next) {
        if (other->vm == queue->vm)
            ask_to_leave(other);
    }
    await_those_asked(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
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
    await_those_asked(scheduler);

    /* The card's other partitions, and secondary processes, have lost their work too. */
    for (struct queue *other = scheduler->queues; other; other = other->next) {
        if (share_a_card(other, queue) && other->vm != queue->vm && is_last_of_address_space(other))
            other->interrupts->reset(other);
    }
    pthread_mutex_unlock(&scheduler->lock);
    queue->interrupts->reset(queue);
}
