/* A dispatch that PM4 packets have described in the queue's COMPUTE_* registers. */
#pragma once

#include "kmd/gpu/queue/queue.h"

bool pm4_dispatch(struct queue *queue, const uint32_t dimensions[3], uint32_t initiator);
