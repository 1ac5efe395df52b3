#include "kmd/observe/check/idioms.h"

#include "kmd/observe/check/registers.h"
#include "kmd/shader/steps/code_cache.h"

enum {
    MAX_BLOCKS = 4 /* on the way from one load to the next */
};

struct search {
    const struct ir_op *load;
    unsigned blocks;
    bool has_branched;
};

static const struct block *block_at(struct wave *wave, uint64_t pc)
{
    struct block_key key = {.pc = pc, .mode = wave->scalar[SCALAR_MODE], .lanes = wave->lanes};
    return find_block(wave->code, wave->spans, key, NULL, &(struct shader_result){0});
}

static bool overlap(struct registers a, struct registers b)
{
    return a.count && b.count && a.first < b.first + b.count && b.first < a.first + a.count;
}

/* A loop may set a constant address up again. */
static bool changes_address(const struct ir_op *op, const struct ir_op *load)
{
    bool is_move = op->kind == IR_LANES && op->lanes.operation == LANE_mov && !is_row(op->src[0]);
    for (unsigned n = 0; n < MAX_SOURCES && !is_move; n++)
        if (overlap(registers_of(op->dst), registers_of(load->src[n])))
            return true;
    return false;
}

static bool is_same_load(const struct ir_op *a, const struct ir_op *b)
{
    return a->kind == b->kind && a->access.transfer == b->access.transfer &&
           a->access.space == b->access.space && a->access.size == b->access.size &&
           a->access.offset == b->access.offset &&
           a->src[ACCESS_ADDRESS].index == b->src[ACCESS_ADDRESS].index;
}

static bool leads_to_load(struct wave *wave, const struct step *step, struct search search)
{
    for (;; step++) {
        const struct ir_op *op = &step->op;
        if (is_access(op))
            return search.has_branched && is_same_load(op, search.load);
        if (changes_address(op, search.load) || op->kind == IR_BARRIER_SIGNAL || op->kind > IR_JUMP)
            return false;
        if (op->kind != IR_BRANCH && op->kind != IR_JUMP)
            continue;
        search.has_branched |= op->kind == IR_BRANCH;
        struct search further = search;
        const struct block *block =
            ++further.blocks <= MAX_BLOCKS ? block_at(wave, op->jump.target) : NULL;
        if (block && leads_to_load(wave, block->steps, further))
            return true;
        if (op->kind == IR_JUMP)
            return false;
    }
}

bool is_polling_load(struct wave *wave, uint64_t pc)
{
    const struct block *block = block_at(wave, pc);
    if (!block)
        return false;
    const struct step *step = block->steps;
    while (!is_access(&step->op) && !ends_block(&step->op))
        step++;
    return is_access(&step->op) &&
           leads_to_load(wave, step + 1, (struct search){.load = &step->op});
}

bool is_mailbox_store(struct wave *wave, uint64_t pc)
{
    const struct block *block = block_at(wave, pc);
    for (size_t i = 0; block && i < block->step_count; i++)
        if (block->steps[i].op.kind == IR_INTERRUPT)
            return true;
    return false;
}
