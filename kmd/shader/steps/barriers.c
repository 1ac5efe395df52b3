/* Waves that wait for each other: in a workgroup, and through the global wave sync unit. */
#include "kmd/shader/steps/functions.h"
#include "kmd/shader/wave/device.h"
#include "kmd/shader/wave/workgroup.h"

struct step *run_barrier_signal(struct wave *wave, struct step *step)
{
    struct workgroup *workgroup = wave->workgroup;
    wave->scalar[step->op.dst.index] = workgroup->waves_at_barrier == 0;
    wave->barrier_phase = barrier_phase(workgroup);
    workgroup->waves_at_barrier++;
    release_barrier_if_full(workgroup);
    return next_step(wave, step);
}

/* The last to arrive gives up its turn too, so that the waves keep their order. */
struct step *run_barrier_wait(struct wave *wave, struct step *step)
{
    wave->awaited_phase = &wave->workgroup->barrier_phase;
    wave->phase_on_arrival = wave->barrier_phase;
    return pause_wave(wave, WAVE_READY, step + 1);
}

/* A barrier's operand is the number of waves to come, less one. */
static uint32_t count_on_release(const struct gws_resource *resource, enum global_sync kind,
                                 uint32_t operand)
{
    switch (kind) {
    case GWS_RELEASE:
        return resource->count + 1;
    case GWS_RELEASE_MANY:
        return resource->count + operand;
    case GWS_RELEASE_ALL:
        return max_u64(resource->count, resource->queued);
    default:
        return operand;
    }
}

struct step *run_global_sync(struct wave *wave, struct step *step)
{
    struct device *device = wave->device;
    const struct ir_op *op = &step->op;
    struct gws_resource *resource = &device->gws[scalar_source_word(wave, op, 1) % GWS_RESOURCES];
    enum global_sync kind = op->global_sync;

    pthread_mutex_lock(&device->gws_lock);
    bool counts_down = resource->count && (kind == GWS_BARRIER || kind == GWS_ACQUIRE);
    bool waits = kind == GWS_ACQUIRE ? !counts_down : counts_down;
    resource->count -= counts_down;
    if (waits) {
        wave->awaited_phase = &resource->phase;
        wave->phase_on_arrival = atomic_load(&resource->phase);
    } else if (!counts_down) {
        resource->count = count_on_release(resource, kind, scalar_source_word(wave, op, 0));
        atomic_fetch_add(&resource->phase, 1);
    }
    bool tries_again = waits && kind == GWS_ACQUIRE;
    resource->queued += tries_again - wave->is_queued;
    wave->is_queued = tries_again;
    pthread_mutex_unlock(&device->gws_lock);
    return pause_wave(wave, WAVE_READY, tries_again ? step : step + 1);
}

struct step *run_sleep(struct wave *wave, struct step *step)
{
    return pause_wave(wave, WAVE_SLEEPING, step + 1);
}

struct step *run_shuffle_point(struct wave *wave, struct step *step)
{
    return wave->accesses_left-- ? next_step(wave, step) : pause_wave(wave, WAVE_READY, step + 1);
}
