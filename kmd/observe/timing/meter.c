/* The meter's hooks: one for each instruction, and one for each operation that needs a look. */
#include "kmd/observe/timing/meter_state.h"
#include "kmd/shader/wave/lockstep.h"

struct __attribute__((packed, aligned(4), may_alias)) notes {
    struct instruction_cost cost;
    struct alu_operands operands;
    uint8_t size, counters;
    bool counts_instruction;
    bool is_vector;
    bool moves_lanes; /* an LDS instruction that reaches no memory, such as ds_bpermute */
};
_Static_assert(sizeof(struct notes) <= HOOK_NOTES_SIZE, "the notes must fit in a hook");

static void open_window(struct wave_meter *meter, uint64_t pc)
{
    meter->loop_pc = pc;
    meter->counts_before_window = meter->counts;
    meter->window_start = meter->clock->now;
}

/*
 * At a jump back to pc. The window opens in the second half of what is watched, and closes at the
 * same place in the loop, unless that takes too long to come round.
 */
static bool has_seen_enough(struct wave_meter *meter, uint64_t pc)
{
    uint64_t watched = meter->run->watched_instructions;
    if (!watched || meter->instructions < watched / 2)
        return false;
    if (!meter->loop_pc) {
        open_window(meter, pc);
        return false;
    }
    return meter->instructions >= (pc == meter->loop_pc ? watched : 2 * watched);
}

/* False if the wave is to be cut short. */
__attribute__((noinline)) static bool time_arrival(struct wave_meter *meter, uint64_t pc)
{
    struct wave_clock *clock = meter->clock;
    if (meter->is_at_barrier)
        clock->now = later_of(clock->now, meter->workgroup->barrier_full[meter->barriers % 2]);
    meter->is_at_barrier = false;
    if (pc != meter->next_pc)
        clock->now = delayed(clock->now, jump_cycles(meter->run->hardware));
    meter->is_cut_short = pc < meter->next_pc && has_seen_enough(meter, pc);
    return !meter->is_cut_short;
}

/* False if the wave is to be cut short. */
ALWAYS_INLINE bool count_instruction(struct wave *wave, struct step *hook)
{
    const struct notes *notes = hook_notes(hook);
    struct wave_meter *meter = wave->meter_state;
    struct cycles cycles = notes->cost.cycles[wave->lanes / MAX_LANES];
    if (meter->clock) {
        uint64_t pc = hook->op.pc;
        if (unlikely(pc != meter->next_pc || meter->is_at_barrier) && !time_arrival(meter, pc))
            return false;
        meter->next_pc = pc + notes->size;
        meter->instructions++;
        struct alu_operands operands = notes->operands;
        clock_issue(meter->clock, cycles, &operands);
    }
    uint64_t *counts = meter->counts.of;
    counts[notes->cost.kind]++;
    if (notes->is_vector) {
        uint64_t all = low_mask(wave->lanes), active = scalar_pair(wave, CODE_EXEC) & all;
        counts[COUNT_ACTIVE_LANES] +=
            active == all ? wave->lanes : (unsigned)__builtin_popcountll(active);
        counts[COUNT_ALL_LANES] += wave->lanes;
        counts[COUNT_VECTOR_CYCLES] += cycles.vector;
        counts[COUNT_MATRIX_CYCLES] += cycles.matrix;
    }
    return true;
}

static struct step *on_instruction(struct wave *wave, struct step *hook)
{
    return count_instruction(wave, hook) ? next_step(wave, hook)
                                         : pause_wave(wave, WAVE_ENDED, NULL);
}

static void reach_barrier(struct wave_meter *meter)
{
    meter->counts.of[COUNT_BARRIERS]++;
    struct moment *full = &meter->workgroup->barrier_full[++meter->barriers % 2];
    if (meter->clock)
        *full = later_of(*full, meter->clock->now);
}

/* In a dry run, a wave that stalls lets the others go on, so that they share lines as on a card. */
static struct step *wait_for_counters(struct wave *wave, struct step *hook, const struct ir_op *op)
{
    struct wave_meter *meter = wave->meter_state;
    uint64_t before = meter->clock->now.cycle[FROM_MEMORY];
    clock_wait(meter->clock, op->outstanding);
    bool yields = meter->run->watched_instructions && op->outstanding[COUNTER_LOAD] != NO_WAIT &&
                  meter->clock->now.cycle[FROM_MEMORY] > before;
    return yields ? pause_wave(wave, WAVE_READY, hook + 1) : next_step(wave, hook);
}

