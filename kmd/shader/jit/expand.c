#include "kmd/shader/jit/expand.h"

static value_id convert(struct expansion *e, enum register_class register_class,
                        enum machine_opcode opcode, value_id source)
{
    return program_compute(e->program, register_class, (struct machine_op){.opcode = opcode},
                           source, 0, 0);
}

static value_id scalar_with(struct expansion *e, enum primitive primitive, value_id a, uint32_t b)
{
    return b ? expand_primitive(e, CLASS_GENERAL, primitive, a,
                                program_immediate(e->program, CLASS_GENERAL, b), 0)
             : a;
}

static value_id pack(struct expansion *e, node_id flags, unsigned half)
{
    value_id word = 0;
    for (unsigned lane = 0; lane < HALF_LANES; lane += e->chunk_lanes) {
        value_id bits = convert(e, CLASS_GENERAL, MACHINE_MASK_TO_BITS,
                                mask_of(e, flags, (half * HALF_LANES + lane) / e->chunk_lanes));
        word = lane ? expand_primitive(e, CLASS_GENERAL, PRIMITIVE_or, word,
                                       scalar_with(e, PRIMITIVE_shl, bits, lane), 0)
                    : bits;
    }
    return word;
}

void store_lane_words(struct expansion *e, node_id row)
{
    value_id chunks[MAX_CHUNKS];
    /* All first, as making one may use the same place. */
    for (unsigned chunk = 0; chunk < e->chunks; chunk++)
        chunks[chunk] = vector_of(e, row, chunk);
    for (unsigned chunk = 0; chunk < e->chunks; chunk++)
        program_do(
            e->program,
            (struct machine_op){MACHINE_STORE, .size = 4,
                                .offset = (int32_t)(FRAME_LANE_WORDS + 4 * chunk * e->chunk_lanes)},
            frame_pointer(e), chunks[chunk], 0);
}

static value_id read_lane(struct expansion *e, node_id row, node_id lane)
{
    if (is_constant_node(e->graph, lane)) {
        uint32_t number = sample_word(e->graph, lane);
        struct lane_source sources[MAX_CHUNK_LANES] = {
            {vector_of(e, row, number / e->chunk_lanes), (uint16_t)(number % e->chunk_lanes)}};
        return convert(e, CLASS_GENERAL, MACHINE_FIRST_WORD, program_assemble(e->program, sources));
    }
    value_id offset = scalar_with(e, PRIMITIVE_shl, scalar_of(e, lane), 2);
    store_lane_words(e, row);
    value_id pointer = program_compute(e->program, CLASS_GENERAL,
                                       (struct machine_op){.opcode = MACHINE_ADD_TO_POINTER},
                                       frame_pointer(e), offset, 0);
    return program_compute(e->program, CLASS_GENERAL,
                           (struct machine_op){MACHINE_LOAD, .size = 4, .offset = FRAME_LANE_WORDS},
                           pointer, 0, 0);
}

/*
 * Another thread may change global memory at any time. A compare-and-swap loop would lose updates
 * if its first guess were read twice, once for the comparison and once for the new value.
 */
static bool must_load_once(const struct expansion *e, node_id id)
{
    return e->graph->nodes[id].key.kind == NODE_LOAD && !loads_from_lds(e->graph, id);
}

static value_id make_scalar(struct expansion *e, node_id id)
{
    const struct node *node = &e->graph->nodes[id];
    const node_id *in = node->key.in;
    if (node->type != TYPE_SCALAR || (must_load_once(e, id) && e->nodes[id].vectors[0]))
        return convert(e, CLASS_GENERAL, MACHINE_FIRST_WORD, vector_of(e, id, 0));
    value_id sources[3] = {0};
    for (unsigned n = 0;
         n < 3 && (node->key.kind == NODE_PRIMITIVE || node->key.kind == NODE_FIRST_LANE); n++)
        sources[n] = scalar_of(e, in[n]);
    switch (node->key.kind) {
    case NODE_CONSTANT:
        return program_immediate(e->program, CLASS_GENERAL, node->key.value);
    case NODE_WORD:
        return program_value(e->program,
                             (struct place){PLACE_WAVE, CLASS_GENERAL, .offset = node->key.offset});
    case NODE_PRIMITIVE:
        return expand_primitive(e, CLASS_GENERAL, node->key.value, sources[0], sources[1],
                                sources[2]);
    case NODE_PACK:
        return pack(e, in[0], node->key.value);
    case NODE_FIRST_LANE:
        return program_compute(e->program, CLASS_GENERAL,
                               (struct machine_op){.opcode = MACHINE_FIRST_BIT}, sources[0],
                               sources[1], 0);
    case NODE_READ_LANE:
        return read_lane(e, in[0], in[1]);
    default:
        return expand_memory_scalar(e, id);
    }
}

