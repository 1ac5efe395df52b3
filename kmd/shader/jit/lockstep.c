#include "kmd/shader/jit/lockstep.h"

#include "kmd/shader/wave/lockstep.h"

/* Whether a word is set, under a guard that it always is as now. */
static bool is_foreseen_set(struct graph *graph, struct value word)
{
    fix_to_sample(graph, word.node);
    return sample_word(graph, word.node) != 0;
}

/* The rule only chooses among orders that are all allowed, so the sample can decide it with no
 * guard. */
static bool stores_to_one_address(struct trace *trace, const struct ir_op *op)
{
    struct graph *graph = &trace->graph;
    struct lane_mask mask = read_mask(trace, op->mask.index);
    uint64_t lanes =
        join_u64(sample_word(graph, mask.halves[0].node),
                 graph->lanes == MAX_LANES ? sample_word(graph, mask.halves[1].node) : 0);
    node_id address = source_value(trace, op, ACCESS_ADDRESS, 0).node;
    if (lanes == 0)
        return graph->nodes[address].is_uniform;
    return sample_of(graph, address, (size_t)__builtin_ctzll(lanes)) ==
           sample_of(graph, address, MAX_LANES - 1 - (size_t)__builtin_clzll(lanes));
}

/* The wave comes back to the instruction, so that it must wait is guarded too. */
static bool must_wait(struct trace *trace, const struct ir_op *op)
{
    struct graph *graph = &trace->graph;
    bool in_lds = op->access.space == SPACE_LDS;
    if (op->access.transfer == TRANSFER_STORE)
        return (in_lds || stores_to_one_address(trace, op)) &&
               is_foreseen_set(graph, read_scalar(trace, has_read_index(in_lds))) &&
               !is_foreseen_set(graph, read_scalar(trace, SCALAR_IS_ALONE));
    struct value is_beyond = value_apply_to(graph, PRIMITIVE_below,
                                            read_scalar(trace, SCALAR_HORIZON), (uint32_t)op->pc);
    if (sample_word(graph, is_beyond.node))
        return is_foreseen_set(graph, is_beyond);
    trace->last_load = (uint32_t)max_u64(trace->last_load, (uint32_t)op->pc);
    write_scalar(trace, has_read_index(in_lds), value_constant(graph, true));
    return false;
}

bool keeps_turn(struct trace *trace, const struct ir_op *op)
{
    if (op->access.space == SPACE_SCRATCH || op->access.space == SPACE_BUFFER ||
        !must_wait(trace, op))
        return true;
    give_up(trace, OUTCOME_NEEDS_TURN_END);
    return false;
}

static struct step *end_turn_if_due(struct wave *wave, struct step *step)
{
    const struct ir_op *op = &step->op;
    bool in_lds = op->access.space == SPACE_LDS;
    bool goes_on = op->access.transfer == TRANSFER_STORE
                       ? lockstep_allows_store(wave, op->pc, in_lds)
                       : lockstep_allows_load(wave, op->pc, in_lds);
    return goes_on ? next_step(wave, step) : pause_wave(wave, WAVE_READY, step + 1);
}

struct step turn_end_step(const struct ir_op *access)
{
    return (struct step){
        .run = end_turn_if_due,
        .op = {.pc = access->pc, .count = access->count, .access = access->access}};
}

void guard_horizon(struct trace *trace)
{
    require_not(trace, value_apply_to(&trace->graph, PRIMITIVE_below,
                                      read_scalar(trace, SCALAR_HORIZON), trace->last_load));
}
