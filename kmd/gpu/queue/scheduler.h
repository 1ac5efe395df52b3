/*
 * Gets queues to run. Each queue has a thread, so that a blocked one holds up no other. Doorbells
 * are plain stores, so one more thread watches those of the sleeping queues. No thread outlives
 * the last queue.
 */
#pragma once

#include "kmd/gpu/settings.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct queue;

struct scheduler {
    struct settings *settings;
    pthread_mutex_t lock; /* guards queues; changes also need the system lock */
    struct queue *queues;
    struct shader_pool *pool;

    pthread_t watcher;
    atomic_bool watching;
    atomic_uint watcher_wakeups;
    atomic_uint_fast64_t last_busy;     /* when a queue last went to sleep */
    atomic_uint_fast64_t crowded_until; /* other threads want the cores, so nap and do not yield */

    /* Queues that wait for a value in memory look again when this advances. */
    atomic_uint progress;
    atomic_uint blocked_count;
};

void scheduler_init(struct scheduler *scheduler, struct settings *settings);

/* These two need the system lock. Stopping cancels what the queue is running. */
int scheduler_start_queue(struct scheduler *scheduler, struct queue *queue);
void scheduler_stop_queue(struct scheduler *scheduler, struct queue *queue);

/* Looks at every doorbell and blocked queue now. */
void scheduler_kick(struct scheduler *scheduler);

/*
 * For a queue's thread, in a loop around a condition that is false. *since must start as 0.
 * Returns false if the queue is being destroyed. Pointers into GPU memory do not outlast it.
 */
bool queue_wait(struct queue *queue, uint64_t *since);

/* The same between two steps of a long packet, but it waits only while the queue is disabled. */
bool queue_may_continue(struct queue *queue);
