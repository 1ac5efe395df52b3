/* Adds operations to a block, with the operands that their types call for. */
#include <string.h>

#include "kmd/shader/translate/translator.h"

struct shape {
    uint8_t dst_words, src_words[3];
};

static const struct shape lane_shapes[LANE_OPERATION_COUNT] = {
#define FLAGGED(name, D, A, B, C, ...) {WORDS_##D, {WORDS_##A, WORDS_##B, WORDS_##C}},
#include "kmd/shader/ir/operations/lanes.inc"
};

static const struct shape scalar_shapes[SCALAR_OPERATION_COUNT] = {
#define SCALAR(name, names, scc_use, D, A, B, ...) {WORDS_##D, {WORDS_##A, WORDS_##B}},
#include "kmd/shader/ir/operations/scalars.inc"
};

struct ir_op *emit(struct translator *t, enum ir_kind kind)
{
    if (t->op_count == MAX_BLOCK_OPS) {
        reject(t, "takes too many operations");
        t->op_count--;
    }
    struct ir_op *op = &t->ops[t->op_count++];
    *op = (struct ir_op){.pc = t->pc, .count = (uint16_t)t->instruction_count, .kind = kind};
    t->computed = NULL;
    t->ended |= ends_block(op);
    return op;
}

struct ir_op *emit_with_table(struct translator *t, enum ir_kind kind, const void *bytes,
                              size_t size)
{
    struct ir_op *op = emit(t, kind);
    if (t->tables_size + size > MAX_BLOCK_TABLES) {
        reject(t, "takes too many operations");
        return op;
    }
    op->table.bytes = memcpy(t->tables + t->tables_size, bytes, size);
    op->table.size = size;
    t->tables_size += round_up(size, sizeof(uint64_t));
    return op;
}

struct ir_op *emit_jump(struct translator *t, uint64_t target)
{
    struct ir_op *op = emit(t, IR_JUMP);
    op->jump.target = target;
    op->jump.mode = t->mode;
    return op;
}

struct ir_op *emit_scalar(struct translator *t, enum scalar_operation operation, unsigned dst,
                          struct operand a, struct operand b)
{
    const struct shape *shape = &scalar_shapes[operation];
    struct ir_op *op = emit(t, IR_SCALAR);
    op->scalar = operation;
    op->dst = resized(in_scalar(dst), shape->dst_words);
    op->src[0] = resized(a, shape->src_words[0]);
    op->src[1] = resized(b, shape->src_words[1]);
    return op;
}

struct operand compute_scalar(struct translator *t, enum scalar_operation operation,
                              struct operand a, struct operand b)
{
    return emit_scalar(t, operation, temporary_pair(t), a, b)->dst;
}

struct operand compare_scalars(struct translator *t, enum scalar_operation comparison,
                               struct operand a, struct operand b)
{
    struct operand answer = in_scalar(temporary_pair(t));
    emit_scalar(t, comparison, SCALAR_SINK, a, b)->flags_out = answer;
    return answer;
}

void emit_scalar_move(struct translator *t, unsigned dst, struct operand source, unsigned count)
{
    emit_scalar(t, count == 2 ? SCALAR_OP_mov64 : SCALAR_OP_mov32, dst, source, constant(0));
}

void emit_scalar_insert(struct translator *t, unsigned dst, struct operand value, uint32_t mask)
{
    struct operand field = compute_scalar(t, SCALAR_OP_and32, value, constant(mask));
    emit_scalar(t, SCALAR_OP_andn232, dst, in_scalar(dst), constant(mask));
    emit_scalar(t, SCALAR_OP_or32, dst, in_scalar(dst), field);
}

struct operand mask_is_zero(struct translator *t, unsigned index)
{
    return compare_scalars(t, t->lanes == MAX_LANES ? SCALAR_OP_eq_u64 : SCALAR_OP_eq_u32,
                           in_scalar(index), constant(0));
}

static struct operand copy(struct translator *t, struct operand operand, unsigned count)
{
    return compute1(t, count == 2 ? LANE_mov64 : LANE_mov, operand);
}

uint32_t as_rows(struct translator *t, struct operand operand, unsigned count)
{
    if (is_row(operand))
        return operand.index;
    if (is_constant(operand) && (uint32_t)operand.constant == 0 && count == 1)
        return ROW_ZERO;
    return copy(t, operand, count).index;
}

struct operand compute(struct translator *t, enum lane_operation operation, struct operand a,
                       struct operand b, struct operand c)
{
    const struct shape *shape = &lane_shapes[operation];
    struct ir_op *op = emit(t, IR_LANES);
    op->lanes.operation = operation;
    op->lanes.is_exact = t->exact_arithmetic;
    op->mask = in_mask(t, SCALAR_ONES);
    op->dst = resized(in_row(temporary_rows(t, shape->dst_words)), shape->dst_words);
    op->src[0] = resized(a, shape->src_words[0]);
    op->src[1] = resized(b, shape->src_words[1]);
    op->src[2] = resized(c, shape->src_words[2]);
    t->computed = op;
    return op->dst;
}

void write_rows(struct translator *t, uint32_t dst, struct operand value, unsigned count)
{
    if (!is_row(value) || !t->computed || t->computed->dst.index != value.index)
        copy(t, value, count);
    t->computed->dst.index = (uint16_t)dst;
    t->computed->mask = in_mask(t, t->write_mask);
    t->computed = NULL;
}
