/* Takes turns among the waves of one workgroup. */
#include <stdlib.h>

#include "kmd/base/log.h"
#include "kmd/shader/exec/engine.h"
#include "kmd/shader/jit/jit.h"
#include "kmd/shader/steps/fetch.h"
#include "kmd/shader/wave/lockstep.h"

enum {
    WAITING_SLICE = 1 << 8, /* for a wave that was last seen going round in a circle */
};

static uint64_t mix_words(uint64_t hash, const uint32_t *words, size_t count)
{
    uint32_t sums[HALF_LANES] = {0};
    for (size_t first = 0; first < count; first += HALF_LANES)
        for (size_t i = 0; i < HALF_LANES; i++)
            sums[i] = sums[i] * 33 + words[first + i];
    for (size_t i = 0; i < HALF_LANES; i++)
        hash = (hash ^ sums[i]) * 0x100000001b3;
    return hash;
}

/* A wave that is back at the same place with the same registers is polling memory. */
static bool goes_in_circles(struct wave *wave, size_t vgpr_count)
{
    uint64_t fingerprint = mix_words(wave->resume->op.pc, wave->scalar, SCALAR_SCC);
    fingerprint = mix_words(fingerprint, row_at(wave, ROW_VGPR), vgpr_count * wave->lanes);
    fingerprint = mix_words(fingerprint, wave->affine_bases, vgpr_count);
    bool seen = fingerprint == wave->fingerprints[0] || fingerprint == wave->fingerprints[1];
    wave->fingerprints[1] = wave->fingerprints[0];
    wave->fingerprints[0] = fingerprint;
    return seen;
}

static void report_failure(struct engine *engine, struct wave *wave)
{
    if (!wave->failure.detail[0])
        describe_instruction(wave->device->isa, &engine->spans, &wave->failure);
    if (!wave->failure.has_work_item)
        wave_blame_lane(wave, first_active_lane(wave));
    dispatch_stop(engine->dispatch, &wave->failure);
}

void engine_report_host_fault(struct engine *engine, const struct host_fault *fault)
{
    struct wave *wave = engine->running;
    uint64_t pc, address;
    if (!find_gpu_address(&engine->spans, fault->address, &address)) {
        log_error("the executor touched %#lx, which is not the GPU's memory", fault->address);
        abort();
    }
    pc = wave->pc;
    jit_find_access(engine->dispatch->code->jit, fault->instruction, &pc);
    wave->unwritten = NULL;
    wave_fail(wave, pc, memory_fault(address, fault->is_write ? MEMORY_WRITE : MEMORY_READ));
    report_failure(engine, wave);
}

/* Machine code may have run several waves in these registers, from wave number first on. Accounts
 * for those that have ended, and returns the number of the one that is there now. */
static unsigned count_chained_waves(struct workgroup *workgroup, struct wave *wave, unsigned first)
{
    unsigned index = wave->scalar[LAUNCH_WAVE_INDEX];
    wave->next_wave = NULL;
    if (index == first)
        return index;
    for (unsigned i = first; i < index; i++)
        workgroup->waves[i] = NULL;
    workgroup->waves[index] = wave;
    workgroup->started_waves = index + 1;
    workgroup->live_waves -= index - first;
    release_barrier_if_full(workgroup);
    return index;
}

ALWAYS_INLINE void run_wave(struct engine *engine, struct wave *wave)
{
    int64_t fuel = wave->fuel;
    struct step *step = wave->resume;
    if (unlikely(!step)) {
        struct block *block = find_block_for(wave, wave->pc);
        step = block ? block->steps : NULL;
    }
    engine->running = wave;
    lockstep_begin_turn(wave);
    wave->workgroup->instructions += (uint64_t)fuel;
    while (step)
        step = step->run(wave, step);
    wave->workgroup->instructions -= (uint64_t)wave->fuel;
    engine->instructions += (uint64_t)(fuel - wave->fuel);
}

