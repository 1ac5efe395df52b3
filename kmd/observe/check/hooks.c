#include "kmd/observe/check/hooks.h"

#include <stdlib.h>
#include <string.h>

#include "kmd/base/fence.h"
#include "kmd/observe/check/bounds.h"
#include "kmd/observe/check/quick_loads.h"
#include "kmd/observe/check/state.h"
#include "kmd/shader/wave/lockstep.h"

enum {
    NOTED_WORDS = 6,
    CALL_SIZE = 4, /* bytes, of s_call and s_swappc */
};

/* The registers of an operation, so that one test tells that none of them needs a look. */
struct __attribute__((packed, aligned(4), may_alias)) notes {
    uint64_t masks[NOTED_WORDS];
    uint8_t indices[NOTED_WORDS];
    uint8_t count;
    bool is_incomplete;
    bool begins_instruction;
    bool continues_item; /* see init.h */
};
_Static_assert(sizeof(struct notes) <= HOOK_NOTES_SIZE, "a hook has no room for its notes");

struct concerns {
    uint64_t pending, undefined, undeclared;
};

ALWAYS_INLINE struct concerns concerns_of(const struct checked_wave *checked,
                                          const struct notes *notes)
{
    uint64_t unknown = notes->is_incomplete;
    struct concerns concerns = {unknown, unknown, unknown};
    for (unsigned i = 0; i < notes->count; i++) {
        concerns.pending |= checked->pending.words[notes->indices[i]] & notes->masks[i];
        concerns.undefined |= checked->undefined.words[notes->indices[i]] & notes->masks[i];
        concerns.undeclared |=
            checked->dispatch->undeclared.words[notes->indices[i]] & notes->masks[i];
    }
    return concerns;
}

ALWAYS_INLINE void check_registers(struct checked_wave *checked, const struct ir_op *op,
                                   const struct notes *notes, struct concerns concerns)
{
    if (unlikely(concerns.pending | concerns.undeclared)) {
        struct register_uses uses;
        find_register_uses(op, checked->wave, &uses);
        if (concerns.undeclared)
            check_declared(checked, op, &uses);
        if (concerns.pending)
            check_pending(checked, op, notes->begins_instruction, &uses);
    }
    if (op->counters && is_checked(checked, CHECK_WAIT))
        note_counted(checked, op, notes->begins_instruction);
}

__attribute__((noinline)) static struct step *check_computation(struct wave *wave,
                                                                struct step *hook)
{
    struct checked_wave *checked = wave->observer_state;
    struct step *step = hook + 1;
    struct concerns concerns = concerns_of(checked, hook_notes(hook));
    check_registers(checked, &step->op, hook_notes(hook), concerns);
    if (!concerns.undefined || !checked->init.twin.wave)
        return next_step(wave, hook);
    struct register_uses uses;
    find_register_uses(&step->op, wave, &uses);
    run_with_twin(checked, step, &uses);
    check_branch(checked, step->op.pc, (struct registers){CODE_EXEC, wave->lanes / HALF_LANES});
    return next_step(wave, step);
}

static struct step *before_computation(struct wave *wave, struct step *hook)
{
    struct concerns concerns = concerns_of(wave->observer_state, hook_notes(hook));
    if (unlikely(concerns.pending | concerns.undefined | concerns.undeclared))
        return check_computation(wave, hook);
    return next_step(wave, hook);
}

/* A fault would end the run, and hide the findings that are still to come. */
static bool run_without_lanes(struct wave *wave, const struct step *step, uint64_t lanes)
{
    if (step->op.kind == IR_SCALAR_ACCESS)
        return true;
    struct step narrowed = *step;
    set_scalar_pair(wave, SCALAR_SINK, active_lanes(wave, &step->op) & ~lanes);
    narrowed.op.mask.index = SCALAR_SINK;
    wave->scalar[SCALAR_HAS_READ_MEMORY] = wave->scalar[SCALAR_HAS_READ_LDS] = false;
    return run_alone(wave, &narrowed);
}

static void refresh_zones(struct checked_workgroup *group)
{
    uint64_t generation = allocations_generation();
    if (unlikely(group->zones_generation != generation)) {
        memset(group->zones, 0, sizeof group->zones);
        group->zones_generation = generation;
    }
}

