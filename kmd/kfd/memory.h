/* The buffers that a process holds through KFD handles. */
#pragma once

#include "kmd/kfd/process.h"

struct allocation {
    struct buffer *buffer;
    uint64_t address;
    uint32_t flags;     /* KFD_MEM_* */
    uint64_t mapped_on; /* a bit for each GPU index */
};

/* NULL if the handle is not in use. */
struct allocation *allocation_find(struct kfd_process *process, uint64_t handle);

/* Takes over the reference to buffer. */
int allocation_add(struct kfd_gpu *gpu, struct buffer *buffer, uint64_t address, uint32_t flags,
                   uint64_t *handle);

/* Unmaps and frees every allocation. The process must have no queues. */
void allocations_free_all(struct kfd_process *process);