/* For a wave that neither has ended nor merely lets the others catch up. */
static enum progress end_slice(struct engine *engine, struct wave *wave)
{
    if (wave->state == WAVE_FAILED)
        report_failure(engine, wave);
    if (wave->state == WAVE_STOPPED)
        dispatch_stop(engine->dispatch,
                      &(struct shader_result){.status = SHADER_STOPPED, .pc = wave->resume->op.pc});
    bool polls =
        wave->state == WAVE_PREEMPTED && goes_in_circles(wave, engine->dispatch->grid.vgpr_count);
    wave->is_polling = polls;
    wave->fuel = polls ? WAITING_SLICE : TIME_SLICE;
    return polls || wave->state == WAVE_SLEEPING ? PROGRESS_WAITING : PROGRESS_WORKING;
}

ALWAYS_INLINE void end_wave(struct engine *engine, struct workgroup *workgroup, unsigned index)
{
    engine_retire_wave(engine, workgroup->waves[index]);
    workgroup->waves[index] = NULL;
    workgroup->live_waves--;
    release_barrier_if_full(workgroup);
}

/* It must run at once, up to its first access: a wave that has not run cannot be stopped. */
static struct wave *start_with_garbage(struct engine *engine, struct workgroup *workgroup)
{
    struct wave *wave = engine_start_wave(engine, workgroup);
    if (wave) {
        engine->running = wave;
        fill_with_garbage(&engine->dispatch->shuffle, wave, &engine->dispatch->grid);
        wave->accesses_left = 0;
    }
    return wave;
}

enum progress engine_run_random_wave(struct engine *engine, struct workgroup *workgroup)
{
    bool starts = workgroup->started_waves < workgroup->wave_count;
    struct wave *wave = starts ? start_with_garbage(engine, workgroup)
                               : choose_wave(&engine->dispatch->shuffle, workgroup);
    if (!wave)
        return starts ? PROGRESS_WORKING : PROGRESS_WAITING;
    wave->awaited_phase = NULL;
    workgroup->horizon = NO_HORIZON;
    run_wave(engine, wave);
    if (wave->state == WAVE_READY)
        return wave->is_polling ? PROGRESS_WAITING : PROGRESS_WORKING;
    if (wave->state != WAVE_ENDED)
        return end_slice(engine, wave);
    end_wave(engine, workgroup, wave->scalar[LAUNCH_WAVE_INDEX]);
    return workgroup->live_waves ? PROGRESS_WORKING : PROGRESS_FINISHED;
}

enum progress engine_run_workgroup(struct engine *engine, struct workgroup *workgroup)
{
    bool working = false, waiting = false;
    while (!working && !waiting) {
        bool ran = false;
        workgroup->horizon = NO_HORIZON;
        for (unsigned i = 0; i < workgroup->wave_count; i++) {
            if (i == workgroup->started_waves && !engine_start_wave(engine, workgroup))
                return PROGRESS_WORKING;
            struct wave *wave = workgroup->waves[i];
            if (!wave || wave_is_blocked(wave))
                continue;
            wave->awaited_phase = NULL;
            run_wave(engine, wave);
            i = count_chained_waves(workgroup, wave, i);
            ran = true;
            if (wave->state == WAVE_ENDED) {
                end_wave(engine, workgroup, i);
            } else if (wave->state != WAVE_READY) {
                enum progress progress = end_slice(engine, wave);
                working |= progress == PROGRESS_WORKING;
                waiting |= progress == PROGRESS_WAITING;
                if (wave->state == WAVE_FAILED || wave->state == WAVE_STOPPED)
                    return PROGRESS_WORKING;
            }
        }
        if (workgroup->live_waves == 0)
            return PROGRESS_FINISHED;
        waiting |= !ran;
    }
    return working ? PROGRESS_WORKING : PROGRESS_WAITING;
}
