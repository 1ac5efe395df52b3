#include "kmd/gpu/device.h"

struct gpu *gpu_find(const struct machine *machine, struct gpu *gpus, uint32_t gpu_id)
{
    for (unsigned i = 0; i < machine->gpu_count; i++) {
        if (gpus[i].info->gpu_id == gpu_id)
            return &gpus[i];
    }
    return NULL;
}
