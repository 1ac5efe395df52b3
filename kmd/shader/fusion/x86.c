/*
 * Compiles a graph to AVX2 or AVX-512. The wave is in RDI and the step in RSI; RCX is the wave plus
 * the offset of a chunk in its rows. Scalars are vectors too, so one register allocator does for
 * everything. The code only ever touches fixed offsets of the wave.
 */
#include "kmd/shader/fusion/x86_registers.h"

enum shape {
    ORDERED,
    COMMUTING,
    EXCHANGED,
    ONE_SOURCE,
    SHIFT,
    FUSED,
    TEST,
    BLEND
};

static const struct form {
    uint32_t opcode;
    uint8_t shape;
    int16_t immediate; /* for a shift, what extends its opcode when the count is constant */
} forms[NODE_KINDS] = {
#define FORM(kind, opcode, shape) [NODE_##kind] = {opcode, shape, NO_IMMEDIATE}
#define FORM_WITH(kind, opcode, shape, immediate) [NODE_##kind] = {opcode, shape, immediate}
    FORM(ODD_LANES, 0x2116, ONE_SOURCE),            /* vmovshdup */
    FORM(MUL_EVEN, 0x11f4 | VEX_W, COMMUTING),      /* vpmuludq */
    FORM_WITH(EVEN_AND_ODD, 0x1302, ORDERED, 0xaa), /* vpblendd */
    FORM(JOIN_FIRST, 0x1162, ORDERED),              /* vpunpckldq */
    FORM(JOIN_SECOND, 0x116a, ORDERED),
    FORM_WITH(LOW_WORDS, 0x01c6, ORDERED, 0x88), /* vshufps */
    FORM_WITH(HIGH_WORDS, 0x01c6, ORDERED, 0xdd),
    FORM(add, 0x11fe, COMMUTING),
    FORM(sub, 0x11fa, ORDERED),
    FORM(mul, 0x1240, COMMUTING),
    FORM(and, 0x11db, COMMUTING),
    FORM(or, 0x11eb, COMMUTING),
    FORM(xor, 0x11ef, COMMUTING),
    FORM(and_not, 0x11df, EXCHANGED),
    FORM_WITH(shl, 0x1247, SHIFT, 6),
    FORM_WITH(shr, 0x1245, SHIFT, 2),
    FORM_WITH(sar, 0x1246, SHIFT, 4),
    FORM(min_unsigned, 0x123b, COMMUTING),
    FORM(max_unsigned, 0x123f, COMMUTING),
    FORM(min_signed, 0x1239, COMMUTING),
    FORM(max_signed, 0x123d, COMMUTING),
    FORM(equal, 0x1176, TEST),
    FORM(greater, 0x1166, TEST),
    FORM(pick, 0x134a, BLEND),
    FORM(f_add, 0x0158, COMMUTING),
    FORM(f_sub, 0x015c, ORDERED),
    FORM(f_mul, 0x0159, COMMUTING),
    FORM(f_fma, 0x12a8, FUSED), /* the 213 form; 231 is 0x10 more */
    FORM(f_fnma, 0x12ac, FUSED),
    FORM(f_fms, 0x12aa, FUSED),
    FORM_WITH(f_equal, 0x01c2, TEST, 0x00),
    FORM_WITH(f_less, 0x01c2, TEST, 0x11),
    FORM_WITH(f_at_most, 0x01c2, TEST, 0x12),
    FORM_WITH(f_unordered, 0x01c2, TEST, 0x03),
    FORM_WITH(f_floor, 0x1308, ONE_SOURCE, 9),
    FORM_WITH(f_ceil, 0x1308, ONE_SOURCE, 10),
    FORM_WITH(f_trunc, 0x1308, ONE_SOURCE, 11),
    FORM_WITH(f_rint, 0x1308, ONE_SOURCE, 12),
    FORM(f_from_signed, 0x015b, ONE_SOURCE),
    FORM(f_to_signed, 0x215b, ONE_SOURCE),
    FORM(d_add, 0x1158 | VEX_W, COMMUTING),
    FORM(d_sub, 0x115c | VEX_W, ORDERED),
    FORM(d_mul, 0x1159 | VEX_W, COMMUTING),
    FORM(d_fma, 0x12a8 | VEX_W, FUSED),
    FORM(d_fnma, 0x12ac | VEX_W, FUSED),
    FORM(d_fms, 0x12aa | VEX_W, FUSED),
};