value_id scalar_of(struct expansion *e, node_id id)
{
    if (id && !e->nodes[id].scalar)
        e->nodes[id].scalar = make_scalar(e, id);
    return e->nodes[id].scalar;
}

static value_id doubles_of(struct expansion *e, node_id id, unsigned chunk, unsigned part)
{
    const struct node *node = &e->graph->nodes[id];
    const node_id *in = node->key.in;
    if (node->is_uniform)
        chunk = part = 0;
    value_id *known = part ? &e->nodes[id].masks[chunk] : &e->nodes[id].vectors[chunk];
    if (!id || *known)
        return *known;
    value_id sources[3];
    for (unsigned n = 0; n < 3; n++)
        sources[n] = node->key.kind == NODE_JOIN ? vector_of(e, in[n], chunk)
                                                 : doubles_of(e, in[n], chunk, part);
    struct machine_op op = {node->key.kind == NODE_JOIN ? MACHINE_JOIN : MACHINE_PRIMITIVE,
                            .primitive = (uint8_t)node->key.value, .part = (uint8_t)part};
    return *known =
               program_compute(e->program, CLASS_VECTOR, op, sources[0], sources[1], sources[2]);
}

static value_id part_of(struct expansion *e, value_id first, value_id second, unsigned word)
{
    return program_compute(e->program, CLASS_VECTOR,
                           (struct machine_op){MACHINE_PART, .part = (uint8_t)word}, first, second,
                           0);
}

static value_id test_doubles(struct expansion *e, const struct node_key *key, unsigned chunk)
{
    value_id halves[2];
    for (unsigned part = 0; part < 2; part++) {
        value_id a = doubles_of(e, key->in[0], chunk, part);
        halves[part] = expand_primitive(e, CLASS_VECTOR, key->value, a,
                                        doubles_of(e, key->in[1], chunk, part), 0);
    }
    return part_of(e, halves[0], halves[1], 0);
}

uint32_t constant_mask(const struct expansion *e, node_id id, unsigned chunk)
{
    uint32_t bits = 0;
    for (unsigned lane = 0; lane < e->chunk_lanes; lane++)
        bits |= (uint32_t)sample_of(e->graph, id, chunk * e->chunk_lanes + lane) >> 31 << lane;
    return bits;
}

/* Whether every lane's value is known with no guard, which the test of a guard itself must not
 * assume. */
static bool is_literal(const struct graph *graph, node_id id)
{
    return is_constant_node(graph, id) ||
           (graph->nodes[id].key.kind == NODE_AFFINE && is_constant_row(graph, id));
}

static value_id pick(struct expansion *e, const node_id in[3], unsigned chunk)
{
    uint32_t bits = is_literal(e->graph, in[0]) ? constant_mask(e, in[0], chunk) : 1;
    if (bits == 0 || bits == (1U << e->chunk_lanes) - 1)
        return vector_of(e, in[bits ? 1 : 2], chunk);
    value_id a = vector_of(e, in[1], chunk), b = vector_of(e, in[2], chunk);
    return expand_primitive(e, CLASS_VECTOR, PRIMITIVE_pick, mask_of(e, in[0], chunk), a, b);
}

/* Logic with a mask is a choice, which spares making a vector of it. None for anything else. */
static value_id logic_as_choice(struct expansion *e, const struct node_key *key, unsigned chunk)
{
    enum primitive primitive = key->value;
    unsigned n = e->graph->nodes[key->in[1]].type == TYPE_MASK;
    if (!has_mask_registers(e) || !is_logic(primitive) || primitive == PRIMITIVE_xor ||
        e->graph->nodes[key->in[n]].type != TYPE_MASK || (primitive == PRIMITIVE_and_not && n == 0))
        return 0;
    value_id other = vector_of(e, key->in[!n], chunk),
             fixed = program_immediate(e->program, CLASS_VECTOR,
                                       primitive == PRIMITIVE_or ? UINT32_MAX : 0);
    bool keeps = primitive == PRIMITIVE_and;
    return expand_primitive(e, CLASS_VECTOR, PRIMITIVE_pick, mask_of(e, key->in[n], chunk),
                            keeps ? other : fixed, keeps ? fixed : other);
}

