/*
 * The time on a queue, in its GPU's ticks. Under the modelled clock a packet starts when the one
 * before it has ended, and not before the GPU's time at its submission. After a wait, the queue
 * catches up with the GPU. So no time depends on when a queue's thread happens to run.
 */
#pragma once

#include "kmd/observe/timeline.h"

enum {
    MAX_SUBMISSIONS = 64
};

struct queue;

struct queue_clock {
    uint64_t ticks;

    /* Under the lock of the GPU's clock. Submissions are noted just before that clock moves on. */
    struct queue *next;
    struct submission {
        uint64_t end; /* an index in the queue */
        uint64_t ticks;
    } submissions[MAX_SUBMISSIONS];
    unsigned oldest, count;
};

/* Before the queue's thread starts, and after it has ended. */
void queue_clock_start(struct queue *queue);
void queue_clock_stop(struct queue *queue);

uint64_t queue_timestamp(struct queue *queue);

/* These three do nothing under the host's clock. Work must be spent before its end is signalled. */
void queue_clock_begin_packet(struct queue *queue);
void queue_clock_catch_up(struct queue *queue);
void queue_clock_spend(struct queue *queue, double nanoseconds);

/* Puts what has run since start on the timeline, if there is one. */
void queue_record(struct queue *queue, uint64_t start, struct timeline_event event);

/* Spends and records a copy, or a fill, which has from equal to to. Returns true. */
bool queue_clock_finish_copy(struct queue *queue, uint64_t start, uint64_t to, uint64_t from,
                             uint64_t size);