/* It overwrites one of its sources, which is copied first if all are needed again. */
static void compile_fused(struct compiler *c, const struct node *node, unsigned opcode)
{
    bool exchange = stays_in_memory(c, node->in[0]) || dies_here(c, node->in[1]);
    node_id a = node->in[exchange], b = node->in[!exchange], addend = node->in[2];
    bool onto_addend = dies_here(c, addend) || !dies_here(c, a);
    node_id target = onto_addend ? addend : a;
    if (onto_addend && stays_in_memory(c, a)) {
        a = b;
        b = node->in[exchange];
    }
    unsigned second = load_register(c, onto_addend ? a : b);
    struct place third = place_of(c, onto_addend ? b : addend);
    unsigned result = load_register(c, target);
    if (c->pinned >> result & 1 || (!dies_here(c, target) && c->home[target].kind == NOWHERE)) {
        unsigned copy = take_register(c);
        put_for(c, c->at, VMOVUPS_LOAD, copy, 0, in_register(result), NO_IMMEDIATE);
        result = copy;
    }
    c->holds[result] = c->at;
    put_for(c, c->at, opcode + (onto_addend ? 0x10 : 0), result, second, third, NO_IMMEDIATE);
}

static bool shifts_by_constant(const struct graph *graph, const struct node *node)
{
    return forms[node->kind].shape == SHIFT && graph->nodes[node->in[1]].kind == NODE_CONSTANT;
}

static void load_k1(struct compiler *c, node_id id)
{
    if (c->in_k1 != id)
        put_for(c, id, VPMOVD2M, K1, 0, in_register(load_register(c, id)), NO_IMMEDIATE);
    c->in_k1 = id;
}

static void compile_with_k1(struct compiler *c, const struct node *node, const struct form *form)
{
    bool picks = node->kind == NODE_pick;
    if (picks)
        load_k1(c, node->in[0]);
    unsigned first = load_register(c, node->in[picks ? 2 : 0]);
    struct place second = place_of(c, node->in[1]);
    if (form->shape == TEST) {
        put_for(c, c->at, form->opcode, K1, first, second, form->immediate);
        put_for(c, c->at, VPMOVM2D, result_register(c), 0, in_register(K1), NO_IMMEDIATE);
        c->in_k1 = c->at;
        return;
    }
    if (!picks) {
        PUT(c->code, 0xb8, 0xaa, 0xaa, 0, 0); /* mov eax, the odd lanes */
        put_vector(c->code, KMOVW_FROM_GENERAL, K1, 0, in_register(RAX), NO_IMMEDIATE);
        c->in_k1 = 0;
    }
    put_for(c, c->at, VPBLENDMD, result_register(c), first, second, NO_IMMEDIATE);
}

static void compile_primitive(struct compiler *c, const struct node *node)
{
    const struct form *form = &forms[node->kind];
    if (c->code->is_avx512 &&
        (form->shape == TEST || form->shape == BLEND || node->kind == NODE_EVEN_AND_ODD)) {
        compile_with_k1(c, node, form);
    } else if (form->shape == FUSED) {
        compile_fused(c, node, form->opcode);
    } else if (form->shape == ONE_SOURCE) {
        struct place source = place_of(c, node->in[0]);
        put_for(c, c->at, form->opcode, result_register(c), 0, source, form->immediate);
    } else if (form->shape == BLEND) {
        unsigned mask = load_register(c, node->in[0]), otherwise = load_register(c, node->in[2]);
        struct place chosen = place_of(c, node->in[1]);
        put_for(c, c->at, form->opcode, result_register(c), otherwise, chosen, (int)mask << 4);
    } else if (shifts_by_constant(c->graph, node)) {
        struct place source = in_register(load_register(c, node->in[0]));
        put_for(c, c->at, VPSHIFTD_BY_IMMEDIATE, (unsigned)form->immediate, result_register(c),
                source, (int)min_u64(c->graph->nodes[node->in[1]].value, 32));
    } else {
        bool exchange = form->shape == EXCHANGED ||
                        (form->shape == COMMUTING && stays_in_memory(c, node->in[0]));
        unsigned first = load_register(c, node->in[exchange]);
        struct place second = place_of(c, node->in[!exchange]);
        put_for(c, c->at, form->opcode, result_register(c), first, second,
                form->shape == SHIFT ? NO_IMMEDIATE : form->immediate);
    }
}

