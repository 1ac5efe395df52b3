/* Follows a wave's path through blocks. */
#include "kmd/shader/ir/sum_rule.h"
#include "kmd/shader/jit/exits.h"
#include "kmd/shader/jit/lockstep.h"
#include "kmd/shader/jit/operations.h"

enum {
    MAX_TRACE_BLOCKS = 32,
    SPARE_NODES = MAX_NODES / 4, /* for one more instruction, and the exits */
    SPARE_PATTERNS = MAX_PATTERNS / 4,
};

struct walk {
    struct trace *trace;
    struct position at;
    unsigned steps_taken;
    unsigned instructions; /* of the blocks that it has left */
    bool has_gone_back;
    struct {
        uint64_t first, last;
    } covered[MAX_TRACE_BLOCKS]; /* addresses */
    unsigned block_count;

    struct destination destinations[2];
    unsigned destination_count; /* once it has ended */
    struct step turn_end;
    bool is_out_of_memory;
};

typedef void tracer(struct trace *trace, const struct ir_op *op);

static void trace_release(struct trace *trace, const struct ir_op *op)
{
    (void)op;
    trace->owes_release = true;
}

/* NULL for what is always left to steps. */
static tracer *tracer_of(const struct ir_op *op)
{
    switch (op->kind) {
    case IR_LANES:
        return trace_lanes;
    case IR_DOT:
        return op->src[DOT_FUSED_SUM].words ? trace_fused_dot : NULL;
    case IR_SCALAR:
        return trace_scalar;
    case IR_LANE_TABLE:
    case IR_GATHER_LANES:
    case IR_READ_LANE:
    case IR_READ_FIRST_LANE:
    case IR_WRITE_LANE:
        return trace_cross_lane;
    case IR_ACCESS:
        return op->access.transfer == TRANSFER_ATOMIC ? NULL : trace_access;
    case IR_SCALAR_ACCESS:
        return op->access.transfer >= TRANSFER_STORE ? NULL : trace_scalar_access;
    case IR_RELEASE:
        return trace_release;
    default:
        return NULL;
    }
}

static bool is_followed(const struct ir_op *op)
{
    return op->kind == IR_BRANCH || op->kind == IR_JUMP || op->kind == IR_END;
}

/* The step after the instruction's last. A jump counts as an instruction of its own. */
static size_t end_of_instruction(const struct block *block, size_t first)
{
    size_t end = first + 1;
    while (end < block->step_count && !is_followed(&block->steps[end].op) &&
           in_same_instruction(&block->steps[first].op, &block->steps[end].op))
        end++;
    return end;
}

static bool always_needs_steps(const struct block *block, size_t first)
{
    for (size_t i = first, end = end_of_instruction(block, first); i < end; i++)
        if (!tracer_of(&block->steps[i].op) && !is_followed(&block->steps[i].op))
            return true;
    return false;
}

static struct destination *add_destination(struct walk *walk, struct position position,
                                           const struct live_set *live)
{
    struct destination *destination = &walk->destinations[walk->destination_count++];
    *destination = (struct destination){.position = position,
                                        .live = live,
                                        .instructions = walk->instructions,
                                        .checks_fuel = walk->has_gone_back};
    return destination;
}

static struct destination *end_here(struct walk *walk)
{
    return add_destination(walk, walk->at, &walk->trace->live[walk->at.step]);
}

/* Leaves the instruction at hand to its steps, with those right after it that would be too. */
static void end_with_steps(struct walk *walk)
{
    struct block *block = walk->at.block;
    size_t end = end_of_instruction(block, walk->at.step);
    while (end < block->step_count && always_needs_steps(block, end))
        end = end_of_instruction(block, end);
    struct destination *destination = end_here(walk);
    destination->steps = &block->steps[walk->at.step];
    destination->step_count = end - walk->at.step;
    destination->position = (struct position){end < block->step_count ? block : NULL, end};
}

static void end_turn(struct walk *walk, const struct ir_op *access)
{
    walk->turn_end = turn_end_step(access);
    struct destination *destination = end_here(walk);
    destination->steps = &walk->turn_end;
    destination->step_count = 1;
}

static bool is_full(const struct walk *walk)
{
    const struct graph *graph = &walk->trace->graph;
    return walk->steps_taken >= walk->trace->max_steps || graph->count > MAX_NODES - SPARE_NODES ||
           graph->pattern_count > MAX_PATTERNS - SPARE_PATTERNS;
}

static void take_instruction(struct walk *walk)
{
    struct trace *trace = walk->trace;
    const struct block *block = walk->at.block;
    size_t end = end_of_instruction(block, walk->at.step), i = walk->at.step;
    unsigned store_count = trace->store_count;
    bool owed_release = trace->owes_release;
    begin_instruction(trace);
    if (always_needs_steps(block, i))
        give_up(trace, OUTCOME_NEEDS_STEPS);
    else if (is_full(walk))
        give_up(trace, OUTCOME_NEEDS_NEW_TRACE);
    for (; i < end && trace->outcome == OUTCOME_COMPILED; i++) {
        const struct ir_op *op = &block->steps[i].op;
        trace->graph.pc = op->pc;
        trace->live_after = &trace->live[i + 1];
        tracer_of(op)(trace, op);
    }
    if (trace->outcome == OUTCOME_COMPILED) {
        walk->steps_taken += (unsigned)(end - walk->at.step);
        walk->at.step = end;
        return;
    }
    undo_instruction(trace);
    trace->store_count = store_count;
    trace->owes_release = owed_release;
    if (trace->outcome == OUTCOME_NEEDS_TURN_END)
        end_turn(walk, &block->steps[i - 1].op);
    else if (trace->outcome == OUTCOME_NEEDS_NEW_TRACE && walk->steps_taken)
        end_here(walk);
    else
        end_with_steps(walk);
}

