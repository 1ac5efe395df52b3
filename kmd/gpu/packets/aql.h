/* The AQL packet processor. It runs one packet at a time, as if each had its barrier bit set. */
#pragma once

#include "kmd/abi/aql.h"
#include "kmd/gpu/queue/queue.h"

#include <stddef.h>

extern const struct packet_processor aql_processor;

/* Where the runtime's struct aql_queue is, and one of its fields. */
static inline uint64_t aql_queue_address(const struct queue *queue)
{
    return queue->read_pointer_address - offsetof(struct aql_queue, read_dispatch_id);
}
#define AQL_QUEUE_FIELD(queue, field) (aql_queue_address(queue) + offsetof(struct aql_queue, field))

/* Stores reason in the queue's inactive signal, to call the runtime's handler. */
bool aql_call_runtime(struct queue *queue, uint64_t reason);
