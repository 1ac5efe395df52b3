/* A queue as KFD holds it. */
#pragma once

#include "kmd/gpu/queue.h"
#include "kmd/kfd/process.h"

struct kfd_queue {
    struct queue base;
    struct kfd_process *process;
    struct kfd_gpu *gpu;
    uint32_t doorbell_slot;
    uint32_t sdma_engine;
    uint64_t save_area_address;
};

extern const struct queue_interrupts kfd_queue_interrupts;
