/* Turns instructions into IR. Each family of instructions has a translate_* of its own. */
#pragma once

#include <stdalign.h>

#include "kmd/shader/ir/ir.h"
#include "kmd/shader/isa/mnemonic.h"

enum {
    MAX_BLOCK_OPS = 512,
    MAX_INSTRUCTION_OPS = 128,
    MAX_BLOCK_TABLES = 32 * 1024, /* bytes, as is the next */
    MAX_INSTRUCTION_TABLES = 1024,
    REMEMBERED_ROWS = 1024,
};

/* A block is the instructions from one address up to the first branch or jump. */
struct translator {
    struct ir_op ops[MAX_BLOCK_OPS];
    unsigned op_count;
    alignas(8) uint8_t tables[MAX_BLOCK_TABLES];
    size_t tables_size;

    /* Its owner may set these two. */
    bool exact_arithmetic;
    struct instruction *instructions; /* room for MAX_BLOCK_OPS, to keep the block's in */

    const struct isa *isa;
    unsigned lanes;
    uint32_t mode;
    unsigned instruction_count;
    bool ended;

    uint64_t pc; /* of the instruction at hand */
    const struct instruction *instruction;
    const char *problem;
    unsigned temporary_rows, temporary_scalars;
    uint8_t write_mask;     /* in the scalar file: EXEC, less the lanes that DPP leaves out */
    struct ir_op *computed; /* the last operation, if its result can still be sent elsewhere */
    bool keeps_signalling;  /* an f16 source that is a signalling NaN must not be quieted */

    struct remembered_row {
        const void *table, *row;
        char name[MAX_NAME];
    } remembered[REMEMBERED_ROWS];
};

/* The problem of an opcode that no family knows. */
extern const char NOT_IMPLEMENTED[];

/* Free it with free(). */
struct translator *translator_create(void);
void translator_begin(struct translator *t, const struct isa *isa, unsigned lanes, uint32_t mode,
                      uint64_t pc);
bool translator_has_room(const struct translator *t);
/* False, with t->problem set and no operation added, if the instruction cannot be run. */
bool translate_instruction(struct translator *t, const struct instruction *instruction);
void translator_finish(struct translator *t);

/*
 * Refuses the instruction; problem completes a sentence that starts with its name. Translation may
 * carry on, as its operations are thrown away.
 */
void reject(struct translator *t, const char *problem);

/*
 * The row of table whose first member, a char array of names parted by spaces, has name; or NULL.
 * Answers are remembered, as the search is slow.
 */
#define FIND_ROW(t, table, name) find_row(t, table, ARRAY_SIZE(table), sizeof((table)[0]), name)
const void *find_row(struct translator *t, const void *table, size_t count, size_t row_size,
                     const char *name);

/* A family's table of instructions that each need code of their own. */
struct special_row {
    char names[64];
    void (*translate)(struct translator *t, unsigned argument);
    unsigned argument;
};
#define TRANSLATE_SPECIAL(t, table) translate_special(t, FIND_ROW(t, table, (t)->instruction->name))
bool translate_special(struct translator *t, const struct special_row *row);

static inline struct operand in_rows(uint32_t row, unsigned words)
{
    return (struct operand){.file = FILE_VECTOR, .index = (uint16_t)row, .words = words};
}

static inline struct operand in_scalars(unsigned index, unsigned words)
{
    return (struct operand){.file = FILE_SCALAR, .index = (uint16_t)index, .words = words};
}

static inline struct operand in_row(uint32_t row)
{
    return in_rows(row, 1);
}

static inline struct operand in_scalar(unsigned index)
{
    return in_scalars(index, 1);
}

/* A bit for each lane. */
static inline struct operand in_mask(const struct translator *t, unsigned index)
{
    return in_scalars(index, t->lanes / HALF_LANES);
}

/* With that index, a step can read it as it reads a scalar: see scalar_source_word. */
static inline struct operand constant(uint64_t value)
{
    return (struct operand){
        .file = FILE_CONSTANT, .index = SCALAR_ZERO, .words = 1, .constant = value};
}

/* The same first register or constant, as an operand of so many words. */
static inline struct operand resized(struct operand operand, unsigned words)
{
    operand.words = words;
    return words ? operand : (struct operand){0};
}

#define NO_OPERAND in_row(ROW_ZERO)

/* How an operand is sized, and what its inline and literal constants mean. */
enum operand_kind {
    KIND_32,
    KIND_F16,
    KIND_BF16,
    KIND_U64,
    KIND_I64,
    KIND_F64
};

/* Any source, by its operand code. These four reject registers that do not exist. */
struct operand source_operand(struct translator *t, unsigned code, enum operand_kind kind);
/* The first of count vector registers. */
uint32_t vector_rows(struct translator *t, unsigned code, unsigned count);
/* The first of count scalar registers, to read or to write. */
uint8_t scalar_source(struct translator *t, unsigned code, unsigned count);
uint8_t scalar_destination(struct translator *t, unsigned code, unsigned count);
/* A lane mask to read, as an index in the scalar file. */
uint8_t mask_source(struct translator *t, unsigned code);
/* The scalar that an instruction names in its vector destination field. */
unsigned scalar_in_vector_field(const struct translator *t);

/* Temporaries last until the end of the instruction. */
uint32_t temporary_rows(struct translator *t, unsigned count);
uint8_t temporary_pair(struct translator *t);

/* Adds an operation with no operands, for the caller to fill in. */
struct ir_op *emit(struct translator *t, enum ir_kind kind);
/* The same, with a copy of a table. */
struct ir_op *emit_with_table(struct translator *t, enum ir_kind kind, const void *bytes,
                              size_t size);

/* Ends the block with a jump. */
struct ir_op *emit_jump(struct translator *t, uint64_t target);

/* Writes operation(a, b) to the scalar file. It leaves SCC alone, unless the caller adds flags. */
struct ir_op *emit_scalar(struct translator *t, enum scalar_operation operation, unsigned dst,
                          struct operand a, struct operand b);
/* The same, to a new temporary. */
struct operand compute_scalar(struct translator *t, enum scalar_operation operation,
                              struct operand a, struct operand b);
/* What a comparison would make of SCC, in a new temporary. */
struct operand compare_scalars(struct translator *t, enum scalar_operation comparison,
                               struct operand a, struct operand b);
/* Copies count words, one or two, to the scalar file. */
void emit_scalar_move(struct translator *t, unsigned dst, struct operand source, unsigned count);
/* Sets the bits of a scalar under mask to those of value. */
void emit_scalar_insert(struct translator *t, unsigned dst, struct operand value, uint32_t mask);
/* One if no lane has its bit in the mask at index, and otherwise zero. */
struct operand mask_is_zero(struct translator *t, unsigned index);

/* operation(a, b, c) in all lanes of a new temporary. t->computed is what does it. */
struct operand compute(struct translator *t, enum lane_operation operation, struct operand a,
                       struct operand b, struct operand c);

static inline struct operand compute1(struct translator *t, enum lane_operation operation,
                                      struct operand a)
{
    return compute(t, operation, a, NO_OPERAND, NO_OPERAND);
}

static inline struct operand compute2(struct translator *t, enum lane_operation operation,
                                      struct operand a, struct operand b)
{
    return compute(t, operation, a, b, NO_OPERAND);
}

/* Writes count words, one or two, to the lanes of t->write_mask. It uses the value up. */
void write_rows(struct translator *t, uint32_t dst, struct operand value, unsigned count);
/* The operand, of count words, in vector registers. */
uint32_t as_rows(struct translator *t, struct operand operand, unsigned count);