static bool is_covered(const struct walk *walk, uint64_t pc)
{
    for (unsigned i = 0; i < walk->block_count; i++)
        if (pc >= walk->covered[i].first && pc <= walk->covered[i].last)
            return true;
    return false;
}

static void enter(struct walk *walk, struct position position)
{
    const struct block *block = position.block;
    const struct ir_op *last = &block->steps[block->step_count - 1].op;
    bool falls_through = last->kind == IR_JUMP && last->jump.target == last->pc;
    walk->at = position;
    walk->covered[walk->block_count].first = block->steps[position.step].op.pc;
    walk->covered[walk->block_count++].last = last->pc - falls_through;
    find_live_sets(block, walk->trace->live);
}

/* The block that a branch or a jump leads to, analysed. NULL if it cannot be run. */
static struct block *target_of(struct walk *walk, const struct ir_op *op)
{
    struct block *target = atomic_load(&walk->at.block->compiled)->successors[op->kind == IR_JUMP];
    walk->is_out_of_memory |= target && !analyse_block(walk->trace->reader, target);
    return walk->is_out_of_memory ? NULL : target;
}

static void end_by_jump(struct walk *walk, const struct step *step)
{
    const struct ir_op *op = &step->op;
    struct block *target = target_of(walk, op);
    if (!target) { /* its step will report why */
        struct destination *destination =
            add_destination(walk, (struct position){0}, &walk->trace->live[walk->at.step]);
        destination->steps = step;
        destination->step_count =
            (size_t)(walk->at.block->steps + walk->at.block->step_count - step);
        return;
    }
    struct destination *destination = add_destination(walk, (struct position){target, 1},
                                                      &atomic_load(&target->compiled)->live_in);
    destination->instructions += op->count;
    destination->closes_loop = op->jump.target < op->pc || is_covered(walk, op->jump.target);
    destination->checks_fuel |= op->jump.target <= op->pc;
}

static void take_jump(struct walk *walk, const struct step *step)
{
    const struct ir_op *op = &step->op;
    struct block *target = target_of(walk, op);
    if (!target || is_covered(walk, op->jump.target) || walk->block_count == MAX_TRACE_BLOCKS ||
        is_full(walk)) {
        end_by_jump(walk, step);
        return;
    }
    walk->instructions += op->count;
    walk->has_gone_back |= op->jump.target < op->pc;
    enter(walk, (struct position){target, 1});
}

static struct value branch_condition(struct trace *trace, const struct ir_op *op)
{
    struct graph *graph = &trace->graph;
    struct value tested = value_apply(graph, PRIMITIVE_or, source_value(trace, op, 0, 0),
                                      source_value(trace, op, 0, op->src[0].words - 1U));
    struct value is_zero = value_apply_to(graph, PRIMITIVE_equal, tested, 0);
    return value_apply_to(graph, PRIMITIVE_xor, is_zero, op->jump.if_zero ? 0 : UINT32_MAX);
}

static void take_branch(struct walk *walk, const struct step *step)
{
    struct trace *trace = walk->trace;
    struct graph *graph = &trace->graph;
    bool is_loop =
        is_covered(walk, step->op.jump.target) || is_covered(walk, step[1].op.jump.target);
    if (!is_loop && is_scalar_register(step->op.src[0], CODE_EXEC))
        read_mask(trace, CODE_EXEC);
    struct value taken = branch_condition(trace, &step->op);
    value_require(graph, taken);
    if (!is_loop && graph->boldness >= ASSUMES_VALUES && graph->nodes[taken.node].is_early)
        fix_to_sample(graph, taken.node);
    if (is_constant_node(graph, best_known(graph, taken.node))) {
        take_jump(walk, sample_word(graph, taken.node) ? step : step + 1);
        return;
    }
    trace->condition = taken.node;
    end_by_jump(walk, step + 1);
    end_by_jump(walk, step);
}

bool make_trace(struct trace *trace, const struct entry *entry, enum boldness boldness)
{
    struct graph *graph = &trace->graph;
    graph_reset(graph, entry->position.block->key.lanes, boldness);
    reset_registers(trace, entry->affine);
    trace->entry = entry;
    trace->store_count = trace->commit_count = trace->span_pointers = trace->staged_loads = 0;
    trace->stores_so_far[0] = trace->stores_so_far[1] = 0;
    trace->condition = 0;
    trace->owes_release = false;
    trace->last_load = 0;

    struct walk walk = {.trace = trace};
    enter(&walk, entry->position);
    while (!walk.destination_count) {
        const struct step *step = &walk.at.block->steps[walk.at.step];
        if (step->op.kind == IR_BRANCH)
            take_branch(&walk, step);
        else if (step->op.kind == IR_JUMP)
            take_jump(&walk, step);
        else if (step->op.kind == IR_END)
            add_destination(&walk, (struct position){0}, NULL)->instructions += step->op.count;
        else
            take_instruction(&walk);
    }
    guard_horizon(trace);
    return !walk.is_out_of_memory &&
           finish_trace(trace, walk.destinations, walk.destination_count) && !graph->is_full;
}
