/* The memory of all of a process's GPUs. Guarded by the system lock, but for what svm.h says. */
#pragma once

#include "kmd/base/faults.h"
#include "kmd/base/range_map.h"
#include "kmd/gpu/device.h"
#include "kmd/gpu/memory/heap.h"
#include "kmd/gpu/memory/svm.h"

struct memory_manager {
    const struct machine *machine;
    const struct faults *faults;
    struct gpu *gpus;

    struct heap heap;
    struct svm svm;
    uint64_t gtt_used;
    uint64_t host_memory_used; /* GTT and user pages */
    uint64_t next_mmap_offset;
    struct range_map mmap_offsets;
    struct range_map shared_buffers;
    struct buffer *lingering; /* unused here, but perhaps still open as a dma-buf */
};
