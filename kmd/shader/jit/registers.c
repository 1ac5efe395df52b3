#include "kmd/shader/jit/registers.h"

#include <string.h>

void reset_registers(struct trace *trace, const struct affine_rows *affine)
{
    struct graph *graph = &trace->graph;
    memset(trace->scalars, 0, sizeof(trace->scalars));
    memset(trace->rows, 0, sizeof(trace->rows));
    for (const struct affine_row *row = affine->rows; row < affine->rows + affine->count; row++) {
        struct value base = row->is_constant
                                ? value_constant(graph, row->base)
                                : value_of_word(graph, trace->wave,
                                                &trace->wave->affine_bases[row->row - ROW_VGPR]);
        trace->rows[row->row].all.node =
            graph_affine(graph, base.node, graph_pattern(graph, row->pattern->offsets));
    }
}

void begin_instruction(struct trace *trace)
{
    trace->undo_count = 0;
    trace->outcome = OUTCOME_COMPILED;
}

void undo_instruction(struct trace *trace)
{
    while (trace->undo_count) {
        const struct undo_entry *entry = &trace->undo[--trace->undo_count];
        if (entry->is_row)
            trace->rows[entry->index] = entry->old;
        else
            trace->scalars[entry->index] = entry->old.all;
    }
}

void give_up(struct trace *trace, enum outcome outcome)
{
    if (trace->outcome == OUTCOME_COMPILED)
        trace->outcome = outcome;
}

bool require_not(struct trace *trace, struct value failure)
{
    struct graph *graph = &trace->graph;
    node_id id = best_known(graph, failure.node);
    graph->needs = failure.needs;
    if (!rule_out(graph, id)) {
        give_up(trace,
                graph->nodes[id].follows_store ? OUTCOME_NEEDS_NEW_TRACE : OUTCOME_NEEDS_STEPS);
        return false;
    }
    graph->nodes[graph->needs].is_root = true;
    return true;
}

struct value read_scalar(struct trace *trace, unsigned index)
{
    struct graph *graph = &trace->graph;
    if (index >= SCALAR_ONES && index < SCALAR_SINK)
        return value_constant(graph, index < SCALAR_ZERO ? UINT32_MAX : 0);
    if (index == SCALAR_SCC + 1)
        return value_constant(graph, 0);
    struct value value = trace->scalars[index].node
                             ? trace->scalars[index]
                             : value_of_word(graph, trace->wave, &trace->wave->scalar[index]);
    value.node = best_known(graph, value.node);
    return value;
}

void write_scalar(struct trace *trace, unsigned index, struct value value)
{
    if (index >= SCALAR_SINK && index < SCALAR_TEMPORARY)
        return;
    trace->undo[trace->undo_count++] =
        (struct undo_entry){.index = (uint16_t)index, .old.all = trace->scalars[index]};
    trace->scalars[index] = value;
}

static struct lane_mask mask_at(struct trace *trace, unsigned index)
{
    return (struct lane_mask){
        {read_scalar(trace, index), read_scalar(trace, index + trace->graph.lanes / MAX_LANES)}};
}

static void foresee_exec(struct trace *trace)
{
    struct graph *graph = &trace->graph;
    struct lane_mask exec = mask_at(trace, CODE_EXEC);
    node_id low = exec.halves[0].node, high = exec.halves[1].node;
    if (graph->boldness == ASSUMES_NOTHING || !graph->nodes[low].is_early ||
        !graph->nodes[high].is_early)
        return;
    uint32_t word = sample_word(graph, low);
    if (word == sample_word(graph, high) && (word == 0 || word == UINT32_MAX)) {
        fix_to_sample(graph, low);
        fix_to_sample(graph, high);
    } else if (graph->boldness == ASSUMES_ALL) {
        struct value is_full = value_apply_to(
            graph, PRIMITIVE_equal,
            value_apply(graph, PRIMITIVE_and, exec.halves[0], exec.halves[1]), UINT32_MAX);
        if (can_rule_out(graph, is_full.node))
            require_not(trace, is_full);
    }
}

struct lane_mask read_mask(struct trace *trace, unsigned index)
{
    if (index == CODE_EXEC)
        foresee_exec(trace);
    struct lane_mask mask = mask_at(trace, index);
    /* Whatever is made of a mask that is known relies on that. */
    for (unsigned half = 0; half < 2; half++)
        if (is_constant_node(&trace->graph, mask.halves[half].node))
            value_require(&trace->graph, mask.halves[half]);
    return mask;
}