/* passed has a bit for each check that is done with it. False if the wave fails. */
static bool check_access(struct checked_wave *checked, const struct step *step,
                         const struct notes *notes, unsigned passed)
{
    const struct checked_dispatch *dispatch = checked->dispatch;
    bool follows_init = dispatch->follows_init && !(passed & 1U << CHECK_INIT);
    bool checks_races = dispatch->races && !(passed & 1U << CHECK_RACE);
    bool checks_bounds = dispatch->checks & ~passed & 1U << CHECK_MEMORY;
    struct wave *wave = checked->wave;
    struct concerns concerns = concerns_of(checked, notes);
    struct data_differences loaded;
    wave->pc = step->op.pc;
    find_pieces(&dispatch->tools, wave, &step->op, &checked->group->pieces);
    check_registers(checked, &step->op, notes, concerns);
    if (follows_init)
        check_init_of_access(checked, step, notes->continues_item, concerns.undefined, &loaded);
    uint64_t faulting = checks_bounds ? check_bounds(checked, step) : 0;
    if (checks_races)
        check_races(checked, step);

    /* A thread that sees a store must see the records made for it, on a host that reorders too. */
    host_fence(memory_order_release);
    bool has_run =
        unlikely(faulting) ? run_without_lanes(wave, step, faulting) : run_alone(wave, step);
    host_fence(memory_order_acquire);
    if (!has_run)
        return false;

    if (checks_races)
        finish_races(checked, step);
    if (follows_init)
        follow_load(checked, &step->op, &loaded);
    return true;
}

static struct step *before_access(struct wave *wave, struct step *hook)
{
    struct checked_wave *checked = wave->observer_state;
    struct step *step = hook + 1;
    if (!lockstep_allows_op(wave, &step->op))
        return pause_wave(wave, WAVE_READY, hook);
    refresh_zones(checked->group);
    struct concerns concerns = concerns_of(checked, hook_notes(hook));
    bool is_plain_load = step->op.access.transfer < TRANSFER_STORE && !concerns.undefined;
    unsigned passed = is_plain_load ? pass_load_quickly(checked, step) : 0;
    if (passed != ALL_CHECKS)
        return check_access(checked, step, hook_notes(hook), passed) ? next_step(wave, step) : NULL;
    check_registers(checked, &step->op, hook_notes(hook), concerns);
    return next_step(wave, hook);
}

static struct step *before_wait(struct wave *wave, struct step *hook)
{
    struct checked_wave *checked = wave->observer_state;
    note_wait(checked, &hook[1].op);
    if (hook[1].op.outstanding[COUNTER_STORE] == 0) {
        checked->clock.unwaited_since = 0;
        checked->clock.store_wait_pc = hook->op.pc;
    }
    return next_step(wave, hook + 1);
}

/* A jump to where a call would return to is a return. Deeper than the stack is kept, any may be. */
static void follow_calls(struct call_stack *stack, const struct ir_op *op, uint64_t target)
{
    if (op->jump.is_call) {
        if (stack->depth < MAX_CALLERS)
            stack->calls[stack->depth] = op->pc;
        stack->depth++;
    } else if (stack->depth > MAX_CALLERS ||
               (stack->depth && stack->calls[stack->depth - 1] + CALL_SIZE == target)) {
        stack->depth--;
    }
}

static void follow_synchronisation(struct checked_wave *checked, const struct ir_op *op)
{
    races_catch_up(checked);
    if (op->kind == IR_BARRIER_SIGNAL)
        clocks_signal_barrier(checked);
    else if (op->kind == IR_BARRIER_WAIT)
        clocks_await_barrier(checked);
    else if (op->kind == IR_GLOBAL_SYNC)
        clocks_global_sync(checked);
    else if (op->kind == IR_END)
        clocks_end_wave(checked);
}

/* For every other kind of operation. */
static struct step *before_control(struct wave *wave, struct step *hook)
{
    struct checked_wave *checked = wave->observer_state;
    const struct ir_op *op = &hook[1].op;
    struct concerns concerns = concerns_of(checked, hook_notes(hook));
    check_registers(checked, op, hook_notes(hook), concerns);
    if (concerns.undefined) {
        struct registers results = registers_of(&op->dst);
        check_branch(checked, op->pc, registers_of(&op->src[0]));
        FOR_EACH_REGISTER (number, results) {
            set_put(&checked->undefined, number, false);
        }
    }
    if (checked->dispatch->races)
        follow_synchronisation(checked, op);
    if (op->kind == IR_BARRIER_SIGNAL && is_checked(checked, CHECK_WAIT))
        check_waits_at_barrier(checked, op);
    if (op->kind == IR_BARRIER_SIGNAL && is_checked(checked, CHECK_BARRIER))
        check_barrier(checked, op);
    if (op->kind == IR_BRANCH && checked->dispatch->is_opencl)
        note_branch(checked, op);
    if (op->kind == IR_END && is_checked(checked, CHECK_BARRIER))
        check_wave_end(checked, op);
    if (op->kind == IR_JUMP || op->kind == IR_JUMP_INDIRECT)
        follow_calls(&checked->stack, op, scalar_source_pair(wave, op, 0));
    return next_step(wave, hook);
}

