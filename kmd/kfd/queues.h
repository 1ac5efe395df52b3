/* A queue as KFD holds it. */
#pragma once

#include "kmd/gpu/queue/queue.h"
#include "kmd/kfd/process.h"

#define QUEUE_MAX_BUFFERS 5

struct kfd_queue {
    struct queue base;
    struct kfd_process *process;
    struct kfd_gpu *gpu;
    uint32_t doorbell_slot;
    uint32_t sdma_engine;
    uint32_t metadata_ring_size; /* it follows the ring; only gfx1250 reads it */
    uint64_t eop_buffer_address;
    uint64_t save_area_address;
    uint64_t pinned[QUEUE_MAX_BUFFERS]; /* the addresses of the mappings that it holds, or 0 */
};

extern const struct queue_interrupts kfd_queue_interrupts;
