#include "kmd/gpu/packets/pm4_dispatch.h"

#include "kmd/base/util.h"
#include "kmd/gpu/packets/dispatch.h"
#include "kmd/gpu/packets/stream.h"

#include <string.h>

/* As SET_SH_REG numbers them. */
enum compute_register {
    START_X = 0x204,
    NUM_THREAD_X = 0x207,
    PGM_LO = 0x20c,
    SCRATCH_BASE_LO = 0x210,
    PGM_RSRC1 = 0x212,
    PGM_RSRC2 = 0x213,
    TMPRING_SIZE = 0x218,
    PGM_RSRC3_GFX10 = 0x228,
    PGM_RSRC3_GFX9 = 0x22d,
    USER_DATA_0 = 0x240,
};

enum initiator_flag {
    SHADER_ENABLE = 1 << 0,
    PARTIAL_WORKGROUPS = 1 << 1,
    START_AT_ORIGIN = 1 << 2,
    DIMENSIONS_IN_THREADS = 1 << 5,
    WAVE32 = 1 << 15,
};

#define USER_DATA_REGISTERS 16

static uint64_t shifted_address(const uint32_t *registers)
{
    return packet_u64(registers) << 8 & (GPU_ADDRESS_LIMIT - 1);
}

/* The registers give where a dimension ends; a launch wants how long it is. */
static uint64_t work_items(uint32_t dimension, uint32_t first, uint32_t threads, uint32_t initiator)
{
    uint64_t full = bits(threads, 15, 0);
    uint64_t partial = bits(threads, 31, 16);
    uint64_t end = initiator & DIMENSIONS_IN_THREADS ? dimension : dimension * full;
    if (initiator & PARTIAL_WORKGROUPS && !(initiator & DIMENSIONS_IN_THREADS) && partial && end)
        end -= full - min_u64(partial, full);
    return end - min_u64(end, first * full);
}

bool pm4_dispatch(struct queue *queue, const uint32_t dimensions[3], uint32_t initiator)
{
    if (!(initiator & SHADER_ENABLE))
        return true;
    const uint32_t *registers = queue->registers;
    const struct gpu *gpu = queue->vm->gpu;
    uint32_t lds_granule = gpu->info->gfx_target_version == 90500 ? 1280 : 512;
    struct shader_launch launch = {
        .entry = shifted_address(&registers[PGM_LO]),
        .pgm_rsrc1 = registers[PGM_RSRC1],
        .pgm_rsrc2 = registers[PGM_RSRC2],
        .pgm_rsrc3 = registers[gfx_major(gpu) >= 10 ? PGM_RSRC3_GFX10 : PGM_RSRC3_GFX9],
        .wave32 = initiator & WAVE32 && gfx_major(gpu) >= 10,
        .lds_size = bits(registers[PGM_RSRC2], 23, 15) * lds_granule,
    };
    memcpy(launch.user_data, &registers[USER_DATA_0], USER_DATA_REGISTERS * sizeof *registers);
    dispatch_set_scratch(gpu, shifted_address(&registers[SCRATCH_BASE_LO]), registers[TMPRING_SIZE],
                         &launch);
    for (int axis = 0; axis < 3; axis++) {
        uint32_t threads = registers[NUM_THREAD_X + axis];
        launch.first_workgroup[axis] = initiator & START_AT_ORIGIN ? 0 : registers[START_X + axis];
        launch.workgroup_size[axis] = bits(threads, 15, 0);
        launch.grid_size[axis] =
            work_items(dimensions[axis], launch.first_workgroup[axis], threads, initiator);
    }
    return dispatch_check(queue, &launch) && dispatch_run(queue, &launch, 0);
}
