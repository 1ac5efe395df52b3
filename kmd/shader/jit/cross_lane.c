/* The operations of a trace that move data between lanes. */
#include "kmd/shader/jit/operations.h"

static void gather_lanes(struct trace *trace, const struct ir_op *op)
{
    struct graph *graph = &trace->graph;
    struct value from = source_value(trace, op, 1, 0);
    bool is_known = graph->nodes[from.node].is_uniform || is_constant_row(graph, from.node) ||
                    (is_affine(graph, from.node) && graph->boldness >= ASSUMES_SHAPES &&
                     fix_to_sample(graph, base_of(graph, from.node)));
    if (!is_known) {
        give_up(trace, OUTCOME_NEEDS_STEPS);
        return;
    }
    struct lane_mask mask = read_mask(trace, op->mask.index);
    struct value exists = value_apply_to(graph, PRIMITIVE_below, from, graph->lanes);
    from = value_apply_to(graph, PRIMITIVE_and, from, graph->lanes - 1);
    if (!op->gather.fetches_inactive) {
        struct value is_active = value_shuffle(graph, value_spread(graph, mask), from);
        exists = value_apply(graph, PRIMITIVE_and, exists,
                             value_apply_to(graph, PRIMITIVE_sar, is_active, 31));
    }
    struct value moved = value_shuffle(graph, source_value(trace, op, 0, 0), from);
    set_result(trace, op, 0, value_apply(graph, PRIMITIVE_and, moved, exists));

    struct lane_mask found =
        value_pack(graph, op->gather.zero_if_missing ? value_constant(graph, UINT32_MAX) : exists);
    for (unsigned half = 0; half < op->flags_out.words; half++) {
        struct value writable = value_apply_to(graph, PRIMITIVE_and, found.halves[half],
                                               (uint32_t)(op->gather.writable >> 32 * half));
        mask.halves[half] = value_apply(graph, PRIMITIVE_and, mask.halves[half], writable);
    }
    write_mask(trace, op->flags_out, mask);
}

static struct value with_lane_written(struct trace *trace, const struct ir_op *op)
{
    struct graph *graph = &trace->graph;
    struct value lane =
        value_apply_to(graph, PRIMITIVE_and, source_value(trace, op, 1, 0), graph->lanes - 1);
    struct value lanes = value_of_table(graph, &trace->wave->vector[ROW_LANE_IDS * graph->lanes]);
    return value_apply3(graph, PRIMITIVE_pick, value_apply(graph, PRIMITIVE_equal, lanes, lane),
                        source_value(trace, op, 0, 0), source_value(trace, op, 2, 0));
}

void trace_cross_lane(struct trace *trace, const struct ir_op *op)
{
    struct graph *graph = &trace->graph;
    if (op->kind == IR_GATHER_LANES) {
        gather_lanes(trace, op);
    } else if (op->kind == IR_LANE_TABLE) {
        set_result(trace, op, 0, value_of_table(graph, op->table.bytes));
    } else if (op->kind == IR_WRITE_LANE) {
        set_result(trace, op, 0, with_lane_written(trace, op));
    } else {
        struct value lane = op->kind == IR_READ_LANE
                                ? source_value(trace, op, 1, 0)
                                : value_first_lane(graph, read_mask(trace, op->mask.index));
        set_result(trace, op, 0, value_read_lane(graph, source_value(trace, op, 0, 0), lane));
    }
}
