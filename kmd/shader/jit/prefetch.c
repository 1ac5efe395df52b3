#include "kmd/shader/jit/prefetch.h"

enum {
    CACHE_LINE = 64,
    MAX_LINES = 32, /* of one pointer */
};

struct lines {
    uintptr_t pointer; /* the sample's, for where lines start */
    unsigned count;
    uintptr_t numbers[MAX_LINES];
};

static void add_lines(const struct graph *graph, struct lines *lines, unsigned pattern,
                      int32_t offset)
{
    for (unsigned lane = 0; lane < graph->lanes && pattern != UNIFORM_PATTERN; lane++) {
        uintptr_t number =
            (lines->pointer + (uintptr_t)offset + graph->patterns[pattern].offsets[lane]) /
            CACHE_LINE;
        unsigned i = lines->count;
        while (i && lines->numbers[i - 1] != number)
            i--;
        if (i == 0 && lines->count < MAX_LINES)
            lines->numbers[lines->count++] = number;
    }
}

static void prefetch_for(struct expansion *e, const uint8_t is_used[], node_id pointer)
{
    const struct graph *graph = e->graph;
    struct lines lines = {.pointer = graph->samples[pointer][0]};
    for (unsigned id = pointer; id < graph->count; id++) {
        const struct node_key *key = &graph->nodes[id].key;
        if (is_used[id] && key->in[0] == pointer &&
            (key->kind == NODE_LOAD || key->kind == NODE_STAGED))
            add_lines(graph, &lines,
                      key->kind == NODE_LOAD ? key->value : pattern_of(graph, key->in[1]),
                      key->offset);
    }
    for (const struct store *store = e->trace->stores;
         store < e->trace->stores + e->trace->store_count; store++)
        if (store->pointer == pointer)
            add_lines(graph, &lines, pattern_of(graph, store->offsets), store->offset);
    if (lines.count == 0)
        return;
    value_id now = scalar_of(e, pointer);
    value_id later = program_compute(
        e->program, CLASS_GENERAL,
        (struct machine_op){MACHINE_PREDICT_POINTER, .site = e->nodes[pointer].site}, now, 0, 0);
    for (unsigned i = 0; i < lines.count; i++) {
        int32_t offset =
            (int32_t)(lines.numbers[i] * CACHE_LINE - lines.pointer) - graph->nodes[pointer].low;
        program_do(e->program, (struct machine_op){MACHINE_PREFETCH, .offset = offset}, later, 0,
                   0);
    }
}

void expand_prefetches(struct expansion *e, const uint8_t is_used[])
{
    for (unsigned id = 1; id < e->graph->count; id++)
        if (e->graph->nodes[id].key.kind == NODE_SPAN_POINTER)
            prefetch_for(e, is_used, (node_id)id);
}