/* What was there before may still be needed, and then has to move out. */
static void compile_store(struct compiler *c, const struct node *node)
{
    bool is_row = node->kind == NODE_STORE_ROW;
    node_id stored = node_input(node, 0, c->masked);
    unsigned value = load_register(c, stored);
    for (unsigned id = 1; id < c->graph->count; id++) {
        const struct node *old = &c->graph->nodes[id];
        if (old->kind == (is_row ? NODE_ROW : NODE_WORD) && old->value == node->value &&
            id != stored && c->last_use[id] > c->at) {
            load_register(c, (node_id)id);
            c->home[id].kind = NOWHERE;
        }
    }
    struct place place = from_base(is_row ? RCX : RDI, node->value);
    put_vector(c->code, is_row ? VMOVUPS_STORE : VMOVD_STORE, value, 0, place, NO_IMMEDIATE);
}

static unsigned pack_register(struct compiler *c, node_id pack)
{
    unsigned index = 0;
    while (index < c->pack_count && c->packs[index] != pack)
        index++;
    c->pack_count += index == c->pack_count;
    c->packs[index] = pack;
    return R8 + index;
}

/* Each chunk's bits go in at the bottom, and are rotated to the top. */
static void compile_pack(struct compiler *c, const struct node *node)
{
    uint8_t bits = (uint8_t)(pack_register(c, c->at) % 8);
    uint8_t size = c->graph->lanes == MAX_LANES ? 0x49 : 0x41;
    if (c->code->is_avx512) {
        load_k1(c, node->in[0]);
        put_vector(c->code, KMOVW_TO_GENERAL, RAX, 0, in_register(K1), NO_IMMEDIATE);
    } else {
        put_vector(c->code, VMOVMSKPS, RAX, 0, in_register(load_register(c, node->in[0])),
                   NO_IMMEDIATE);
    }
    PUT(c->code, 0x49, 0x09, 0xc0 | bits);                            /* or bits, rax */
    PUT(c->code, size, 0xc1, 0xc8 | bits, vector_bytes(c->code) / 4); /* ror bits */
}

static void compile_packed(struct compiler *c, const struct node *node)
{
    unsigned result = result_register(c);
    struct place bits = in_register(pack_register(c, node->in[0]));
    put_vector(c->code, VMOVQ_FROM_GENERAL, result, 0, bits, NO_IMMEDIATE);
    /* What comes after the loop only ends in words, so the first two lanes are enough. */
    put_for(c, c->at, VPSHUFD, result, 0, in_register(result), node->value ? 0x55 : 0);
}

static void compile_phase(struct compiler *c, enum phase phase, bool masked)
{
    const struct graph *graph = c->graph;
    c->phase = phase;
    c->masked = masked;
    graph_mark_live(graph, masked, c->live);
    find_uses(c);
    if (phase == PHASE_BEFORE && graph->exec[0])
        c->last_use[graph->exec[0]] = c->last_use[graph->exec[graph->lanes / MAX_LANES]] =
            MAX_NODES;
    for (unsigned number = 0; number < c->registers; number++)
        if (c->pinned >> number & 1)
            c->last_use[c->holds[number]] = MAX_NODES;
    c->in_k1 = 0;
    for (unsigned id = 1; id < graph->count; id++)
        if (graph->nodes[id].phase == PHASE_LOOP)
            c->home[id] = graph->nodes[id].kind == NODE_ROW ? from_base(RCX, graph->nodes[id].value)
                                                            : (struct place){0};

    for (c->at = 1; c->at < graph->count; c->at++) {
        const struct node *node = &graph->nodes[c->at];
        c->locked = c->pinned;
        if (!c->live[c->at] || node->phase != phase || node->kind < NODE_PACKED)
            continue;
        if (node->kind == NODE_PACKED)
            compile_packed(c, node);
        else if (node->kind == NODE_PACK)
            compile_pack(c, node);
        else if (node->kind == NODE_STORE_WORD || node->kind == NODE_STORE_ROW)
            compile_store(c, node);
        else
            compile_primitive(c, node);
    }
    leave_phase(c);
}