static value_id apply_to_vectors(struct expansion *e, enum register_class register_class,
                                 const struct node_key *key, unsigned chunk)
{
    value_id sources[3];
    for (unsigned n = 0; n < 3; n++)
        sources[n] = vector_of(e, key->in[n], chunk);
    return expand_primitive(e, register_class, key->value, sources[0], sources[1], sources[2]);
}

static value_id vector_primitive(struct expansion *e, const struct node_key *key, unsigned chunk)
{
    if (takes_doubles(key->value))
        return test_doubles(e, key, chunk);
    if (key->value == PRIMITIVE_pick)
        return pick(e, key->in, chunk);
    value_id choice = logic_as_choice(e, key, chunk);
    return choice ? choice : apply_to_vectors(e, CLASS_VECTOR, key, chunk);
}

static value_id affine_chunk(struct expansion *e, node_id id, unsigned chunk)
{
    const struct graph *graph = e->graph;
    node_id base = base_of(graph, id);
    uint32_t words[MAX_CHUNK_LANES],
        constant = is_constant_node(graph, base) ? sample_word(graph, base) : 0;
    for (unsigned lane = 0; lane < e->chunk_lanes; lane++)
        words[lane] = constant +
                      graph->patterns[pattern_of(graph, id)].offsets[chunk * e->chunk_lanes + lane];
    value_id offsets = program_vector(e->program, words);
    return is_constant_node(graph, base) ? offsets
                                         : expand_primitive(e, CLASS_VECTOR, PRIMITIVE_add,
                                                            vector_of(e, base, chunk), offsets, 0);
}

static value_id shuffle(struct expansion *e, node_id row, node_id from, unsigned chunk)
{
    struct lane_source sources[MAX_CHUNK_LANES];
    for (unsigned lane = 0; lane < e->chunk_lanes; lane++) {
        unsigned source =
            (unsigned)sample_of(e->graph, from, chunk * e->chunk_lanes + lane) % e->graph->lanes;
        sources[lane] = (struct lane_source){vector_of(e, row, source / e->chunk_lanes),
                                             (uint16_t)(source % e->chunk_lanes)};
    }
    return program_assemble(e->program, sources);
}

static value_id make_vector(struct expansion *e, node_id id, unsigned chunk)
{
    const struct node *node = &e->graph->nodes[id];
    const struct node_key *key = &node->key;
    if (key->kind == NODE_CONSTANT)
        return program_immediate(e->program, CLASS_VECTOR, key->value);
    bool has_its_word = must_load_once(e, id) && e->nodes[id].scalar;
    if (key->kind == NODE_GATHER ||
        (key->kind == NODE_LOAD && (!node->is_uniform || (can_still_load(e, id) && !has_its_word))))
        return expand_memory_vector(e, id, chunk);
    if (node->type == TYPE_SCALAR)
        return convert(e, CLASS_VECTOR, MACHINE_BROADCAST, scalar_of(e, id));
    if (node->type == TYPE_MASK)
        return has_mask_registers(e)
                   ? convert(e, CLASS_VECTOR, MACHINE_FROM_MASK, mask_of(e, id, chunk))
                   : mask_of(e, id, chunk);
    switch (key->kind) {
    case NODE_ROW:
        return program_value(
            e->program,
            (struct place){PLACE_WAVE, CLASS_VECTOR,
                           .offset = (int32_t)(offsetof(struct wave, vector) +
                                               sizeof(uint32_t) * (key->value * e->graph->lanes +
                                                                   chunk * e->chunk_lanes))});
    case NODE_AFFINE:
        return affine_chunk(e, id, chunk);
    case NODE_SHUFFLE:
        return shuffle(e, key->in[0], key->in[1], chunk);
    case NODE_PART: {
        value_id first = doubles_of(e, key->in[0], chunk, 0);
        return part_of(e, first, doubles_of(e, key->in[0], chunk, 1), key->value);
    }
    default:
        return vector_primitive(e, key, chunk);
    }
}

value_id vector_of(struct expansion *e, node_id id, unsigned chunk)
{
    const struct node *node = &e->graph->nodes[id];
    /* A word in memory is as cheap to broadcast again as to keep. */
    bool is_in_memory = node->key.kind == NODE_WORD || node->key.kind == NODE_LOAD;
    if (node->is_uniform && (!is_in_memory || must_load_once(e, id)))
        chunk = 0;
    if (id && !e->nodes[id].vectors[chunk])
        e->nodes[id].vectors[chunk] = make_vector(e, id, chunk);
    return e->nodes[id].vectors[chunk];
}

