/*
 * The memory that a process gives a queue: its ring, pointers, EOP buffer and save area. From KFD
 * 1.17 they are checked and pinned. Older drivers let a queue with bad buffers fault when it runs.
 */
#pragma once

#include "kmd/kfd/queues.h"

bool queue_buffers_are_valid(const struct kfd_queue *queue, const struct kfd_create_queue *args);
bool queue_ring_is_valid(const struct kfd_queue *queue, uint64_t address, uint32_t size);

/* Between these two, unmapping one of the buffers is refused. */
void queue_buffers_pin(struct kfd_queue *queue);
void queue_buffers_unpin(struct kfd_queue *queue);
