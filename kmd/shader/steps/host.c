/* The steps that reach the host: its memory order, rounding mode and clock, and the driver. */
#include <fenv.h>

#include "kmd/base/fence.h"
#include "kmd/base/wait.h"
#include "kmd/shader/steps/functions.h"
#include "kmd/shader/wave/device.h"
#include "kmd/shader/wave/workgroup.h"

struct step *run_fence(struct wave *wave, struct step *step)
{
    wave->workgroup->has_synchronized = true;
    host_fence(memory_order_seq_cst);
    return next_step(wave, step);
}

struct step *run_release(struct wave *wave, struct step *step)
{
    host_fence(memory_order_release);
    return next_step(wave, step);
}

struct step *run_set_rounding(struct wave *wave, struct step *step)
{
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    fesetround(modes[step->op.rounding]);
    return next_step(wave, step);
}

/* Unless the clock is modelled, the shader clock runs at 1 GHz. */
static uint64_t read_host_clock(const struct wave *wave, bool is_real_time)
{
    uint64_t now = clock_nanoseconds(CLOCK_MONOTONIC_RAW), khz = wave->device->counter_khz;
    return is_real_time ? now / MILLISECOND * khz + now % MILLISECOND * khz / MILLISECOND : now;
}

struct step *run_read_clock(struct wave *wave, struct step *step)
{
    const struct ir_op *op = &step->op;
    const struct shader_launch *launch = wave->launch;
    set_scalar_pair(wave, op->dst.index,
                    launch->read_clock ? launch->read_clock(wave, op->count, op->is_real_time)
                                       : read_host_clock(wave, op->is_real_time));
    return next_step(wave, step);
}

struct step *run_interrupt(struct wave *wave, struct step *step)
{
    const struct shader_launch *launch = wave->launch;
    if (launch->interrupt)
        launch->interrupt(launch->context, scalar_source_word(wave, &step->op, 0));
    return next_step(wave, step);
}

/* The scheduler sees the change before it gives the wave another turn. */
struct step *run_invalidate_code(struct wave *wave, struct step *step)
{
    atomic_fetch_add(&wave->spans->memory->code_generation, 1);
    return pause_wave(wave, WAVE_PREEMPTED, step + 1);
}
