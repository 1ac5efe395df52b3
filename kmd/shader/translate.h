/* Turns instructions into steps. Each family of instructions has a translate_* of its own. */
#pragma once

#include "kmd/shader/lanes/lanes.h"
#include "kmd/shader/mnemonic.h"

enum {
    MAX_BLOCK_STEPS = 512,
    MAX_INSTRUCTION_STEPS = 128,
    REMEMBERED_ROWS = 1024,
};

struct translator {
    struct step steps[MAX_BLOCK_STEPS];
    unsigned step_count;

    const struct isa *isa;
    enum lane_width width;
    unsigned lanes;
    uint32_t row_size;
    uint32_t mode;
    unsigned instruction_count;
    bool ended;

    uint64_t pc; /* of the instruction at hand */
    const struct instruction *instruction;
    const char *problem;
    unsigned temporary_rows, temporary_scalars;
    uint8_t write_mask;    /* in the scalar file: EXEC, less the lanes that DPP leaves out */
    struct step *computed; /* the last step, if its result can still be sent elsewhere */

    struct remembered_row {
        const void *table, *row;
        char name[MAX_NAME];
    } remembered[REMEMBERED_ROWS];
};

/* The problem of an opcode that no family knows. */
extern const char NOT_IMPLEMENTED[];

/* Free it with free(). */
struct translator *translator_create(void);
void translator_begin(struct translator *t, const struct isa *isa, enum lane_width width,
                      unsigned lanes, uint32_t mode, uint64_t pc);
bool translator_has_room(const struct translator *t);
/* False, with t->problem set and no step added, if the instruction cannot be run. */
bool translate_instruction(struct translator *t, const struct instruction *instruction);
void translator_finish(struct translator *t);

/*
 * Refuses the instruction; problem completes a sentence that starts with its name. Translation may
 * carry on, as its steps are thrown away.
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

struct operand {
    bool is_row;
    uint32_t at; /* as in struct step */
    uint64_t constant;
};

static inline struct operand in_row(uint32_t row)
{
    return (struct operand){.is_row = true, .at = row};
}

static inline struct operand in_scalar(unsigned index)
{
    return (struct operand){.at = index};
}

static inline struct operand constant(uint64_t value)
{
    return (struct operand){.at = SCALAR_ZERO, .constant = value};
}

static inline bool is_constant(struct operand operand)
{
    return !operand.is_row && operand.at == SCALAR_ZERO;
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

/* Adds a step whose mask is EXEC, for the caller to fill in. */
struct step *emit(struct translator *t, step_function *run);
/* Puts a table after the last step, for it to find with step_data. */
void emit_data(struct translator *t, const void *bytes, size_t size);
void set_source(struct step *step, unsigned n, struct operand operand);

/* Ends the block with a jump. */
void emit_jump(struct translator *t, uint64_t target);

/* Copies count words, one or two, to the scalar file. */
void emit_scalar_move(struct translator *t, unsigned dst, struct operand source, unsigned count);

/* kernel(a, b, c) in all lanes of a new temporary. t->computed is its step. */
struct operand compute(struct translator *t, enum kernel kernel, struct operand a, struct operand b,
                       struct operand c);

static inline struct operand compute1(struct translator *t, enum kernel kernel, struct operand a)
{
    return compute(t, kernel, a, NO_OPERAND, NO_OPERAND);
}

static inline struct operand compute2(struct translator *t, enum kernel kernel, struct operand a,
                                      struct operand b)
{
    return compute(t, kernel, a, b, NO_OPERAND);
}

/* Writes count words, one or two, to the lanes of t->write_mask. It uses the value up. */
void write_rows(struct translator *t, uint32_t dst, struct operand value, unsigned count);
/* The operand, of count words, in vector registers. */
uint32_t as_rows(struct translator *t, struct operand operand, unsigned count);