static value_id make_mask(struct expansion *e, node_id id, unsigned chunk)
{
    const struct node *node = &e->graph->nodes[id];
    const struct node_key *key = &node->key;
    if (node->type != TYPE_MASK && !has_mask_registers(e))
        return vector_of(e, id, chunk);
    if (is_literal(e->graph, id))
        return program_immediate(e->program, CLASS_MASK, constant_mask(e, id, chunk));
    if (node->type == TYPE_SCALAR && node->is_boolean)
        return convert(e, CLASS_MASK, MACHINE_BITS_TO_MASK, scalar_of(e, id));
    if (node->type != TYPE_MASK)
        return convert(e, CLASS_MASK, MACHINE_TO_MASK, vector_of(e, id, chunk));
    if (key->kind == NODE_SPREAD) {
        unsigned lane = chunk * e->chunk_lanes;
        return convert(e, mask_class(e), MACHINE_BITS_TO_MASK,
                       scalar_with(e, PRIMITIVE_shr, scalar_of(e, key->in[lane / HALF_LANES]),
                                   lane % HALF_LANES));
    }
    if (!is_logic(key->value))
        return apply_to_vectors(e, mask_class(e), key, chunk);
    value_id a = mask_of(e, key->in[0], chunk);
    return expand_primitive(e, mask_class(e), key->value, a, mask_of(e, key->in[1], chunk), 0);
}

value_id mask_of(struct expansion *e, node_id id, unsigned chunk)
{
    chunk = e->graph->nodes[id].is_uniform ? 0 : chunk;
    if (!e->nodes[id].masks[chunk])
        e->nodes[id].masks[chunk] = make_mask(e, id, chunk);
    return e->nodes[id].masks[chunk];
}

void expand_node(struct expansion *e, node_id id, unsigned chunk)
{
    switch ((enum node_type)e->graph->nodes[id].type) {
    case TYPE_NONE:
        expand_guards(e, id, chunk);
        break;
    case TYPE_SCALAR:
        scalar_of(e, id);
        break;
    case TYPE_VECTOR:
        vector_of(e, id, chunk);
        break;
    case TYPE_MASK:
        mask_of(e, id, chunk);
        break;
    case TYPE_DOUBLES:
        doubles_of(e, id, chunk, 0);
        doubles_of(e, id, chunk, 1);
        break;
    }
}

/* Takes negations off a boolean, and notes them in op. */
static node_id without_negation(const struct graph *graph, node_id id, struct machine_op *op)
{
    while (is_primitive(graph, id, PRIMITIVE_xor) &&
           is_constant_of(graph, graph->nodes[id].key.in[1], UINT32_MAX)) {
        op->is_negated = !op->is_negated;
        id = graph->nodes[id].key.in[0];
    }
    return id;
}

void expand_test(struct expansion *e, node_id condition, struct machine_op op)
{
    condition = without_negation(e->graph, condition, &op);
    const struct node *node = &e->graph->nodes[condition];
    bool compares =
        node->type == TYPE_SCALAR && node->key.kind == NODE_PRIMITIVE && is_test(node->key.value);
    op.primitive = compares ? (uint8_t)node->key.value : PRIMITIVE_equal;
    op.is_negated ^= !compares;
    value_id a = scalar_of(e, compares ? node->key.in[0] : condition);
    program_do(e->program, op, a,
               compares ? scalar_of(e, node->key.in[1])
                        : program_immediate(e->program, CLASS_GENERAL, 0),
               0);
}

void expand_guards(struct expansion *e, node_id id, unsigned chunk)
{
    const struct node *node = &e->graph->nodes[id];
    unsigned bit = 1U << (node->key.kind == NODE_GUARD && node->is_uniform ? 0 : chunk);
    if (!id || e->nodes[id].passed_chunks & bit)
        return;
    e->nodes[id].passed_chunks |= (uint16_t)bit;
    if (node->key.kind == NODE_BOTH) {
        expand_guards(e, node->key.in[0], chunk);
        expand_guards(e, node->key.in[1], chunk);
    } else if (e->graph->nodes[node->key.in[0]].type == TYPE_SCALAR) {
        expand_test(e, node->key.in[0], (struct machine_op){.opcode = MACHINE_FAIL_IF});
    } else {
        struct machine_op op = {.opcode = MACHINE_FAIL_IF_LANES};
        value_id mask = mask_of(e, without_negation(e->graph, node->key.in[0], &op), chunk);
        program_do(e->program, op, mask, 0, 0);
    }
}
