/*
 * Takes queues off the GPU. A queue is resident while its thread may touch GPU memory or hold a
 * pointer into it. To preempt it is to wait until it has left; it comes back at once if it may run.
 */
#pragma once

#include "kmd/gpu/queue/queue.h"

static inline bool queue_may_run(const struct queue *queue)
{
    return queue->enabled && !queue->failed && !queue->vm->halted;
}

/* For the queue's thread. False, and not resident, if it may not run or is being destroyed. */
bool queue_enter(struct queue *queue);

/* Does nothing if the queue is not resident. */
void queue_leave(struct queue *queue);

/* Not for a resident queue's own thread. */
void queue_preempt(struct queue *queue);
void preempt_address_space(struct vm *vm);

/*
 * Flushes every address space, for munmap. Its caller may hold a lock that a queue needs in order
 * to leave, such as an allocator's, so this soon stops waiting. Keeps errno.
 */
void flush_all_with_timeout(struct scheduler *scheduler);

/*
 * These two are for the queue's own thread, or for any once that has ended. When they return, the
 * queues that they stop have made their last access.
 */

/* Stops the queues of its address space for good, as the driver does before it reports a fault. */
void queue_halt_address_space(struct queue *queue);

/* Stops every queue on its card for good, and then reports the reset. */
void queue_reset_card(struct queue *queue);
