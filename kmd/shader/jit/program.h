/* A trace as a list of machine operations on values, which have yet to be given registers. */
#pragma once

#include "kmd/shader/jit/backend.h"

enum {
    MAX_PROGRAM_SIZE = 1 << 15,
    MAX_PROGRAM_TABLES = 1 << 12,
};

/* An index in a program's values. Zero is none. */
typedef uint16_t value_id;

struct program_line {
    struct machine_op op;
    value_id result, sources[3];
    uint64_t pc; /* of the GPU's instruction, if it touches its memory */
};

struct program {
    const struct backend *backend;
    bool is_full;
    unsigned count, value_count, table_count;
    struct program_line lines[MAX_PROGRAM_SIZE];
    /* Each value's class, and where it is from the start, unless an instruction makes it. */
    struct place homes[MAX_PROGRAM_SIZE];
    uint32_t tables[MAX_PROGRAM_TABLES][MAX_CHUNK_LANES];
};

void program_reset(struct program *program, const struct backend *backend);

value_id program_value(struct program *program, struct place home);
value_id program_immediate(struct program *program, enum register_class register_class,
                           uint32_t word);
/* A copy of a chunk's words that lasts as long as the program. */
const uint32_t *program_table(struct program *program, const uint32_t words[]);
value_id program_vector(struct program *program, const uint32_t words[]);

/* Adds an operation with a result of that class, or one with none. */
value_id program_compute(struct program *program, enum register_class register_class,
                         struct machine_op op, value_id a, value_id b, value_id c);
void program_do(struct program *program, struct machine_op op, value_id a, value_id b, value_id c);

/* Notes that the latest operation touches memory for the instruction at pc. */
static inline void program_blame(struct program *program, uint64_t pc)
{
    program->lines[program->count - 1].pc = pc;
}

/* A lane of one of several vectors. */
struct lane_source {
    value_id vector; /* none if any value will do */
    uint16_t lane;
};

/* The vector of those lanes, in as few shuffles as it can. */
value_id program_assemble(struct program *program, const struct lane_source sources[]);
