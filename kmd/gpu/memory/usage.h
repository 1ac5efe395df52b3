/* How much memory this process holds on a GPU, for the files and queries that report it. */
#pragma once

#include <stdint.h>

struct memory_usage {
    uint64_t vram;
    uint64_t gtt;
};

/* gpu_index is machine_gpu.index. All zero before the process has opened a device. */
struct memory_usage gpu_memory_usage(unsigned gpu_index);
