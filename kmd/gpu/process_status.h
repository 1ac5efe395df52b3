/* What /sys/class/kfd/kfd/proc tells of one process. Processes share it in this layout. */
#pragma once

#include "kmd/gpu/memory/usage.h"
#include "kmd/profile/machine.h"

#define STATUS_MAX_QUEUES 1024

/* The driver's enum kfd_queue_type, which is not the one of its ioctls. */
enum status_queue_type {
    STATUS_QUEUE_COMPUTE = 0,
    STATUS_QUEUE_SDMA = 1,
    STATUS_QUEUE_SDMA_XGMI = 3,
};

struct queue_status {
    uint32_t ring_size;
    uint8_t is_in_use;
    uint8_t type; /* an enum status_queue_type */
    uint16_t gpu_index;
};

struct process_status {
    struct memory_usage memory[MACHINE_MAX_GPUS];  /* by machine_gpu.index */
    struct queue_status queues[STATUS_MAX_QUEUES]; /* by queue id */
};
