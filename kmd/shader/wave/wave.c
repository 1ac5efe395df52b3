#include "kmd/shader/wave/wave.h"

#include <sys/mman.h>

#include "kmd/shader/wave/workgroup.h"

/* Mapped, so that only the registers a kernel uses take memory. */
struct wave *wave_create(void)
{
    struct wave *wave =
        mmap(NULL, sizeof(*wave), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wave == MAP_FAILED)
        return NULL;
    wave->scalar[SCALAR_ONES] = wave->scalar[SCALAR_ONES + 1] = UINT32_MAX;
    return wave;
}

void wave_destroy(struct wave *wave)
{
    munmap(wave, sizeof(*wave));
}

void wave_set_lanes(struct wave *wave, unsigned lanes)
{
    if (wave->lanes == lanes)
        return;
    wave->lanes = lanes;
    for (unsigned lane = 0; lane < lanes; lane++) {
        wave->vector[ROW_ZERO * lanes + lane] = 0;
        wave->vector[ROW_LANE_IDS * lanes + lane] = lane;
    }
}

struct step *wave_fail(struct wave *wave, uint64_t pc, struct shader_result failure)
{
    wave->failure = failure;
    wave->failure.pc = wave->pc = pc;
    wave->resume = NULL;
    wave->state = WAVE_FAILED;
    return NULL;
}

struct shader_work_item wave_work_item(const struct wave *wave, unsigned lane)
{
    const uint32_t *id = wave->workgroup->id, *size = wave->workgroup->size;
    uint32_t index = wave->scalar[LAUNCH_WAVE_INDEX], item = index * wave->lanes + lane;
    return (struct shader_work_item){
        .workgroup_id = {id[0], id[1], id[2]},
        .id = {item % size[0], item / size[0] % size[1], item / size[0] / size[1]},
        .wave = index,
    };
}

void wave_blame_lane(struct wave *wave, unsigned lane)
{
    wave->failure.has_work_item = true;
    wave->failure.work_item = wave_work_item(wave, lane);
}
