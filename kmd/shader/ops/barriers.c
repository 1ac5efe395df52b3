/* Waves that wait for each other: in a workgroup, and through the global wave sync unit. */
#include "kmd/shader/engine.h"
#include "kmd/shader/ops/control.h"
#include "kmd/shader/ops/families.h"

enum {
    WORKGROUP_BARRIER = -1
};

static struct step *signal_barrier(struct wave *wave, struct step *step)
{
    wave->scalar[step->dst] = wave->workgroup->waves_at_barrier == 0;
    barrier_arrive(wave);
    return next_step(wave, step);
}

static struct step *await_barrier(struct wave *wave, struct step *step)
{
    const atomic_uint *phase = &wave->workgroup->barrier_phase;
    if (atomic_load_explicit(phase, memory_order_relaxed) != wave->barrier_phase)
        return take_jump(wave, step);
    wave->gate = phase;
    wave->gate_closed = wave->barrier_phase;
    return yield(wave, step, WAVE_READY);
}

enum {
    SIGNALS = 1,
    WAITS = 2,
    TELLS_FIRST = 4
};

static void barrier(struct translator *t, unsigned parts)
{
    const struct instruction *instruction = t->instruction;
    if ((parts == WAITS && instruction->immediate != WORKGROUP_BARRIER) ||
        (!(parts & WAITS) && instruction->src[0] != CODE_LAST_POSITIVE - WORKGROUP_BARRIER))
        reject(t, "is implemented only for the workgroup's barrier");
    if (parts & SIGNALS)
        emit(t, signal_barrier)->dst = parts & TELLS_FIRST ? SCALAR_SCC : SCALAR_SINK;
    if (parts & WAITS)
        emit_exit(t, await_barrier);
}

enum global_sync {
    GWS_INIT,
    GWS_BARRIER,
    GWS_RELEASE,
    GWS_ACQUIRE
};

/* A barrier's operand is the number of waves to come, less one. */
static struct step *use_global_resource(struct wave *wave, struct step *step)
{
    struct shader_core *core = wave->engine->core;
    uint64_t lanes = lane_mask(wave, CODE_EXEC);
    uint32_t operand = row_at(wave, step->src[0])[lanes ? __builtin_ctzll(lanes) : 0];
    struct gws_resource *resource =
        &core->gws[(bits(wave->scalar[CODE_M0], 21, 16) + step->src[1]) % GWS_RESOURCES];
    enum global_sync kind = step->option;

    pthread_mutex_lock(&core->lock);
    bool counts_down = resource->count && (kind == GWS_BARRIER || kind == GWS_ACQUIRE);
    bool waits = kind == GWS_ACQUIRE ? !counts_down : counts_down;
    resource->count -= counts_down;
    if (waits) {
        wave->gate = &resource->phase;
        wave->gate_closed = atomic_load(&resource->phase);
    } else if (!counts_down) {
        resource->count = kind == GWS_RELEASE ? resource->count + 1 : operand;
        atomic_fetch_add(&resource->phase, 1);
    }
    pthread_mutex_unlock(&core->lock);
    if (waits && kind == GWS_ACQUIRE)
        return pause_at(wave, step, WAVE_READY, step->pc);
    return yield(wave, step, WAVE_READY);
}

static void global_sync(struct translator *t, unsigned kind)
{
    uint32_t operand = vector_rows(t, t->instruction->memory.address, 1);
    struct step *step = emit_exit(t, use_global_resource);
    step->src[0] = operand;
    step->src[1] = (uint32_t)t->instruction->memory.offset;
    step->option = (uint8_t)kind;
}

static const struct special_row rows[] = {
    {"s_barrier", barrier, SIGNALS | WAITS},
    {"s_barrier_signal", barrier, SIGNALS},
    {"s_barrier_signal_isfirst", barrier, SIGNALS | TELLS_FIRST},
    {"s_barrier_wait", barrier, WAITS},
    {"ds_gws_init", global_sync, GWS_INIT},
    {"ds_gws_barrier", global_sync, GWS_BARRIER},
    {"ds_gws_sema_v", global_sync, GWS_RELEASE},
    {"ds_gws_sema_p", global_sync, GWS_ACQUIRE},
};

bool translate_barrier(struct translator *t)
{
    return TRANSLATE_SPECIAL(t, rows);
}
