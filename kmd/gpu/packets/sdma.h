/* The SDMA engines: linear copies, fills and synchronisation. Tiled copies are left out. */
#pragma once

#include "kmd/gpu/queue/queue.h"

extern const struct packet_processor sdma_processor;
