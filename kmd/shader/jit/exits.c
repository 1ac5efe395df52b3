#include "kmd/shader/jit/exits.h"

static bool covers(struct operand operand, unsigned row)
{
    return is_row(operand) && row - operand.index < operand.words;
}

static bool steps_touch(const struct destination *destination, unsigned row)
{
    for (size_t i = 0; i < destination->step_count; i++) {
        const struct ir_op *op = &destination->steps[i].op;
        bool touches = covers(op->dst, row) || ends_block(op);
        for (unsigned n = 0; n < MAX_SOURCES; n++)
            touches |= covers(op->src[n], row);
        if (touches)
            return true;
    }
    return false;
}

static bool is_live(const struct live_set *live, unsigned row, bool exec_is_full)
{
    return live && (has_bit(live->active, row - ROW_VGPR) ||
                    (!exec_is_full && has_bit(live->inactive, row - ROW_VGPR)));
}

/* A constant that the trace itself has made may be a loop's counter, which would never come back
 * the same. */
static bool stays_constant(const struct trace *trace, const struct destination *destination,
                           unsigned row)
{
    const struct graph *graph = &trace->graph;
    node_id id = trace->rows[row].all.node;
    const struct affine_row *before =
        find_affine_row(trace->entry->affine->rows, trace->entry->affine->count, row);
    bool is_unchanged =
        before && before->is_constant && before->base == sample_word(graph, base_of(graph, id));
    return is_constant_row(graph, id) && (!destination->closes_loop || is_unchanged);
}

static void list_affine_rows(const struct trace *trace, const struct destination *destination,
                             bool exec_is_full, struct affine_list *list)
{
    const struct graph *graph = &trace->graph;
    list->count = 0;
    for (unsigned row = ROW_VGPR; row < ROW_COUNT && list->count < MAX_AFFINE_ROWS; row++) {
        node_id id = trace->rows[row].all.node;
        if (id && is_affine(graph, id) && is_live(destination->live, row, exec_is_full) &&
            !steps_touch(destination, row))
            list->rows[list->count++] = (struct affine_row){
                (uint16_t)row, stays_constant(trace, destination, row),
                sample_word(graph, base_of(graph, id)), &graph->patterns[pattern_of(graph, id)]};
    }
}

static bool make_exit(struct trace *trace, const struct destination *destination, bool exec_is_full,
                      struct trace_exit *exit)
{
    *exit = (struct trace_exit){.instructions = destination->instructions,
                                .checks_fuel = destination->checks_fuel};
    if (destination->position.block) {
        struct affine_list list;
        list_affine_rows(trace, destination, exec_is_full, &list);
        if (!(exit->entry = find_entry(trace->maker, destination->position, &list)))
            return false;
        exit->unwritten = exit->entry->affine;
    }
    size_t count = destination->step_count;
    if (count == 0)
        return true;
    if (!(exit->steps =
              code_arena_allocate(trace->maker->arena, (count + 1) * sizeof(*exit->steps))))
        return false;
    for (size_t i = 0; i < count; i++)
        exit->steps[i] = destination->steps[i];
    if (exit->entry)
        exit->steps[count] = exit->entry->step;
    exit->entry = NULL;
    return true;
}

static void add_commit(struct trace *trace, const uint32_t *place, struct value value, bool is_row)
{
    const struct node_key *key = &trace->graph.nodes[value.node].key;
    int32_t offset = (int32_t)((const char *)place - (const char *)trace->wave);
    bool is_unchanged = is_row ? key->kind == NODE_ROW &&
                                     &trace->wave->vector[key->value * trace->graph.lanes] == place
                               : key->kind == NODE_WORD && key->offset == offset;
    value_require(&trace->graph, value);
    if (!is_unchanged)
        trace->commits[trace->commit_count++] =
            (struct commit){offset, best_known(&trace->graph, value.node), is_row};
}

static void commit_row(struct trace *trace, const struct destination destinations[], unsigned count,
                       unsigned row, bool exec_is_full)
{
    struct graph *graph = &trace->graph;
    struct value value = trace->rows[row].all;
    bool needs_lanes = false, needs_base = false;
    for (unsigned i = 0; i < count; i++) {
        const struct affine_rows *unwritten = trace->exits[i].unwritten;
        const struct affine_row *affine =
            unwritten ? find_affine_row(unwritten->rows, unwritten->count, row) : NULL;
        if (affine)
            value_require(graph, value);
        needs_base |= affine && !affine->is_constant;
        needs_lanes |= !affine && is_live(destinations[i].live, row, exec_is_full);
    }
    if (needs_lanes)
        add_commit(trace, &trace->wave->vector[row * graph->lanes], value, true);
    const struct node_key *key = &graph->nodes[value.node].key;
    value.node = key->kind == NODE_AFFINE ? key->in[0] : value.node;
    if (needs_base)
        add_commit(trace, &trace->wave->affine_bases[row - ROW_VGPR], value, false);
}

/* The scheduler reads these, whatever the wave's code does. */
static bool is_always_live(unsigned index)
{
    return index == CODE_EXEC || index == CODE_EXEC + 1 || index == SCALAR_MODE ||
           index == SCALAR_HAS_READ_MEMORY || index == SCALAR_HAS_READ_LDS;
}

bool finish_trace(struct trace *trace, const struct destination destinations[], unsigned count)
{
    struct graph *graph = &trace->graph;
    struct value exec = value_apply(graph, PRIMITIVE_and, read_scalar(trace, CODE_EXEC),
                                    read_scalar(trace, CODE_EXEC + graph->lanes / MAX_LANES));
    bool exec_is_full = value_is(graph, exec, UINT32_MAX);
    if (exec_is_full && destinations[0].live)
        value_require(graph, exec);
    for (unsigned i = 0; i < count; i++)
        if (!make_exit(trace, &destinations[i], exec_is_full, &trace->exits[i]))
            return false;

    for (unsigned index = 0; index < SCALAR_ONES; index++) {
        bool is_wanted = false;
        for (unsigned i = 0; i < count; i++)
            is_wanted |= destinations[i].live &&
                         (is_always_live(index) || has_bit(destinations[i].live->scalars, index));
        if (is_wanted && trace->scalars[index].node)
            add_commit(trace, &trace->wave->scalar[index], trace->scalars[index], false);
    }
    for (unsigned row = ROW_VGPR; row < ROW_COUNT; row++)
        if (trace->rows[row].all.node)
            commit_row(trace, destinations, count, row, exec_is_full);
    return true;
}
