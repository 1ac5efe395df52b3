/* The part of expand.h that loads and stores. */
#include "kmd/shader/jit/expand.h"

enum {
    WORD = sizeof(uint32_t),
    LANES_PER_WINDOW =
        2, /* with fewer in each vector of memory, a gather is quicker than shuffles */
};

/* A pointer node's value, and what to add to the offsets that count from the node. */
struct pointer {
    value_id value;
    int32_t offset;
};

static struct pointer pointer_of(struct expansion *e, node_id id, int32_t offset)
{
    value_id value = scalar_of(e, id);
    const struct node *node = &e->graph->nodes[id];
    return (struct pointer){
        value, offset + (node->key.kind == NODE_STAGED ? e->nodes[id].staged_items : -node->low)};
}

bool loads_from_lds(const struct graph *graph, node_id load)
{
    return graph->nodes[graph->nodes[load].key.in[0]].key.kind == NODE_LDS_POINTER;
}

bool can_still_load(const struct expansion *e, node_id load)
{
    return e->graph->nodes[load].key.stores_before ==
           e->stores_done[loads_from_lds(e->graph, load)];
}

static value_id load_as(struct expansion *e, enum register_class register_class,
                        enum machine_opcode opcode, node_id id, int32_t offset, unsigned size,
                        value_id offsets)
{
    const struct node *node = &e->graph->nodes[id];
    struct pointer pointer = pointer_of(e, node->key.in[0], offset);
    value_id value = program_compute(
        e->program, register_class,
        (struct machine_op){opcode, .size = (uint8_t)size, .offset = pointer.offset}, pointer.value,
        offsets, 0);
    program_blame(e->program, node->pc);
    return value;
}

static void pass_guards(struct expansion *e, node_id guard)
{
    for (unsigned chunk = 0; chunk < e->chunks; chunk++)
        expand_guards(e, guard, chunk);
}

static value_id stage_items(struct expansion *e, node_id id)
{
    const struct node *node = &e->graph->nodes[id];
    struct pointer pointer = pointer_of(e, node->key.in[0], node->key.offset);
    pass_guards(e, node->key.in[2]);
    store_lane_words(e, node->key.in[1]);
    e->nodes[id].staged_items = (int32_t)(FRAME_STAGED_ITEMS + e->staged_loads++ * ITEMS_SIZE);
    value_id all_lanes = program_immediate(e->program, CLASS_GENERAL, UINT32_MAX);
    program_do(e->program,
               (struct machine_op){MACHINE_LOAD_ITEMS, .size = MAX_ITEM_WORDS * WORD,
                                   .offset = pointer.offset, .items = e->nodes[id].staged_items},
               pointer.value, all_lanes, all_lanes);
    program_blame(e->program, node->pc);
    return frame_pointer(e);
}

static value_id check_pointer(struct expansion *e, node_id id)
{
    const struct node *node = &e->graph->nodes[id];
    struct machine_op op = {MACHINE_LDS_POINTER, .offset = node->low,
                            .extent = (uint32_t)(node->high - node->low)};
    if (node->key.kind == NODE_SPAN_POINTER) {
        op.opcode = MACHINE_SPAN_POINTER;
        op.site = e->nodes[id].site =
            (struct site){(uint16_t)(e->next_site++ % SPAN_SITES), (uint16_t)node->key.value};
    }
    value_id sources[3];
    for (unsigned n = 0; n < 3; n++)
        sources[n] = scalar_of(e, node->key.in[n]);
    return program_compute(e->program, CLASS_GENERAL, op, sources[0], sources[1], sources[2]);
}

static value_id measure_room(struct expansion *e, const struct node_key *key)
{
    const struct node *pointer = &e->graph->nodes[key->in[0]];
    value_id value = scalar_of(e, key->in[0]);
    struct machine_op op = {MACHINE_ROOM, .part = (uint8_t)key->value,
                            .site = e->nodes[key->in[0]].site,
                            .extent = (uint32_t)(pointer->high - pointer->low)};
    return program_compute(e->program, CLASS_GENERAL, op, value, 0, 0);
}

value_id expand_memory_scalar(struct expansion *e, node_id id)
{
    const struct node_key *key = &e->graph->nodes[id].key;
    switch (key->kind) {
    case NODE_LOAD:
        return load_as(e, CLASS_GENERAL, MACHINE_LOAD, id, key->offset, WORD, 0);
    case NODE_STAGED:
        return stage_items(e, id);
    case NODE_ROOM:
        return measure_room(e, key);
    default:
        return check_pointer(e, id);
    }
}

