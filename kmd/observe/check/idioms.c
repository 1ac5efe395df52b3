#include "kmd/observe/check/idioms.h"

#include "kmd/observe/check/registers.h"
#include "kmd/shader/steps/code_cache.h"

enum {
    MAX_BLOCKS = 4,  /* on the way from one load to the next */
    MAX_COPIES = 20, /* of the load, in a loop that is peeled and unrolled */
};

/* One way from a load to the next. */
struct search {
    const struct ir_op *load;
    unsigned blocks;
    bool has_branched;
    struct register_set changed;
};

static const struct block *block_at(struct wave *wave, uint64_t pc)
{
    struct block_key key = {.pc = pc, .mode = wave->scalar[SCALAR_MODE], .lanes = wave->lanes};
    return find_block(wave->code, wave->spans, key, NULL, &(struct shader_result){0});
}

/* A loop may set a register up again, from a constant or from one that does not change. */
static void note_changes(struct search *search, const struct ir_op *op)
{
    bool is_move =
        (op->kind == IR_LANES && op->lanes.operation == LANE_mov) ||
        (op->kind == IR_SCALAR && (op->scalar == SCALAR_OP_mov32 || op->scalar == SCALAR_OP_mov64));
    bool is_change = !is_move || set_has_any(&search->changed, registers_of(&op->src[0]));
    struct registers results = registers_of(&op->dst);
    FOR_EACH_REGISTER (number, results)
        set_put(&search->changed, number, is_change);
}

static bool has_same_address(const struct search *search, const struct ir_op *op)
{
    for (unsigned n = 0; n < MAX_SOURCES; n++)
        if (set_has_any(&search->changed, registers_of(&op->src[n])))
            return false;
    return true;
}

static bool is_same_load(const struct ir_op *a, const struct ir_op *b)
{
    return a->kind == b->kind && a->access.transfer == b->access.transfer &&
           a->access.space == b->access.space && a->access.size == b->access.size &&
           a->access.offset == b->access.offset &&
           a->src[ACCESS_ADDRESS].index == b->src[ACCESS_ADDRESS].index;
}

/* NULL if no way leads to it. */
static const struct step *find_reload(struct wave *wave, const struct step *step,
                                      struct search search)
{
    for (;; step++) {
        const struct ir_op *op = &step->op;
        if (is_access(op))
            return search.has_branched && is_same_load(op, search.load) &&
                           has_same_address(&search, op)
                       ? step
                       : NULL;
        if (op->kind == IR_BARRIER_SIGNAL || op->kind > IR_JUMP)
            return NULL;
        if (op->kind != IR_NOTHING)
            note_changes(&search, op);
        if (op->kind != IR_BRANCH && op->kind != IR_JUMP)
            continue;
        search.has_branched |= op->kind == IR_BRANCH;
        struct search further = search;
        const struct block *block =
            ++further.blocks <= MAX_BLOCKS ? block_at(wave, op->jump.target) : NULL;
        const struct step *found = block ? find_reload(wave, block->steps, further) : NULL;
        if (found || op->kind == IR_JUMP)
            return found;
    }
}

bool is_polling_load(struct wave *wave, uint64_t pc)
{
    const struct block *block = block_at(wave, pc);
    const struct step *load = block ? block->steps : NULL;
    while (load && !is_access(&load->op))
        load = ends_block(&load->op) ? NULL : load + 1;
    for (unsigned copies = 0; load && copies < MAX_COPIES; copies++) {
        struct search search = {.load = &load->op};
        note_changes(&search, &load->op);
        load = find_reload(wave, load + 1, search);
    }
    return load;
}

bool is_mailbox_store(struct wave *wave, uint64_t pc)
{
    const struct block *block = block_at(wave, pc);
    for (size_t i = 0; block && i < block->step_count; i++)
        if (block->steps[i].op.kind == IR_INTERRUPT)
            return true;
    return false;
}
