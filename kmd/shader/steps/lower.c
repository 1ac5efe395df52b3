#include "kmd/shader/steps/lower.h"

#include "kmd/shader/steps/functions.h"
#include "kmd/shader/steps/lanes/lanes.h"

/* A workgroup's waves share a thread, so only wider scopes need the host's help. */
static bool needs_host_fence(const struct ir_op *op)
{
    if (op->kind == IR_FENCE)
        return op->scope >= SCOPE_DEVICE;
    return is_access(op) && is_coherent_load(&op->access);
}

static bool stores_for_other_threads(const struct ir_op *op)
{
    return is_access(op) && op->access.transfer == TRANSFER_STORE &&
           op->access.space != SPACE_LDS && op->access.space != SPACE_SCRATCH;
}

/*
 * Up to CDNA 2 and RDNA 3, a store that releases is a wait and then a plain store. So the accesses
 * before any wait must be seen ahead of the stores after it. A block may follow a wait too.
 */
static bool needs_release(const struct ir_op *op, bool *has_waited)
{
    bool needs_it = *has_waited && stores_for_other_threads(op);
    *has_waited = op->kind == IR_WAIT || (*has_waited && !needs_it);
    return needs_it;
}

static step_function *function_of(const struct ir_op *op, enum lane_width width, unsigned lanes)
{
    switch ((enum ir_kind)op->kind) {
    case IR_NOTHING:
    case IR_FENCE:
    case IR_RELEASE:
    case IR_WAIT:
        return NULL;
    case IR_LANES:
        return BY_WIDTH(width, lane_step)(op->lanes.operation);
    case IR_SCALAR:
        return scalar_step(op->scalar);
    case IR_ACCESS:
        return op->access.transfer == TRANSFER_ATOMIC
                   ? run_atomic
                   : BY_WIDTH(width, transfer_step)(&op->access, lanes);
    case IR_SCALAR_ACCESS:
        return scalar_access_step(&op->access);
    case IR_MATRIX:
        return BY_WIDTH(width, multiply_matrices);
    case IR_DOT:
        return BY_WIDTH(width, sum_dot_product);
#define KIND(kind, function)                                                                       \
    case IR_##kind:                                                                                \
        return run_##function
        KIND(SET_ROUNDING, set_rounding);
        KIND(LANE_TABLE, lane_table);
        KIND(GATHER_LANES, gather_lanes);
        KIND(SCATTER_LANES, scatter_lanes);
        KIND(READ_LANE, read_lane);
        KIND(READ_FIRST_LANE, read_first_lane);
        KIND(WRITE_LANE, write_lane);
        KIND(TRANSPOSE, transpose);
        KIND(READ_INDEXED, read_indexed);
        KIND(WRITE_INDEXED, write_indexed);
        KIND(CONVERT_SCALED, convert_scaled);
        KIND(MATRIX_SOURCE, matrix_source);
        KIND(TYPED_ACCESS, typed_access);
        KIND(IMAGE_ACCESS, image_access);
        KIND(READ_CLOCK, read_clock);
        KIND(INTERRUPT, interrupt);
        KIND(BARRIER_SIGNAL, barrier_signal);
        KIND(BARRIER_WAIT, barrier_wait);
        KIND(GLOBAL_SYNC, global_sync);
        KIND(SLEEP, sleep);
        KIND(INVALIDATE_CODE, invalidate_code);
        KIND(BRANCH, branch);
        KIND(JUMP, jump);
        KIND(JUMP_INDIRECT, jump_indirect);
        KIND(TRAP, trap);
        KIND(END, end);
    }
    return NULL;
}

struct output {
    struct step *steps; /* or NULL */
    size_t count;
    struct step discarded;
};

static struct step *add_step(struct output *out, step_function *run, struct ir_op op)
{
    struct step *step = out->steps ? &out->steps[out->count] : &out->discarded;
    out->count++;
    *step = (struct step){.run = run, .op = op};
    return step;
}

/* A step of op's instruction that stands for no operation of the translator's. */
static void add_before(struct output *out, step_function *run, enum ir_kind kind,
                       const struct ir_op *op)
{
    struct step *step =
        add_step(out, run, (struct ir_op){.pc = op->pc, .count = op->count, .kind = kind});
    if (kind == IR_FENCE)
        step->op.scope = SCOPE_SYSTEM;
}

/* Returns whether the observer wants one. */
static bool add_hook(struct output *out, struct shader_observer *observer, const struct ir_op *op,
                     struct op_position position)
{
    struct step hook = {.op = {.pc = op->pc, .count = op->count, .kind = IR_NOTHING}};
    hook.run = observer->choose_hook(observer, op, position, hook_notes(&hook));
    if (hook.run)
        add_step(out, hook.run, hook.op)->owner = observer;
    return hook.run != NULL;
}

size_t lower_to_steps(struct lowering *lowering, const struct ir_op *ops, size_t count,
                      unsigned lanes, struct step *steps)
{
    struct output out = {.steps = steps};
    bool has_waited = true;
    for (size_t i = 0; i < count; i++) {
        const struct ir_op *op = &ops[i];
        struct op_position position = {ops, op->count != (i ? op[-1].count : 0), NULL};
        if (lowering->instructions && op->count)
            position.instruction = &lowering->instructions[op->count - 1];
        if (lowering->shuffles && position.is_first && op->counters)
            add_before(&out, run_shuffle_point, IR_NOTHING, op);
        if (needs_host_fence(op))
            add_before(&out, run_fence, IR_FENCE, op);
        if (lowering->host_reorders && needs_release(op, &has_waited))
            add_before(&out, run_release, IR_RELEASE, op);

        bool has_hook = false;
        for (unsigned n = 0; n < lowering->observers.count; n++)
            has_hook |= add_hook(&out, lowering->observers.items[n], op, position);
        step_function *run = function_of(op, lowering->width, lanes);
        if (!run && !has_hook)
            continue;
        struct step *step = add_step(&out, run ? run : next_step, *op);
        if (steps && is_access(op))
            step->site =
                (struct site){(uint16_t)(lowering->next_site++ % SPAN_SITES),
                              op->access.transfer >= TRANSFER_STORE ? SITE_WRITES : SITE_READS};
    }
    return out.count;
}
