/*
 * The guards come first, the quick ones before the others, and then the rest. Within each stage,
 * work on lanes keeps the order of the GPU's program, but does as much as it can for one chunk
 * before the next, so that values stay in registers. Loads and uniform values come just before
 * their first use.
 */
#include "kmd/shader/jit/schedule.h"

#include <string.h>

#include "kmd/shader/jit/prefetch.h"

enum stage {
    STAGE_UNUSED,
    STAGE_EFFECTS,
    STAGE_GUARDS
};

static bool is_guard(const struct node *node)
{
    return node->key.kind == NODE_GUARD || node->key.kind == NODE_SPAN_POINTER ||
           node->key.kind == NODE_LDS_POINTER;
}

static bool is_load(const struct node *node)
{
    return node->key.kind == NODE_LOAD || node->key.kind == NODE_GATHER ||
           node->key.kind == NODE_STAGED;
}

static bool keeps_program_order(const struct node *node)
{
    return !node->is_uniform &&
           (node->key.kind == NODE_PRIMITIVE || node->key.kind == NODE_SHUFFLE);
}

static void assign_stages(const struct trace *trace, uint8_t stages[])
{
    const struct graph *graph = &trace->graph;
    for (unsigned id = 0; id < graph->count; id++)
        stages[id] = graph->nodes[id].is_root ? STAGE_EFFECTS : STAGE_UNUSED;
    for (const struct store *store = trace->stores; store < trace->stores + trace->store_count;
         store++) {
        stages[store->offsets] = stages[store->flags] = stages[store->mask[0]] =
            stages[store->mask[1]] = STAGE_EFFECTS;
        for (unsigned word = 0; word < MAX_ITEM_WORDS; word++)
            stages[store->data[word]] = STAGE_EFFECTS;
    }
    for (unsigned i = 0; i < trace->commit_count; i++)
        stages[trace->commits[i].node] = STAGE_EFFECTS;
    stages[trace->condition] = STAGE_EFFECTS;
    for (unsigned id = graph->count; --id;) {
        const struct node *node = &graph->nodes[id];
        stages[id] = stages[id] && is_guard(node) ? STAGE_GUARDS : stages[id];
        for (unsigned n = 0; n < 3; n++)
            stages[node->key.in[n]] = (uint8_t)max_u64(stages[node->key.in[n]], stages[id]);
    }
}

/* Whether it is made of other chunks than the one at hand. */
static bool joins_chunks(const struct expansion *e, const struct node *node)
{
    const struct graph *graph = e->graph;
    const node_id *in = node->key.in;
    bool crosses = false;
    for (unsigned lane = 0; lane < graph->lanes && node->key.kind == NODE_SHUFFLE; lane++)
        crosses |=
            sample_of(graph, in[1], lane) % graph->lanes / e->chunk_lanes != lane / e->chunk_lanes;
    bool reads_other_chunk =
        node->key.kind == NODE_READ_LANE &&
        (!is_constant_node(graph, in[1]) || sample_word(graph, in[1]) >= e->chunk_lanes);
    return crosses || reads_other_chunk || node->key.kind == NODE_STAGED ||
           node->key.kind == NODE_FIRST_LANE ||
           (node->key.kind == NODE_SPREAD && !graph->nodes[in[0]].is_early);
}

static void commit_chunk(struct expansion *e, const struct commit *commit, unsigned chunk)
{
    int32_t offset = commit->offset + (int32_t)(chunk * e->chunk_lanes * sizeof(uint32_t));
    value_id value =
        commit->is_row ? vector_of(e, commit->node, chunk) : scalar_of(e, commit->node);
    program_do(e->program, (struct machine_op){MACHINE_STORE_TO_WAVE, .offset = offset}, value, 0,
               0);
}

static void expand_chunks(struct scheduler *scheduler, enum stage stage, unsigned first,
                          unsigned end)
{
    struct expansion *e = &scheduler->expansion;
    for (unsigned chunk = 0; chunk < e->chunks; chunk++) {
        for (unsigned id = first; id < end; id++) {
            const struct node *node = &e->graph->nodes[id];
            if (scheduler->stages[id] == stage && (keeps_program_order(node) || is_guard(node)))
                expand_node(e, (node_id)id, chunk);
            for (unsigned i = scheduler->first_commits[id]; i && stage == STAGE_EFFECTS;
                 i = scheduler->next_commits[i - 1])
                commit_chunk(e, &e->trace->commits[i - 1], chunk);
        }
    }
}

