/* Jumps, calls and whatever else makes a wave stop. */
#include "kmd/shader/ops/control.h"

#include "kmd/shader/code_cache.h"
#include "kmd/shader/ops/families.h"

enum {
    TRAP_FOR_DEBUGGER = 3
};

static struct step *stop_at(struct wave *wave, enum wave_state state, uint64_t pc,
                            struct step *block)
{
    wave->state = state;
    wave->pc = pc;
    wave->resume = block;
    return NULL;
}

struct step *pause_at(struct wave *wave, struct step *step, enum wave_state state, uint64_t pc)
{
    wave->fuel -= step->count;
    return stop_at(wave, wave->fuel < 0 ? WAVE_PREEMPTED : state, pc, NULL);
}

struct step *jump_to(struct wave *wave, struct step *step, uint64_t pc)
{
    wave->fuel -= step->count;
    return wave->fuel < 0 ? stop_at(wave, WAVE_PREEMPTED, pc, NULL) : find_block(wave, pc);
}

__attribute__((noinline)) static struct step *link_jump(struct wave *wave, struct step *step)
{
    return step->jump.link = find_block(wave, step->jump.target);
}

struct step *take_jump(struct wave *wave, struct step *step)
{
    wave->fuel -= step->count;
    if (unlikely(wave->fuel < 0))
        return stop_at(wave, WAVE_PREEMPTED, step->jump.target, step->jump.link);
    return likely(step->jump.link) ? step->jump.link : link_jump(wave, step);
}

struct step *yield(struct wave *wave, struct step *step, enum wave_state state)
{
    wave->fuel -= step->count;
    if (!step->jump.link && !link_jump(wave, step))
        return NULL;
    return stop_at(wave, wave->fuel < 0 && state == WAVE_READY ? WAVE_PREEMPTED : state,
                   step->jump.target, step->jump.link);
}

static uint64_t next_pc(const struct translator *t)
{
    return t->pc + t->instruction->size;
}

static uint64_t branch_target(const struct translator *t)
{
    return next_pc(t) + (uint64_t)((int64_t)t->instruction->immediate * 4);
}

struct step *emit_exit(struct translator *t, step_function *run)
{
    struct step *step = emit(t, run);
    step->jump.target = next_pc(t);
    t->ended = true;
    return step;
}

void emit_jump(struct translator *t, uint64_t target)
{
    emit(t, take_jump)->jump.target = target;
    t->ended = true;
}

static struct step *jump_if_zero(struct wave *wave, struct step *step)
{
    return wave->scalar[step->src[0]] | wave->scalar[step->src[1]] ? next_step(wave, step)
                                                                   : take_jump(wave, step);
}

static struct step *jump_unless_zero(struct wave *wave, struct step *step)
{
    return wave->scalar[step->src[0]] | wave->scalar[step->src[1]] ? take_jump(wave, step)
                                                                   : next_step(wave, step);
}

#define IF_SET 0x100

/* The block goes on past it, as the way not taken. */
static void branch_on(struct translator *t, unsigned condition)
{
    unsigned tested = condition & ~IF_SET;
    struct step *step = emit(t, condition & IF_SET ? jump_unless_zero : jump_if_zero);
    step->src[0] = tested;
    step->src[1] = tested + (tested != SCALAR_SCC && t->lanes == MAX_LANES);
    step->jump.target = branch_target(t);
}

static void save_return_address(struct translator *t, unsigned unused)
{
    (void)unused;
    emit_scalar_move(t, scalar_destination(t, t->instruction->dst, 2), constant(next_pc(t)), 2);
}

static void branch(struct translator *t, unsigned is_call)
{
    if (is_call)
        save_return_address(t, 0);
    emit_jump(t, branch_target(t));
}

static struct step *jump_indirectly(struct wave *wave, struct step *step)
{
    return jump_to(wave, step, scalar_pair(wave, step->src[0]) & ~(uint64_t)3);
}

static void set_pc(struct translator *t, unsigned is_call)
{
    uint8_t target = temporary_pair(t);
    emit_scalar_move(t, target, source_operand(t, t->instruction->src[0], KIND_U64), 2);
    if (is_call)
        save_return_address(t, 0);
    emit_exit(t, jump_indirectly)->src[0] = target;
}

static struct step *end_wave(struct wave *wave, struct step *step)
{
    wave->fuel -= step->count;
    wave->state = WAVE_ENDED;
    return NULL;
}

static struct step *sleep_wave(struct wave *wave, struct step *step)
{
    return yield(wave, step, WAVE_SLEEPING);
}

static void end_or_sleep(struct translator *t, unsigned sleeps)
{
    emit_exit(t, sleeps ? sleep_wave : end_wave)->role = sleeps ? ROLE_OPAQUE : ROLE_END;
}

static struct step *raise_trap(struct wave *wave, struct step *step)
{
    return wave_fail(wave, step,
                     (struct shader_result){.status = SHADER_TRAP, .trap_id = step->option});
}

/* With no debugger, the runtime's trap handler steps over a debug trap. */
static void trap(struct translator *t, unsigned unused)
{
    (void)unused;
    uint8_t id = (uint8_t)t->instruction->immediate;
    if (id != TRAP_FOR_DEBUGGER)
        emit_exit(t, raise_trap)->option = id;
}

static const struct special_row rows[] = {
    {"s_branch", branch, false},
    {"s_call_b64", branch, true},
    {"s_cbranch_scc0", branch_on, SCALAR_SCC},
    {"s_cbranch_scc1", branch_on, SCALAR_SCC | IF_SET},
    {"s_cbranch_vccz", branch_on, CODE_VCC},
    {"s_cbranch_vccnz", branch_on, CODE_VCC | IF_SET},
    {"s_cbranch_execz", branch_on, CODE_EXEC},
    {"s_cbranch_execnz", branch_on, CODE_EXEC | IF_SET},
    {"s_getpc_b64", save_return_address, 0},
    {"s_setpc_b64", set_pc, false},
    {"s_swappc_b64", set_pc, true},
    {"s_endpgm s_endpgm_saved s_endpgm_ordered_ps_done", end_or_sleep, false},
    {"s_sleep s_sleep_var", end_or_sleep, true},
    {"s_trap", trap, 0},
};

bool translate_control(struct translator *t)
{
    return TRANSLATE_SPECIAL(t, rows);
}