static void compile_loop(struct compiler *c, bool masked)
{
    uint8_t *top = c->code->next;
    unsigned slots = c->slots;
    compile_phase(c, PHASE_LOOP, masked);
    c->slots = slots;
    PUT(c->code, 0x48, 0x83, 0xc1, vector_bytes(c->code)); /* add rcx */
    PUT(c->code, 0x48, 0x39, 0xd1);                        /* cmp rcx, rdx */
    aim_jump(put_jump(c->code, true), top);
}

/* Returns the jump that is taken unless EXEC is full. */
static uint8_t *start_loop(struct compiler *c, unsigned packs)
{
    const struct graph *graph = c->graph;
    for (unsigned index = 0; index < packs; index++)
        PUT(c->code, 0x45, 0x31, (uint8_t)(0xc0 | index * 9)); /* xor bits, bits */
    put_lea(c->code, RCX, from_base(RDI, 0));
    put_lea(c->code, RDX, from_base(RDI, graph->lanes * (uint32_t)sizeof(uint32_t)));
    for (unsigned half = 0; half < graph->lanes / HALF_LANES; half++) {
        PUT(c->code, half ? 0x23 : 0x8b); /* and eax, or at first mov eax */
        put_operands(c->code, RAX, c->home[graph->exec[half]], 0);
    }
    PUT(c->code, 0x83, 0xf8, 0xff); /* cmp eax, -1 */
    return put_jump(c->code, true);
}

static void align(struct machine_code *code)
{
    while ((uintptr_t)code->next % vector_bytes(code))
        PUT(code, 0xcc);
}

/* Constants go before the code. */
static void place_inputs(struct compiler *c)
{
    const struct graph *graph = c->graph;
    align(c->code);
    for (unsigned id = 1; id < graph->count; id++) {
        const struct node *node = &graph->nodes[id];
        c->home[id] = (struct place){0};
        if (node->kind == NODE_WORD)
            c->home[id] = (struct place){FROM_BASE, RDI, true, node->value};
        if (node->kind != NODE_CONSTANT || !c->live[id])
            continue;
        c->home[id] =
            (struct place){.kind = FROM_CODE, .offset = (uint32_t)(uintptr_t)c->code->next};
        for (unsigned lane = 0; lane < vector_bytes(c->code) / 4U; lane++)
            put_u32(c->code, node->value);
    }
}

/* Returns whether there is a loop. */
static bool mark_what_feeds_loop(struct compiler *c)
{
    bool loops = false;
    for (unsigned id = c->graph->count; --id;) {
        const struct node *node = &c->graph->nodes[id];
        c->feeds_loop[id] |= c->live[id] && node->phase == PHASE_LOOP;
        for (unsigned n = 0; n < 3; n++)
            c->feeds_loop[node->in[n]] |= c->feeds_loop[id];
        loops |= c->feeds_loop[id];
    }
    return loops;
}

step_function *compile_x86(const struct graph *graph, struct machine_code *code)
{
    struct compiler c = {.graph = graph, .code = code, .registers = vector_registers(code)};
    unsigned packs = graph_mark_live(graph, true, c.live);
    bool loops = mark_what_feeds_loop(&c);
    place_inputs(&c);
    uint8_t *entry = code->next, *unless_full = NULL;

    compile_phase(&c, PHASE_BEFORE, true);
    if (loops) {
        unless_full = start_loop(&c, packs);
        compile_loop(&c, false);
    }
    uint8_t *after = code->next;
    struct compiler before = c;
    compile_phase(&c, PHASE_AFTER, true);
    PUT(code, 0xc5, 0xf8, 0x77);                      /* vzeroupper */
    PUT(code, 0x48, 0x83, 0xc6, sizeof(struct step)); /* add rsi */
    PUT(code, 0xff, 0x26);                            /* jmp [rsi] */
    if (loops) {
        aim_jump(unless_full, code->next);
        compile_loop(&before, true);
        aim_jump(put_jump(code, false), after);
    }
    return code->next == code->end ? NULL : (step_function *)(uintptr_t)entry;
}
