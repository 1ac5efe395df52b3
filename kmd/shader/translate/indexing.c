/*
 * Registers chosen at run time by M0. Out of range, a read gives register 0 and a write is dropped.
 */
#include "kmd/shader/translate/indexing.h"

#include "kmd/shader/translate/families.h"
#include "kmd/shader/translate/modifiers.h"
#include "kmd/shader/translate/system.h"

enum {
    VGPRS = CODE_AGPR - CODE_VGPR
};

/* The bits of M0 that hold an index, as s_bfe takes them: a width, and a shift below it. */
enum index_field {
    NO_INDEX = 0,
    ALL_OF_M0 = 32 << 16,
    LOW_BYTE = 8 << 16,
    LOW_FIELD = 10 << 16,
    HIGH_FIELD = 10 << 16 | 16
};

#define ALL_VGPRS in_rows(ROW_VGPR, VGPRS)
#define ALL_SGPRS in_scalars(0, CODE_TTMP)

/* In 64 bits, so that no index wraps back into range. */
static struct operand register_number(struct translator *t, unsigned first, enum index_field field)
{
    uint8_t number = temporary_pair(t);
    emit_scalar(t, SCALAR_OP_bfe_u32, number, in_scalar(CODE_M0), constant(field));
    emit_scalar_move(t, number + 1, constant(0), 1);
    return emit_scalar(t, SCALAR_OP_add_u64, number, in_scalar(number), constant(first))->dst;
}

static struct operand read_at(struct translator *t, struct operand range, struct operand number,
                              struct operand dst)
{
    struct ir_op *op = emit(t, IR_READ_INDEXED);
    op->src[0] = range;
    op->src[1] = number;
    return op->dst = dst;
}

static void write_at(struct translator *t, struct operand range, struct operand number,
                     struct operand value)
{
    struct ir_op *op = emit(t, IR_WRITE_INDEXED);
    op->mask = in_mask(t, t->write_mask);
    op->src[0] = value;
    op->src[1] = number;
    op->dst = op->src[2] = range;
}

static struct operand read_rows_at(struct translator *t, unsigned code, enum index_field field,
                                   unsigned words)
{
    vector_rows(t, code, words);
    return read_at(t, ALL_VGPRS, register_number(t, code - CODE_VGPR, field),
                   in_rows(temporary_rows(t, words), words));
}

static void write_rows_at(struct translator *t, unsigned code, enum index_field field,
                          struct operand value, unsigned words)
{
    struct operand rows = in_rows(as_rows(t, value, words), words);
    vector_rows(t, code, words);
    write_at(t, ALL_VGPRS, register_number(t, code - CODE_VGPR, field), rows);
}

struct operand read_indexed(struct translator *t, unsigned code, unsigned words)
{
    return read_rows_at(t, code, LOW_BYTE, words);
}

void write_indexed(struct translator *t, unsigned code, struct operand value, unsigned words)
{
    write_rows_at(t, code, LOW_BYTE, value, words);
}

enum {
    INDEXED_SOURCE = 1,
    INDEXED_DESTINATION = 2,
    TWO_FIELDS = 4,
    TWO_WORDS = 8,
    SWAPS = 16
};

static enum index_field field_for(unsigned kind, unsigned side)
{
    if (kind & TWO_FIELDS)
        return side == INDEXED_SOURCE ? LOW_FIELD : HIGH_FIELD;
    return kind & side ? ALL_OF_M0 : NO_INDEX;
}

static void move_vector(struct translator *t, unsigned kind)
{
    unsigned source = t->instruction->src[0], dst = t->instruction->dst;
    enum index_field from = field_for(kind, INDEXED_SOURCE),
                     to = field_for(kind, INDEXED_DESTINATION);
    if (from && t->instruction->extension)
        reject(t, "is not implemented with DPP or SDWA");
    struct operand value =
        from ? read_rows_at(t, source, from, 1) : read_modified(t, 0, B32, DENORMALS_KEPT);
    if (kind & SWAPS)
        write_rows_at(t, source, from, read_rows_at(t, dst, to, 1), 1);
    write_rows_at(t, dst, to, value, 1);
}

static void move_scalar(struct translator *t, unsigned kind)
{
    const struct instruction *instruction = t->instruction;
    enum index_field from = field_for(kind, INDEXED_SOURCE),
                     to = field_for(kind, INDEXED_DESTINATION);
    unsigned words = kind & TWO_WORDS ? 2 : 1;
    uint8_t value = temporary_pair(t);
    if (from)
        read_at(t, ALL_SGPRS, register_number(t, instruction->src[0], from),
                in_scalars(value, words));
    else
        emit_scalar_move(t, value,
                         source_operand(t, instruction->src[0], words == 2 ? KIND_U64 : KIND_32),
                         words);
    if (to)
        write_at(t, ALL_SGPRS, register_number(t, instruction->dst, to), in_scalars(value, words));
    else
        emit_scalar_move(t, scalar_destination(t, instruction->dst, words), in_scalar(value),
                         words);
}

enum {
    SETS_INDEX = 1,
    SETS_OPERANDS = 2,
    SWITCHES = 4
};

static void set_indexing(struct translator *t, unsigned what)
{
    const struct instruction *instruction = t->instruction;
    if (what & SETS_INDEX)
        emit_scalar_insert(t, CODE_M0, source_operand(t, instruction->src[0], KIND_32), 0xff);
    if (what & SETS_OPERANDS) {
        uint32_t operands =
            (what & SETS_INDEX ? instruction->src[1] : (uint32_t)instruction->immediate) & 15;
        emit_scalar_insert(t, CODE_M0, constant(operands << 12), 0xf000);
        change_mode(t, 15U << MODE_INDEXED_SHIFT, operands << MODE_INDEXED_SHIFT);
    }
    if (what == SWITCHES)
        change_mode(t, MODE_INDEXING | 15U << MODE_INDEXED_SHIFT, 0);
    else if (what & SWITCHES)
        change_mode(t, MODE_INDEXING, MODE_INDEXING);
}

static const struct special_row rows[] = {
    {"v_movrels_b32", move_vector, INDEXED_SOURCE},
    {"v_movreld_b32", move_vector, INDEXED_DESTINATION},
    {"v_movrelsd_b32", move_vector, INDEXED_SOURCE | INDEXED_DESTINATION},
    {"v_movrelsd_2_b32", move_vector, TWO_FIELDS},
    {"v_swaprel_b32", move_vector, TWO_FIELDS | SWAPS},
    {"s_movrels_b32", move_scalar, INDEXED_SOURCE},
    {"s_movrels_b64", move_scalar, INDEXED_SOURCE | TWO_WORDS},
    {"s_movreld_b32", move_scalar, INDEXED_DESTINATION},
    {"s_movreld_b64", move_scalar, INDEXED_DESTINATION | TWO_WORDS},
    {"s_movrelsd_2_b32", move_scalar, TWO_FIELDS},
    {"s_set_gpr_idx_on", set_indexing, SETS_INDEX | SETS_OPERANDS | SWITCHES},
    {"s_set_gpr_idx_off", set_indexing, SWITCHES},
    {"s_set_gpr_idx_idx", set_indexing, SETS_INDEX},
    {"s_set_gpr_idx_mode", set_indexing, SETS_OPERANDS},
};

bool translate_indexing(struct translator *t)
{
    return TRANSLATE_SPECIAL(t, rows);
}
