#include "kmd/shader/jit/liveness.h"

#include <string.h>

enum {
    MAX_ANALYSED_STEPS = 8192 /* at once; beyond them, everything counts as live */
};

static struct compiled_block *record_of(const struct block *block)
{
    return atomic_load_explicit(&block->compiled, memory_order_relaxed);
}

static void set_bits(uint64_t bits[], unsigned first, unsigned count, bool value)
{
    for (unsigned index = first; index < first + count; index++)
        bits[index / 64] = (bits[index / 64] & ~((uint64_t)1 << index % 64)) | (uint64_t)value
                                                                                   << index % 64;
}

static void merge_bits(uint64_t to[], const uint64_t from[], size_t words)
{
    for (size_t i = 0; i < words; i++)
        to[i] |= from[i];
}

static void merge_successor(struct live_set *live, const struct block *successor)
{
    const struct compiled_block *record = successor ? record_of(successor) : NULL;
    if (!record) {
        memset(live, 0xff, sizeof(*live));
        return;
    }
    merge_bits(live->scalars, record->live_in.scalars, ARRAY_SIZE(live->scalars));
    merge_bits(live->active, record->live_in.active, ARRAY_SIZE(live->active));
    merge_bits(live->inactive, record->live_in.inactive, ARRAY_SIZE(live->inactive));
}

static bool covers_exec(struct operand operand)
{
    return operand.file == FILE_SCALAR && operand.index < CODE_EXEC + 2 &&
           operand.index + operand.words > CODE_EXEC;
}

static bool is_scalar_operation(const struct ir_op *op, enum scalar_operation narrow,
                                enum scalar_operation wide)
{
    return op->kind == IR_SCALAR && (op->scalar == narrow || op->scalar == wide);
}

static void pass_exec_change(struct live_set *live, const struct ir_op *op)
{
    bool keeps_first = is_scalar_register(op->src[0], op->dst.index);
    bool keeps_either = keeps_first || is_scalar_register(op->src[1], op->dst.index);
    bool only_narrows =
        (is_scalar_operation(op, SCALAR_OP_and32, SCALAR_OP_and64) && keeps_either) ||
        (is_scalar_operation(op, SCALAR_OP_andn232, SCALAR_OP_andn264) && keeps_first) ||
        (op->kind == IR_LANES && is_scalar_register(op->mask, CODE_EXEC) &&
         is_scalar_register(op->flags_out, CODE_EXEC));
    bool only_widens = is_scalar_operation(op, SCALAR_OP_or32, SCALAR_OP_or64) && keeps_either;
    if (!only_widens)
        merge_bits(live->active, live->inactive, ARRAY_SIZE(live->active));
    if (!only_narrows)
        merge_bits(live->inactive, live->active, ARRAY_SIZE(live->active));
}

static void pass_write(struct live_set *live, const struct ir_op *op, struct operand written)
{
    if (written.file == FILE_SCALAR)
        set_bits(live->scalars, written.index, written.words, false);
    if (!is_row(written) || written.index < ROW_VGPR)
        return;
    bool writes_all = is_scalar_register(op->mask, SCALAR_ONES);
    if (writes_all || is_scalar_register(op->mask, CODE_EXEC))
        set_bits(live->active, written.index - ROW_VGPR, written.words, false);
    if (writes_all)
        set_bits(live->inactive, written.index - ROW_VGPR, written.words, false);
}

static void pass_read(struct live_set *live, const struct ir_op *op, struct operand read)
{
    if (read.file == FILE_SCALAR)
        set_bits(live->scalars, read.index, read.words, true);
    if (!is_row(read) || read.index < ROW_VGPR)
        return;
    set_bits(live->active, read.index - ROW_VGPR, read.words, true);
    if (reads_inactive_lanes(op))
        set_bits(live->inactive, read.index - ROW_VGPR, read.words, true);
}

/* From what is live after op to what is live before it. */
static void pass_backward(struct live_set *live, const struct compiled_block *record,
                          const struct ir_op *op)
{
    if (op->kind == IR_BRANCH || op->kind == IR_JUMP)
        merge_successor(live, record->successors[op->kind == IR_JUMP]);
    if (op->kind == IR_JUMP_INDIRECT || op->kind == IR_TRAP || op->kind == IR_INVALIDATE_CODE)
        merge_successor(live, NULL);
    if (covers_exec(op->dst) || covers_exec(op->flags_out))
        pass_exec_change(live, op);
    pass_write(live, op, op->dst);
    pass_write(live, op, op->flags_out);
    pass_read(live, op, op->mask);
    for (unsigned n = 0; n < MAX_SOURCES; n++)
        pass_read(live, op, op->src[n]);
}

void find_live_sets(const struct block *block, struct live_set before[])
{
    struct live_set live = {0};
    for (size_t i = block->step_count; i--;) {
        pass_backward(&live, record_of(block), &block->steps[i].op);
        before[i] = live;
    }
}

/* Returns whether more is live than was known. */
static bool update_live_in(const struct block *block)
{
    struct compiled_block *record = record_of(block);
    struct live_set live = {0};
    for (size_t i = block->step_count; i--;)
        pass_backward(&live, record, &block->steps[i].op);
    bool has_changed = memcmp(&live, &record->live_in, sizeof(live)) != 0;
    record->live_in = live;
    return has_changed;
}

/* False if memory is short. */
static bool add_record(const struct code_reader *reader, struct block *block, struct block **last)
{
    struct compiled_block *record = code_arena_allocate(reader->arena, sizeof(*record));
    if (!record)
        return false;
    record->previous_to_analyse = *last;
    if (*last)
        record_of(*last)->next_to_analyse = block;
    *last = block;
    atomic_store_explicit(&block->compiled, record, memory_order_release);
    return true;
}

static void find_successors(const struct code_reader *reader, const struct block *block)
{
    for (const struct step *step = block->steps; step < block->steps + block->step_count; step++) {
        const struct ir_op *op = &step->op;
        if (op->kind != IR_BRANCH && op->kind != IR_JUMP)
            continue;
        struct shader_result failure;
        struct block_key key = {
            .pc = op->jump.target, .mode = op->jump.mode, .lanes = block->key.lanes};
        record_of(block)->successors[op->kind == IR_JUMP] =
            find_block(reader->cache, reader->spans, key, NULL, &failure);
    }
}

struct compiled_block *analyse_block(const struct code_reader *reader, struct block *block)
{
    struct block *last = NULL;
    if (record_of(block) || !add_record(reader, block, &last))
        return record_of(block);

    size_t steps = 0;
    for (struct block *each = block; each; each = record_of(each)->next_to_analyse) {
        find_successors(reader, each);
        for (unsigned n = 0; n < 2; n++) {
            struct block *successor = record_of(each)->successors[n];
            if (successor && !record_of(successor) && steps < MAX_ANALYSED_STEPS &&
                add_record(reader, successor, &last))
                steps += successor->step_count;
        }
    }
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (struct block *each = last; each; each = record_of(each)->previous_to_analyse)
            has_changed |= update_live_in(each);
    }
    return record_of(block);
}