static void expand_range(struct scheduler *scheduler, enum stage stage, unsigned first,
                         unsigned end)
{
    struct expansion *e = &scheduler->expansion;
    for (unsigned id = first; id < end; id++) {
        if (scheduler->stages[id] == stage && joins_chunks(e, &e->graph->nodes[id])) {
            expand_chunks(scheduler, stage, first, id);
            first = id;
        }
    }
    expand_chunks(scheduler, stage, first, end);
}

/* The allocator drops those that prove not to be needed. */
static void load_before(struct scheduler *scheduler, const struct store *store)
{
    struct expansion *e = &scheduler->expansion;
    for (unsigned id = 1; id < store->position; id++) {
        const struct node *node = &e->graph->nodes[id];
        if (!scheduler->stages[id] || !is_load(node) ||
            loads_from_lds(e->graph, (node_id)id) != store->is_lds ||
            !can_still_load(e, (node_id)id))
            continue;
        for (unsigned chunk = 0; chunk < e->chunks; chunk++)
            expand_node(e, (node_id)id, chunk);
    }
}

/* A row that is worked out goes back as soon as it is. Others wait, as its old value may still be
 * read. */
static bool is_committed_at_once(const struct graph *graph, const struct commit *commit)
{
    const struct node *node = &graph->nodes[commit->node];
    return commit->is_row && !node->is_uniform && node->key.kind != NODE_AFFINE &&
           node->key.kind != NODE_ROW;
}

static void expand_effects(struct scheduler *scheduler)
{
    struct expansion *e = &scheduler->expansion;
    const struct trace *trace = e->trace;
    unsigned first = 1;
    for (const struct store *store = trace->stores; store < trace->stores + trace->store_count;
         store++) {
        expand_range(scheduler, STAGE_EFFECTS, first, store->position);
        load_before(scheduler, store);
        expand_store(e, store);
        first = store->position;
    }
    expand_range(scheduler, STAGE_EFFECTS, first, e->graph->count);
    for (const struct commit *commit = trace->commits;
         commit < trace->commits + trace->commit_count; commit++)
        for (unsigned chunk = 0;
             chunk < (commit->is_row ? e->chunks : 1) && !is_committed_at_once(e->graph, commit);
             chunk++)
            commit_chunk(e, commit, chunk);
}

void schedule_trace(struct scheduler *scheduler, const struct trace *trace, struct program *program,
                    unsigned *next_site)
{
    const struct graph *graph = &trace->graph;
    struct expansion *e = &scheduler->expansion;
    memset(e, 0, offsetof(struct expansion, nodes) + graph->count * sizeof(*e->nodes));
    e->trace = trace;
    e->graph = graph;
    e->program = program;
    e->chunk_lanes = program->backend->chunk_lanes;
    e->chunks = graph->lanes / e->chunk_lanes;
    e->next_site = *next_site;
    assign_stages(trace, scheduler->stages);
    memset(scheduler->first_commits, 0, graph->count * sizeof(*scheduler->first_commits));
    for (unsigned i = 0; i < trace->commit_count; i++) {
        if (is_committed_at_once(graph, &trace->commits[i])) {
            scheduler->next_commits[i] = scheduler->first_commits[trace->commits[i].node];
            scheduler->first_commits[trace->commits[i].node] = (uint16_t)(i + 1);
        }
    }

    for (unsigned id = 1; id < graph->count; id++)
        if (scheduler->stages[id] && is_guard(&graph->nodes[id]) && graph->nodes[id].is_early)
            expand_node(e, (node_id)id, 0);
    expand_range(scheduler, STAGE_GUARDS, 1, graph->count);
    expand_prefetches(e, scheduler->stages);
    expand_effects(scheduler);
    if (trace->owes_release) /* for the block's other stores, which have none of their own */
        program_do(program, (struct machine_op){.opcode = MACHINE_RELEASE}, 0, 0, 0);
    if (trace->condition)
        expand_test(e, trace->condition,
                    (struct machine_op){MACHINE_EXIT_IF, .exit = &trace->exits[1]});
    program_do(program, (struct machine_op){MACHINE_EXIT, .exit = &trace->exits[0]}, 0, 0, 0);
    *next_site = e->next_site;
}
