#include "kmd/gpu/device.h"

#include "kmd/base/wait.h"

struct gpu *gpu_find(const struct machine *machine, struct gpu *gpus, uint32_t gpu_id)
{
    for (unsigned i = 0; i < machine->gpu_count; i++) {
        if (gpus[i].info->gpu_id == gpu_id)
            return &gpus[i];
    }
    return NULL;
}

uint64_t gpu_timestamp(struct gpu *gpu)
{
    unsigned __int128 nanoseconds = clock_nanoseconds(CLOCK_MONOTONIC_RAW);
    uint64_t ticks = (uint64_t)(nanoseconds * gpu->info->gpu_counter_khz / MILLISECOND);
    uint64_t last = gpu->last_timestamp;
    uint64_t next;
    do {
        next = ticks > last ? ticks : last + 1;
    } while (!atomic_compare_exchange_weak(&gpu->last_timestamp, &last, next));
    return next;
}
