/* The SDMA engines: linear copies, fills and synchronisation. Tiled copies are left out. */
#pragma once

#include "kmd/gpu/queue/queue.h"

bool sdma_step(struct queue *queue);