void write_mask(struct trace *trace, struct operand operand, struct lane_mask mask)
{
    for (unsigned half = 0; half < operand.words; half++)
        write_scalar(trace, operand.index + half, mask.halves[half]);
}

static bool is_subset(const struct graph *graph, node_id part, node_id whole, unsigned depth)
{
    const node_id *in = graph->nodes[part].key.in;
    if (part == whole || depth == 0)
        return part == whole;
    if (is_primitive(graph, part, PRIMITIVE_and))
        return is_subset(graph, in[0], whole, depth - 1) ||
               is_subset(graph, in[1], whole, depth - 1);
    return is_primitive(graph, part, PRIMITIVE_and_not) &&
           is_subset(graph, in[0], whole, depth - 1);
}

static struct value read_all_lanes(struct trace *trace, unsigned row)
{
    struct graph *graph = &trace->graph;
    if (row == ROW_ZERO)
        return value_constant(graph, 0);
    if (row == ROW_LANE_IDS)
        return value_of_table(graph, &trace->wave->vector[ROW_LANE_IDS * graph->lanes]);
    struct value value =
        trace->rows[row].all.node ? trace->rows[row].all : value_of_row(graph, trace->wave, row);
    value.node = best_known(graph, value.node);
    return value;
}

static struct value read_active_lanes(struct trace *trace, unsigned row)
{
    enum {
        DEPTH = 4
    };
    const struct row_state *state = &trace->rows[row];
    if (!state->active.node)
        return read_all_lanes(trace, row);
    struct lane_mask exec = mask_at(trace, CODE_EXEC);
    struct value value = state->active;
    for (unsigned half = 0; half < 2; half++) {
        if (!is_subset(&trace->graph, exec.halves[half].node, state->exec[half], DEPTH))
            return read_all_lanes(trace, row);
        value = value_needing(&trace->graph, value, exec.halves[half]);
    }
    return value;
}

struct value source_value(struct trace *trace, const struct ir_op *op, unsigned n, unsigned word)
{
    struct operand source = op->src[n];
    if (is_constant(source) || source.file == FILE_NONE)
        return value_constant(&trace->graph, (uint32_t)(source.constant >> 32 * word));
    if (!is_row(source))
        return read_scalar(trace, source.index + word);
    return reads_inactive_lanes(op) ? read_all_lanes(trace, source.index + word)
                                    : read_active_lanes(trace, source.index + word);
}

static struct row_state merged(struct trace *trace, const struct ir_op *op, unsigned row,
                               struct value value)
{
    struct graph *graph = &trace->graph;
    struct lane_mask mask = read_mask(trace, op->mask.index);
    bool under_exec = op->mask.index == CODE_EXEC;
    bool changes_exec = op->flags_out.words &&
                        op->flags_out.index + op->flags_out.words > CODE_EXEC &&
                        op->flags_out.index < SCALAR_SCC;
    bool others_are_dead =
        under_exec && !changes_exec && !has_bit(trace->live_after->inactive, row - ROW_VGPR);
    if (others_are_dead || mask_is(graph, mask, UINT32_MAX))
        return (struct row_state){.all = value};
    struct row_state state = {.all = value_apply3(graph, PRIMITIVE_pick, value_spread(graph, mask),
                                                  value, read_all_lanes(trace, row))};
    if (under_exec) {
        state.active =
            value_needing(graph, value_needing(graph, value, mask.halves[0]), mask.halves[1]);
        state.exec[0] = mask.halves[0].node;
        state.exec[1] = mask.halves[1].node;
    }
    return state;
}

void set_result(struct trace *trace, const struct ir_op *op, unsigned word, struct value value)
{
    unsigned index = op->dst.index + word;
    if (!is_row(op->dst)) {
        write_scalar(trace, index, value);
        return;
    }
    struct row_state state =
        index < ROW_VGPR ? (struct row_state){.all = value} : merged(trace, op, index, value);
    trace->undo[trace->undo_count++] =
        (struct undo_entry){true, (uint16_t)index, trace->rows[index]};
    trace->rows[index] = state;
}
