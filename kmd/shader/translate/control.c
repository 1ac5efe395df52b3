/* Jumps, calls and whatever else makes a wave stop. */
#include "kmd/shader/translate/families.h"

enum {
    TRAP_FOR_DEBUGGER = 3
};

static uint64_t next_pc(const struct translator *t)
{
    return t->pc + t->instruction->size;
}

static uint64_t branch_target(const struct translator *t)
{
    return next_pc(t) + (uint64_t)((int64_t)t->instruction->immediate * 4);
}

#define IF_SET 0x100

static void branch_on(struct translator *t, unsigned condition)
{
    unsigned tested = condition & ~IF_SET;
    struct ir_op *op = emit(t, IR_BRANCH);
    op->src[0] = tested == SCALAR_SCC ? in_scalar(tested) : in_mask(t, tested);
    op->jump.target = branch_target(t);
    op->jump.mode = t->mode;
    op->jump.if_zero = !(condition & IF_SET);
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
    emit_jump(t, branch_target(t))->jump.is_call = is_call;
}

static void set_pc(struct translator *t, unsigned is_call)
{
    struct operand target = compute_scalar(
        t, SCALAR_OP_andn264, source_operand(t, t->instruction->src[0], KIND_U64), constant(3));
    if (is_call)
        save_return_address(t, 0);
    struct ir_op *op = emit(t, IR_JUMP_INDIRECT);
    op->src[0] = target;
    op->src[1] = constant(t->mode);
    op->jump.is_call = is_call;
}

static void emit_alone(struct translator *t, unsigned kind)
{
    emit(t, kind);
}

/* With no debugger, the runtime's trap handler steps over a debug trap. */
static void trap(struct translator *t, unsigned unused)
{
    (void)unused;
    uint8_t id = (uint8_t)t->instruction->immediate;
    if (id != TRAP_FOR_DEBUGGER)
        emit(t, IR_TRAP)->trap_id = id;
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
    {"s_endpgm s_endpgm_saved s_endpgm_ordered_ps_done", emit_alone, IR_END},
    {"s_sleep s_sleep_var", emit_alone, IR_SLEEP},
    {"s_trap", trap, 0},
};

bool translate_control(struct translator *t)
{
    return TRANSLATE_SPECIAL(t, rows);
}