static struct step *time_operation(struct wave *wave, struct step *hook, struct step *step)
{
    struct wave_meter *meter = wave->meter_state;
    switch (step->op.kind) {
    case IR_WAIT:
        return wait_for_counters(wave, hook, &step->op);
    case IR_BARRIER_WAIT:
        meter->is_at_barrier = true;
        break;
    case IR_READ_CLOCK:
        meter->has_read_clock = true;
        meter->run->reads_clock = true;
        break;
    case IR_SLEEP:
        /* A wave that sleeps until the clock has advanced need not nap on the host. */
        if (meter->has_read_clock) {
            meter->has_read_clock = false;
            return next_step(wave, step);
        }
        break;
    case IR_END:
        clock_wait(meter->clock, (const uint8_t[COUNTER_COUNT]){0});
        break;
    default:
        break;
    }
    return next_step(wave, hook);
}

/* What adds to a counter takes at least as long as LDS does. */
static void begin_outstanding(struct wave_meter *meter, const struct notes *notes, unsigned lanes)
{
    if (notes->moves_lanes)
        meter->counts.of[COUNT_LDS_CYCLES] += 2 * lanes / HALF_LANES;
    if (meter->clock)
        clock_add_outstanding(meter->clock, notes->counters,
                              delayed(meter->clock->now, meter->run->hardware->lds_latency));
}

static struct step *on_operation(struct wave *wave, struct step *hook)
{
    const struct notes *notes = hook_notes(hook);
    struct wave_meter *meter = wave->meter_state;
    struct step *step = hooked_step(hook);
    if (!lockstep_allows_op(wave, &step->op))
        return pause_wave(wave, WAVE_READY, hook);
    if (notes->counts_instruction) {
        if (!count_instruction(wave, hook))
            return pause_wave(wave, WAVE_ENDED, NULL);
        begin_outstanding(meter, notes, wave->lanes);
    }
    if (step->op.kind == IR_BARRIER_SIGNAL)
        reach_barrier(meter);
    if (!is_access(&step->op))
        return meter->clock ? time_operation(wave, hook, step) : next_step(wave, hook);
    struct moment done = meter_access(meter, wave, &step->op);
    if (meter->clock)
        clock_prolong_outstanding(meter->clock, notes->counters, done);
    return next_step(wave, hook);
}

static bool needs_a_look(const struct ir_op *op)
{
    switch (op->kind) {
    case IR_WAIT:
    case IR_BARRIER_SIGNAL:
    case IR_BARRIER_WAIT:
    case IR_READ_CLOCK:
    case IR_SLEEP:
    case IR_END:
        return true;
    default:
        return is_access(op);
    }
}

/*
 * An instruction counts at its first access if it has one: a wave may be parked there, and would
 * then begin the instruction again.
 */
static const struct ir_op *counted_operation(const struct ir_op *op, const struct ir_op *block)
{
    const struct ir_op *first = op;
    while (first > block && first[-1].count == op->count)
        first--;
    for (op = first; op->count == first->count && !ends_block(op); op++)
        if (is_access(op))
            return op;
    return first;
}

static step_function *choose_hook(struct shader_observer *observer, const struct ir_op *op,
                                  struct op_position position, void *room)
{
    const struct instruction *instruction = position.instruction;
    bool counts = instruction && op == counted_operation(op, position.block);
    if (!counts && !needs_a_look(op))
        return NULL;
    struct notes *notes = room;
    *notes = (struct notes){.counters = op->counters, .counts_instruction = counts};
    if (!counts)
        return on_operation;
    notes->cost = cost_of(&CONTAINER_OF(observer, struct meter, base)->hardware, instruction);
    enum count kind = notes->cost.kind;
    notes->operands = alu_operands_of(instruction);
    notes->size = (uint8_t)instruction->size;
    notes->is_vector = kind <= COUNT_MATRIX || kind == COUNT_VECTOR_MEMORY || kind == COUNT_LDS;
    notes->moves_lanes = kind == COUNT_LDS && !is_access(op);
    return needs_a_look(op) || (op->counters && op->kind != IR_NOTHING) ? on_operation
                                                                        : on_instruction;
}

void meter_init(struct meter *meter, const struct hardware *hardware)
{
    *meter =
        (struct meter){{.choose_hook = choose_hook, .begin_wave = meter_begin_wave}, *hardware};
}
