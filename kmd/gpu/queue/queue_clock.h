/*
 * The time on a queue, in its GPU's ticks. Under the modelled clock, a queue catches up with the
 * GPU's other work when it gets new packets or has waited. Packets that were there together follow
 * each other at once, so what other queues do meanwhile does not come between them.
 */
#pragma once

#include "kmd/gpu/queue/queue.h"
#include "kmd/observe/timeline.h"

uint64_t queue_timestamp(struct queue *queue);

void queue_clock_begin_packet(struct queue *queue);
void queue_clock_catch_up(struct queue *queue);

/* Before anyone can learn that the work is done. It does nothing under the host's clock. */
bool queue_clock_spend(struct queue *queue, double nanoseconds);

/* Puts what has run since start on the timeline, if there is one. */
void queue_record(struct queue *queue, uint64_t start, struct timeline_event event);

/* Both of those, for a copy or a fill that began at start. A fill has from equal to to. */
bool queue_clock_finish_copy(struct queue *queue, uint64_t start, uint64_t to, uint64_t from,
                             uint64_t size);
