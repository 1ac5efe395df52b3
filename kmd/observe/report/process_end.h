/* Lets results be written when the process ends. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/*
 * Has conclude run once in this process, and in no child: at exit, _exit, _Exit or quick_exit, or
 * when a queue fails, as the runtime then aborts. Queues may still be running at that time.
 *
 * A program may outlive a failed queue, and a late exit handler may launch kernels. So call this
 * whenever there are new results, from any thread, and have conclude write only those. It changes
 * nothing while conclude is still due.
 */
void at_process_end(void (*conclude)(void));

/* Runs what is due. Async-signal-safe in a process that has asked for nothing. */
void conclude_process(void);

/* Gives up after a while, as a signal handler may exit on the thread that has the lock. */
bool lock_at_process_end(pthread_mutex_t *lock);
