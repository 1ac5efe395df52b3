/* Takes the next packet from an AQL ring, once its producer has published it. */
#pragma once

#include "kmd/abi/aql.h"
#include "kmd/gpu/queue/queue.h"

/* Gives a copy of the packet at the queue's read index, and its address in the ring. */
bool aql_fetch(struct queue *queue, uint64_t *address, union aql_slot *slot);
