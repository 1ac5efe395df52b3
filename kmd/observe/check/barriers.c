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

static uint64_t missing_lanes(const struct wave *wave)
{
    return scalar_pair(wave, LAUNCH_EXEC) & ~scalar_pair(wave, CODE_EXEC);
}

/* A card counts only waves, and only those that have not ended. OpenCL asks for more. */
static void report_absence(const struct checked_wave *checked, struct place barrier,
                           struct place absent)
{
    struct finding finding = {CHECK_BARRIER, checked->dispatch->kernel, barrier,
                              "this work-item does not reach it", absent};
    report_finding(&finding, "only some work-items of a workgroup reach a barrier");
}

/*
 * Where an inner and an outer `if` end together, the compiler restores EXEC once, after a barrier
 * that lies between the two ends. So EXEC says nothing inside an `if` that every lane has entered.
 */
void note_branch(struct checked_wave *checked, const struct ir_op *branch)
{
    checked->may_be_in_uniform_if |=
        branch->src[0].index == CODE_EXEC && !missing_lanes(checked->wave);
}

static void check_lanes(const struct checked_wave *checked, const struct ir_op *signal)
{
    uint64_t missing = missing_lanes(checked->wave);
    if (missing && !checked->may_be_in_uniform_if)
        report_absence(
            checked, place_of_wave(checked, signal->pc),
            finding_in_lane(checked, CHECK_BARRIER, signal->pc, (unsigned)__builtin_ctzll(missing))
                .place);
}

void check_barrier(struct checked_wave *checked, const struct ir_op *signal)
{
    struct workgroup_barrier *barrier = &checked->group->barrier;
    if (checked->dispatch->is_opencl)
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
