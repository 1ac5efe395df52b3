/* Takes turns among the waves of one workgroup. */
#include <stdlib.h>

#include "kmd/shader/engine.h"

enum {
    TIME_SLICE = 1 << 14,   /* instructions */
    WAITING_SLICE = 1 << 8, /* for a wave that was last seen going round in a circle */
};

static struct wave *take_wave(struct engine *engine)
{
    struct wave *wave = engine->spare_waves;
    if (wave) {
        engine->spare_waves = wave->next_spare;
        engine->spare_wave_count--;
        return wave;
    }
    wave = wave_allocate();
    if (wave)
        wave->engine = engine;
    return wave;
}

/* Last in, first out: the next wave finds these registers still in the CPU's cache. */
static void return_wave(struct engine *engine, struct wave **slot)
{
    (*slot)->next_spare = engine->spare_waves;
    engine->spare_waves = *slot;
    engine->spare_wave_count++;
    *slot = NULL;
}

static bool start_wave(struct engine *engine, struct workgroup *workgroup)
{
    struct wave *wave = take_wave(engine);
    if (!wave) {
        dispatch_stop(engine->dispatch,
                      &(struct shader_result){.status = SHADER_OUT_OF_HOST_MEMORY});
        return false;
    }
    wave_launch(wave, workgroup, workgroup->started_waves);
    workgroup->waves[workgroup->started_waves++] = wave;
    if (!engine->entry && !(engine->entry = find_block(wave, wave->pc)))
        return false;
    wave->resume = engine->entry;
    wave->gate = NULL;
    wave->barrier_phase = atomic_load(&workgroup->barrier_phase) - 1;
    wave->fuel = TIME_SLICE;
    wave->fingerprints[0] = wave->fingerprints[1] = 0;
    return true;
}

static void release_barrier_if_full(struct workgroup *workgroup)
{
    if (workgroup->waves_at_barrier < workgroup->live_waves)
        return;
    workgroup->waves_at_barrier = 0;
    unsigned phase = atomic_load_explicit(&workgroup->barrier_phase, memory_order_relaxed);
    atomic_store_explicit(&workgroup->barrier_phase, phase + 1, memory_order_relaxed);
}

void barrier_arrive(struct wave *wave)
{
    struct workgroup *workgroup = wave->workgroup;
    wave->barrier_phase = atomic_load_explicit(&workgroup->barrier_phase, memory_order_relaxed);
    workgroup->waves_at_barrier++;
    release_barrier_if_full(workgroup);
}

static uint64_t mix_words(uint64_t hash, const uint32_t *words, size_t rows)
{
    uint32_t sums[HALF_LANES] = {0};
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < HALF_LANES; i++)
            sums[i] = sums[i] * 33 + words[row * HALF_LANES + i];
    for (size_t i = 0; i < HALF_LANES; i++)
        hash = (hash ^ sums[i]) * 0x100000001b3;
    return hash;
}

/* A wave that is back at the same place with the same registers is polling memory. */
static bool goes_in_circles(struct wave *wave)
{
    size_t rows = (size_t)wave->engine->dispatch->vgpr_count * wave->lanes / HALF_LANES;
    uint64_t fingerprint = mix_words(wave->pc, wave->scalar, SCALAR_SCC / HALF_LANES);
    fingerprint = mix_words(fingerprint, wave->vector, rows);
    bool seen = fingerprint == wave->fingerprints[0] || fingerprint == wave->fingerprints[1];
    wave->fingerprints[1] = wave->fingerprints[0];
    wave->fingerprints[0] = fingerprint;
    return seen;
}

static void run_wave(struct engine *engine, struct wave *wave)
{
    int64_t fuel = wave->fuel;
    struct step *step = wave->resume ? wave->resume : find_block(wave, wave->pc);
    while (step)
        step = step->run(wave, step);
    engine->instructions += (uint64_t)(fuel - wave->fuel);

    if (wave->state == WAVE_PREEMPTED && goes_in_circles(wave)) {
        wave->state = WAVE_SLEEPING;
        wave->fuel = WAITING_SLICE;
    } else if (wave->state != WAVE_READY) {
        wave->fuel = TIME_SLICE;
    }
}

enum progress workgroup_run(struct engine *engine, struct workgroup *workgroup)
{
    bool working = false, waiting = false;
    while (!working && !waiting) {
        bool ran = false;
        for (unsigned i = 0; i < workgroup->wave_count; i++) {
            if (i == workgroup->started_waves && !start_wave(engine, workgroup))
                return PROGRESS_WORKING;
            struct wave *wave = workgroup->waves[i];
            if (!wave || (wave->gate && atomic_load(wave->gate) == wave->gate_closed))
                continue;
            wave->gate = NULL;
            run_wave(engine, wave);
            ran = true;
            working |= wave->state == WAVE_PREEMPTED;
            waiting |= wave->state == WAVE_SLEEPING;
            if (wave->state == WAVE_FAILED)
                return PROGRESS_WORKING;
            if (wave->state == WAVE_ENDED) {
                return_wave(engine, &workgroup->waves[i]);
                workgroup->live_waves--;
                release_barrier_if_full(workgroup);
            }
        }
        if (workgroup->live_waves == 0)
            return PROGRESS_FINISHED;
        waiting |= !ran;
    }
    return working ? PROGRESS_WORKING : PROGRESS_WAITING;
}

void workgroup_abandon(struct engine *engine, struct workgroup *workgroup)
{
    for (unsigned i = 0; i < workgroup->started_waves; i++)
        if (workgroup->waves[i])
            return_wave(engine, &workgroup->waves[i]);
}

struct step *wave_fail(struct wave *wave, const struct step *step, struct shader_result failure)
{
    failure.pc = step->pc;
    if (!failure.detail[0])
        describe_instruction(wave->engine, step->pc, failure.detail, sizeof(failure.detail));
    dispatch_stop(wave->engine->dispatch, &failure);
    wave->fuel -= step->count;
    wave->state = WAVE_FAILED;
    return NULL;
}
