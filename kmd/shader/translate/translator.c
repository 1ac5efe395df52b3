#include "kmd/shader/translate/translator.h"

#include <stdlib.h>
#include <string.h>

#include "kmd/shader/translate/families.h"

const char NOT_IMPLEMENTED[] = "is not implemented";

struct translator *translator_create(void)
{
    struct translator *t = malloc(sizeof(*t));
    if (t) {
        memset(t->remembered, 0, sizeof(t->remembered));
        t->exact_arithmetic = false;
        t->instructions = NULL;
    }
    return t;
}

void translator_begin(struct translator *t, const struct isa *isa, unsigned lanes, uint32_t mode,
                      uint64_t pc)
{
    t->isa = isa;
    t->lanes = lanes;
    t->mode = mode;
    t->pc = pc;
    t->op_count = t->instruction_count = 0;
    t->tables_size = 0;
    t->temporary_rows = t->temporary_scalars = 0;
    t->write_mask = CODE_EXEC;
    t->ended = false;
}

bool translator_has_room(const struct translator *t)
{
    bool has_branched = t->op_count && t->ops[t->op_count - 1].kind == IR_BRANCH;
    return !t->ended && !has_branched && t->op_count + MAX_INSTRUCTION_OPS < MAX_BLOCK_OPS &&
           t->tables_size + MAX_INSTRUCTION_TABLES <= MAX_BLOCK_TABLES;
}

static bool translate_by_family(struct translator *t)
{
    switch (t->instruction->format) {
    case FORMAT_SOP1:
    case FORMAT_SOP2:
    case FORMAT_SOPC:
    case FORMAT_SOPK:
    case FORMAT_SOPP:
        return translate_scalar_alu(t) || translate_control(t) || translate_barrier(t) ||
               translate_ordering(t) || translate_system(t) || translate_indexing(t) ||
               translate_scalar_float(t);
    case FORMAT_SMEM:
        return translate_ordering(t) || translate_system(t) || translate_scalar_memory(t);
    case FORMAT_VOP1:
    case FORMAT_VOP2:
    case FORMAT_VOPC:
    case FORMAT_VOP3:
    case FORMAT_VOP3P:
        return translate_vector_alu(t) || translate_compare(t) || translate_packed(t) ||
               translate_cross_lane(t) || translate_irregular(t) || translate_indexing(t) ||
               translate_matrix(t) || translate_scalar_float(t) || translate_system(t) ||
               translate_scaled_conversion(t);
    case FORMAT_VOPD:
        return translate_dual(t);
    case FORMAT_INTERP:
        return translate_interpolation(t);
    case FORMAT_DS:
        return translate_cross_lane(t) || translate_barrier(t) || translate_system(t) ||
               translate_special_transfer(t) || translate_data_share(t);
    case FORMAT_FLAT:
    case FORMAT_GLOBAL:
    case FORMAT_SCRATCH:
    case FORMAT_MUBUF:
    case FORMAT_MTBUF:
        return translate_ordering(t) || translate_vector_memory(t) || translate_typed_buffer(t) ||
               translate_special_transfer(t);
    case FORMAT_IMAGE:
    case FORMAT_SAMPLE:
        return translate_image(t);
    default:
        return false;
    }
}

bool translate_instruction(struct translator *t, const struct instruction *instruction)
{
    unsigned first_op = t->op_count;
    t->instruction = instruction;
    t->problem = NULL;
    t->temporary_rows = t->temporary_scalars = 0;
    t->write_mask = CODE_EXEC;
    t->computed = NULL;
    t->keeps_signalling = false;
    t->instruction_count++;
    if (!translate_by_family(t))
        t->problem = NOT_IMPLEMENTED;
    if (t->problem) {
        t->op_count = first_op;
        t->instruction_count--;
        t->ended = false;
        return false;
    }
    if (t->op_count == first_op)
        emit(t, IR_NOTHING);
    assign_counters(t, first_op);
    if (t->instructions)
        t->instructions[t->instruction_count - 1] = *instruction;
    t->pc += instruction->size;
    return true;
}

void translator_finish(struct translator *t)
{
    if (!t->ended)
        emit_jump(t, t->pc);
}

void reject(struct translator *t, const char *problem)
{
    if (!t->problem)
        t->problem = problem;
}

const void *find_row(struct translator *t, const void *table, size_t count, size_t row_size,
                     const char *name)
{
    uint64_t hash = (uintptr_t)table;
    for (const char *letter = name; *letter; letter++)
        hash = (hash + (uint8_t)*letter) * 0x9e3779b97f4a7c15;
    struct remembered_row *known = &t->remembered[(hash >> 32) % REMEMBERED_ROWS];
    if (known->table == table && strcmp(known->name, name) == 0)
        return known->row;
    *known = (struct remembered_row){.table = table};
    memcpy(known->name, name, strnlen(name, MAX_NAME - 1));
    for (size_t i = 0; i < count && !known->row; i++)
        if (has_name((const char *)table + i * row_size, name))
            known->row = (const char *)table + i * row_size;
    return known->row;
}

bool translate_special(struct translator *t, const struct special_row *row)
{
    if (row)
        row->translate(t, row->argument);
    return row != NULL;
}