static value_id load_window(struct expansion *e, node_id id, int32_t offset, unsigned chunk)
{
    const struct node_key *key = &e->graph->nodes[id].key;
    for (size_t i = 0; i < min_u64(e->load_count, REMEMBERED_LOADS); i++) {
        const struct remembered_load *known = &e->loads[i];
        if (known->pointer == key->in[0] && known->offset == offset &&
            known->stores_before == key->stores_before && known->chunk == chunk)
            return known->vector;
    }
    value_id vector = load_as(e, CLASS_VECTOR, MACHINE_LOAD, id, offset, WORD, 0);
    e->loads[e->load_count++ % REMEMBERED_LOADS] =
        (struct remembered_load){key->in[0], key->stores_before, (uint16_t)chunk, offset, vector};
    return vector;
}

/* Windows are vectors of memory. Each starts at the lowest item that the others leave. Returns
 * their number. */
static unsigned plan_windows(const struct node_key *key, const uint32_t offsets[], unsigned lanes,
                             uint32_t starts[])
{
    unsigned count = 0;
    for (uint64_t left = (1U << lanes) - 1; left; count++) {
        uint32_t start = UINT32_MAX;
        FOR_EACH_LANE_IN (lane, left) {
            start = (uint32_t)min_u64(start, offsets[lane]);
        }
        FOR_EACH_LANE_IN (lane, left) {
            uint32_t into = offsets[lane] - start + key->item_offset;
            if (into < lanes * WORD && into % WORD + key->size <= WORD) {
                starts[lane] = start;
                left ^= (uint64_t)1 << lane;
            }
        }
    }
    return count;
}

static value_id load_from_windows(struct expansion *e, node_id id, const uint32_t offsets[],
                                  const uint32_t starts[], unsigned chunk)
{
    const struct node_key *key = &e->graph->nodes[id].key;
    struct lane_source sources[MAX_CHUNK_LANES];
    uint32_t shifts[MAX_CHUNK_LANES], any_shift = 0;
    for (unsigned lane = 0; lane < e->chunk_lanes; lane++) {
        uint32_t into = offsets[lane] - starts[lane] + key->item_offset;
        sources[lane] = (struct lane_source){
            load_window(e, id, key->offset - key->item_offset + (int32_t)starts[lane], chunk),
            (uint16_t)(into / WORD)};
        any_shift |= shifts[lane] = into % WORD * 8;
    }
    value_id words = program_assemble(e->program, sources);
    return any_shift ? expand_primitive(e, CLASS_VECTOR, PRIMITIVE_shr, words,
                                        program_vector(e->program, shifts), 0)
                     : words;
}

static value_id load_pattern(struct expansion *e, node_id id, unsigned chunk)
{
    const struct node_key *key = &e->graph->nodes[id].key;
    const struct lane_pattern *pattern = &e->graph->patterns[key->value];
    const uint32_t *offsets = &pattern->offsets[chunk * e->chunk_lanes];
    bool is_one_word = true;
    for (unsigned lane = 0; lane < e->chunk_lanes; lane++)
        is_one_word &= offsets[lane] == offsets[0];
    if (is_one_word)
        return load_as(e, CLASS_VECTOR, MACHINE_LOAD_TO_ALL, id, key->offset + (int32_t)offsets[0],
                       WORD, 0);
    if (is_dense(pattern, e->graph->lanes, e->chunk_lanes, key->size))
        return load_as(e, CLASS_VECTOR, MACHINE_LOAD, id, key->offset + (int32_t)offsets[0],
                       key->size, 0);
    uint32_t starts[MAX_CHUNK_LANES];
    bool is_staged = e->graph->nodes[key->in[0]].key.kind == NODE_STAGED;
    if (plan_windows(key, offsets, e->chunk_lanes, starts) * LANES_PER_WINDOW <= e->chunk_lanes ||
        is_staged)
        return load_from_windows(e, id, offsets, starts, chunk);
    return load_as(e, CLASS_VECTOR, MACHINE_GATHER, id, key->offset, WORD,
                   program_vector(e->program, offsets));
}

value_id expand_memory_vector(struct expansion *e, node_id id, unsigned chunk)
{
    const struct node_key *key = &e->graph->nodes[id].key;
    if (key->kind == NODE_LOAD)
        return load_pattern(e, id, chunk);
    expand_guards(e, key->in[2], chunk);
    return load_as(e, CLASS_VECTOR, MACHINE_GATHER, id, key->offset, WORD,
                   vector_of(e, key->in[1], chunk));
}

/* Vector number part of a chunk's items, where each takes stride words. words holds what each word
 * comes from. */
