#include "kmd/observe/check/barriers.h"

#include <string.h>

#include "kmd/observe/check/state.h"

static bool have_same_callers(const struct call_stack *a, const struct call_stack *b)
{
    return a->depth == b->depth &&
           memcmp(a->calls, b->calls, min_u64(a->depth, MAX_CALLERS) * sizeof *a->calls) == 0;
}

static struct place place_of_wave(const struct checked_wave *checked, uint64_t pc)
{
    return (struct place){pc, &checked->stack, PLACE_OF_WAVE, wave_work_item(checked->wave, 0)};
}

/* HIP lets a thread end while the others go on to a barrier. OpenCL does not. */
static void report_absence(const struct checked_wave *checked, struct place barrier,
                           struct place absent)
{
    struct finding finding = {CHECK_BARRIER, checked->dispatch->kernel, barrier,
                              "this work-item does not reach it", absent};
    report_finding(&finding, "only some work-items of a workgroup reach a barrier");
}

/* A lane that has left early never comes back, so one that does has gone around a barrier. */
static void check_lanes(struct checked_wave *checked, const struct ir_op *signal)
{
    const struct wave *wave = checked->wave;
    uint64_t launched = scalar_pair(wave, LAUNCH_EXEC),
             active = scalar_pair(wave, CODE_EXEC) & launched;
    uint64_t returned = active & ~checked->barrier_lanes;
    checked->barrier_lanes = active;
    if (checked->dispatch->is_opencl && active != launched) {
        struct place absent = place_of_wave(checked, signal->pc);
        absent.detail = PLACE_OF_THREAD;
        absent.item = wave_work_item(wave, (unsigned)__builtin_ctzll(launched & ~active));
        report_absence(checked, place_of_wave(checked, signal->pc), absent);
    } else if (returned && !checked->dispatch->is_opencl) {
        struct finding finding = finding_in_lane(checked, CHECK_BARRIER, signal->pc,
                                                 (unsigned)__builtin_ctzll(returned));
        finding.other_role = "its wave passed this one without it";
        finding.other = (struct place){.pc = checked->barrier_pc, .detail = PLACE_OF_CODE};
        report_finding(&finding, "a thread reaches a barrier after it has missed one");
    }
    checked->barrier_pc = signal->pc;
}

void check_barrier(struct checked_wave *checked, const struct ir_op *signal)
{
    struct workgroup_barrier *barrier = &checked->group->barrier;
    check_lanes(checked, signal);
    if (checked->wave->workgroup->waves_at_barrier == 0) {
        barrier->first = place_of_wave(checked, signal->pc);
        barrier->stack = checked->stack;
        barrier->first.stack = &barrier->stack;
        if (barrier->has_ended_wave && checked->dispatch->is_opencl)
            report_absence(checked, barrier->first, barrier->end);
    } else if (barrier->first.pc != signal->pc ||
               !have_same_callers(&barrier->stack, &checked->stack)) {
        struct finding finding = {CHECK_BARRIER, checked->dispatch->kernel,
                                  place_of_wave(checked, signal->pc), "another wave is at this one",
                                  barrier->first};
        report_finding(&finding, "waves of a workgroup meet at different barriers");
    }
}

void check_wave_end(struct checked_wave *checked, const struct ir_op *end)
{
    struct workgroup_barrier *barrier = &checked->group->barrier;
    if (barrier->has_ended_wave || !checked->dispatch->is_opencl)
        return;
    barrier->has_ended_wave = true;
    barrier->end = place_of_wave(checked, end->pc);
    barrier->end.stack = NULL;
    if (checked->wave->workgroup->waves_at_barrier)
        report_absence(checked, barrier->first, barrier->end);
}