static void note_registers(struct notes *notes, const struct ir_op *op)
{
    struct register_uses uses;
    find_register_uses(op, NULL, &uses);
    struct register_set set = {0};
    for (size_t n = 0; n < ARRAY_SIZE(uses.reads) + ARRAY_SIZE(uses.writes); n++) {
        struct registers range =
            n < ARRAY_SIZE(uses.reads) ? uses.reads[n] : uses.writes[n - ARRAY_SIZE(uses.reads)];
        FOR_EACH_REGISTER (number, range) {
            set_put(&set, number, true);
        }
    }
    /* These are never of concern: an EXEC that is undefined is reported at once. */
    static const uint16_t constants[] = {CODE_EXEC, CODE_EXEC + 1, SCALAR_ONES, SCALAR_ONES + 1,
                                         FIRST_ROW_REGISTER + ROW_ZERO};
    for (size_t i = 0; i < ARRAY_SIZE(constants); i++)
        set_put(&set, constants[i], false);
    for (unsigned i = 0; i < REGISTER_SET_WORDS; i++) {
        notes->is_incomplete |= set.words[i] && notes->count == NOTED_WORDS;
        if (set.words[i] && !notes->is_incomplete) {
            notes->indices[notes->count] = (uint8_t)i;
            notes->masks[notes->count++] = set.words[i];
        }
    }
}

static step_function *choose_hook(struct shader_observer *observer, const struct ir_op *op,
                                  struct op_position position, void *room)
{
    const unsigned on_registers = 1U << CHECK_MEMORY | 1U << CHECK_INIT | 1U << CHECK_WAIT;
    struct notes *notes = room;
    notes->begins_instruction = position.is_first;
    note_registers(notes, op);
    if (is_access(op)) {
        notes->continues_item =
            op->access.transfer == TRANSFER_STORE && continues_item(op, position.block);
        return before_access;
    }
    if (op->kind == IR_WAIT)
        return before_wait;
    if (op->kind == IR_JUMP)
        return op->jump.is_call ? before_control : NULL;
    if (op->kind > IR_DOT)
        return before_control;
    if (!(CONTAINER_OF(observer, struct check_observer, base)->checks & on_registers))
        return NULL;
    return op->counters ? check_computation : notes->count ? before_computation : NULL;
}

static bool begin_workgroup(struct workgroup *workgroup, const struct wave *first)
{
    const struct checked_dispatch *dispatch = first->launch->observer_state;
    if (!workgroup->observer_state)
        workgroup->observer_state = calloc(1, sizeof(struct checked_workgroup));
    struct checked_workgroup *group = workgroup->observer_state;
    if (!group || (dispatch->races && !lds_history_reserve(&group->lds_history, first->lds_size)))
        return false;
    forget_lds_accesses(group);
    if (group->serial != dispatch->serial)
        group->input_reads = 0;
    group->serial = dispatch->serial;
    local_shadow_reset(&group->lds_shadow, first->launch->lds_size);
    group->barrier.has_ended_wave = false;
    group->waits = (struct workgroup_waits){0};
    return true;
}

static bool begin_wave(struct shader_observer *observer, struct wave *wave)
{
    (void)observer;
    unsigned index = wave->scalar[LAUNCH_WAVE_INDEX];
    if (index == 0 && !begin_workgroup(wave->workgroup, wave))
        return false;
    struct checked_workgroup *group = wave->workgroup->observer_state;
    if (!group->waves[index] && !(group->waves[index] = calloc(1, sizeof(struct checked_wave))))
        return false;

    struct checked_wave *checked = wave->observer_state = group->waves[index];
    checked->pending = checked->undefined = (struct register_set){0};
    checked->wave = wave;
    checked->group = group;
    checked->dispatch = wave->launch->observer_state;
    checked->index = index;
    checked->may_be_in_uniform_if = false;
    checked->stack.depth = 0;
    checked->init.twin.decision_pc = 0;
    if (checked->init.twin.wave)
        wave_set_lanes(checked->init.twin.wave, wave->lanes);
    local_shadow_reset(&checked->init.scratch, wave->launch->scratch_wave_size);
    clocks_begin_wave(checked);
    waits_begin_wave(&checked->waits);
    return true;
}

static void free_workgroup_state(void *state)
{
    struct checked_workgroup *group = state;
    for (unsigned i = 0; i < MAX_WORKGROUP_WAVES && group->waves[i]; i++) {
        struct wave_init *init = &group->waves[i]->init;
        if (init->twin.wave)
            wave_destroy(init->twin.wave);
        local_shadow_free(&init->scratch);
        free(group->waves[i]);
    }
    lds_history_free(&group->lds_history);
    local_shadow_free(&group->lds_shadow);
    free(group);
}

void check_observer_init(struct check_observer *observer, unsigned checks)
{
    *observer =
        (struct check_observer){{choose_hook, begin_wave, free_workgroup_state, false}, checks};
}