static value_id interleave(struct expansion *e, const value_id words[], unsigned stride,
                           unsigned part)
{
    struct lane_source sources[MAX_CHUNK_LANES];
    for (unsigned lane = 0; lane < e->chunk_lanes; lane++) {
        unsigned position = part * e->chunk_lanes + lane;
        sources[lane] =
            (struct lane_source){words[position % stride], (uint16_t)(position / stride)};
    }
    return program_assemble(e->program, sources);
}

static value_id interleaved_mask(struct expansion *e, node_id flags, unsigned chunk,
                                 unsigned stride, unsigned part)
{
    if (stride == 1)
        return mask_of(e, flags, chunk);
    value_id row = vector_of(e, flags, chunk);
    value_id vector = interleave(e, (value_id[]){row, row, row, row}, stride, part);
    return has_mask_registers(e)
               ? program_compute(e->program, CLASS_MASK,
                                 (struct machine_op){.opcode = MACHINE_TO_MASK}, vector, 0, 0)
               : vector;
}

/* Stores a chunk's items one after another, each in stride words or, if it is narrower, in its
 * size. */
static void store_chunk(struct expansion *e, const struct store *store, unsigned chunk,
                        struct pointer pointer, unsigned stride, unsigned size, node_id flags)
{
    value_id words[MAX_ITEM_WORDS];
    for (unsigned word = 0; word < MAX_ITEM_WORDS; word++)
        words[word] = vector_of(e, store->data[word], chunk);
    for (unsigned part = 0; part < stride; part++) {
        value_id vector = interleave(e, words, stride, part),
                 mask = flags ? interleaved_mask(e, flags, chunk, stride, part) : 0;
        struct machine_op op = {MACHINE_STORE, .size = (uint8_t)size,
                                .offset = pointer.offset + (int32_t)(part * e->chunk_lanes * WORD)};
        program_do(e->program, op, pointer.value, vector, mask);
        program_blame(e->program, store->pc);
    }
}

/* The lanes of the chunk that may store. */
static uint32_t possible_lanes(const struct expansion *e, const struct store *store, unsigned chunk)
{
    return is_constant_row(e->graph, store->flags) ? constant_mask(e, store->flags, chunk)
                                                   : (1U << e->chunk_lanes) - 1;
}

static void store_dense(struct expansion *e, const struct store *store,
                        const struct lane_pattern *pattern)
{
    for (unsigned chunk = 0; chunk < e->chunks; chunk++) {
        uint32_t lanes = possible_lanes(e, store, chunk);
        bool is_whole =
            is_constant_row(e->graph, store->flags) && lanes == (1U << e->chunk_lanes) - 1;
        struct pointer pointer = pointer_of(
            e, store->pointer, store->offset + (int32_t)pattern->offsets[chunk * e->chunk_lanes]);
        if (lanes)
            store_chunk(e, store, chunk, pointer, (unsigned)div_round_up(store->size, WORD),
                        (unsigned)min_u64(store->size, WORD), is_whole ? 0 : store->flags);
    }
}

static void store_scattered(struct expansion *e, const struct store *store)
{
    unsigned stride = item_stride(store->size);
    struct pointer pointer = pointer_of(e, store->pointer, store->offset);
    value_id low = scalar_of(e, store->mask[0]), high = scalar_of(e, store->mask[1]);
    for (unsigned chunk = 0; chunk < e->chunks; chunk++)
        if (possible_lanes(e, store, chunk))
            store_chunk(
                e, store, chunk,
                (struct pointer){frame_pointer(e),
                                 (int32_t)(FRAME_STORED_ITEMS + chunk * e->chunk_lanes * stride)},
                stride / WORD, WORD, 0);
    store_lane_words(e, store->offsets);
    program_do(e->program,
               (struct machine_op){MACHINE_STORE_ITEMS, .size = store->size,
                                   .offset = pointer.offset, .items = FRAME_STORED_ITEMS},
               pointer.value, low, high);
    program_blame(e->program, store->pc);
}

void expand_store(struct expansion *e, const struct store *store)
{
    const struct graph *graph = e->graph;
    const struct lane_pattern *pattern = &graph->patterns[pattern_of(graph, store->offsets)];
    bool can_mask = store->size >= e->program->backend->narrowest_masked_store ||
                    is_constant_of(graph, store->flags, UINT32_MAX);
    e->stores_done[store->is_lds]++;
    if (store->follows_release)
        program_do(e->program, (struct machine_op){.opcode = MACHINE_RELEASE}, 0, 0, 0);
    if (is_constant_of(graph, base_of(graph, store->offsets), 0) &&
        is_dense(pattern, graph->lanes, e->chunk_lanes, store->size) && can_mask)
        store_dense(e, store, pattern);
    else
        store_scattered(e, store);
}
