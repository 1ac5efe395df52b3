#include "kmd/shader/jit/program.h"

#include <string.h>

void program_reset(struct program *program, const struct backend *backend)
{
    program->backend = backend;
    program->is_full = false;
    program->count = program->table_count = 0;
    program->value_count = 1;
    program->homes[0] = (struct place){0};
}

value_id program_value(struct program *program, struct place home)
{
    if (program->value_count == MAX_PROGRAM_SIZE) {
        program->is_full = true;
        program->value_count--;
    }
    program->homes[program->value_count] = home;
    return (value_id)program->value_count++;
}

value_id program_immediate(struct program *program, enum register_class register_class,
                           uint32_t word)
{
    return program_value(program,
                         (struct place){PLACE_IMMEDIATE, register_class, .immediate = word});
}

const uint32_t *program_table(struct program *program, const uint32_t words[])
{
    if (program->table_count == MAX_PROGRAM_TABLES) {
        program->is_full = true;
        program->table_count--;
    }
    return memcpy(program->tables[program->table_count++], words,
                  program->backend->chunk_lanes * sizeof(*words));
}

value_id program_vector(struct program *program, const uint32_t words[])
{
    if (memcmp(words, words + 1, (program->backend->chunk_lanes - 1) * sizeof(*words)) == 0)
        return program_immediate(program, CLASS_VECTOR, words[0]);
    return program_value(
        program, (struct place){PLACE_TABLE, CLASS_VECTOR, .table = program_table(program, words)});
}

void program_do(struct program *program, struct machine_op op, value_id a, value_id b, value_id c)
{
    if (program->count == MAX_PROGRAM_SIZE) {
        program->is_full = true;
        program->count--;
    }
    program->lines[program->count++] = (struct program_line){.op = op, .sources = {a, b, c}};
}

value_id program_compute(struct program *program, enum register_class register_class,
                         struct machine_op op, value_id a, value_id b, value_id c)
{
    program_do(program, op, a, b, c);
    return program->lines[program->count - 1].result =
               program_value(program, (struct place){.register_class = register_class});
}

/* A vector of sources other than except, or none. */
static value_id another_vector(const struct lane_source sources[], unsigned lanes, value_id except)
{
    for (unsigned lane = 0; lane < lanes; lane++)
        if (sources[lane].vector && sources[lane].vector != except)
            return sources[lane].vector;
    return 0;
}

value_id program_assemble(struct program *program, const struct lane_source wanted[])
{
    unsigned lanes = program->backend->chunk_lanes;
    struct lane_source sources[MAX_CHUNK_LANES];
    memcpy(sources, wanted, lanes * sizeof(*sources));
    value_id result = another_vector(sources, lanes, 0);
    while (!program->is_full) {
        value_id added = another_vector(sources, lanes, result);
        uint32_t table[MAX_CHUNK_LANES];
        bool is_done = !added;
        for (unsigned lane = 0; lane < lanes; lane++) {
            struct lane_source source = sources[lane];
            table[lane] = !source.vector            ? ANY_LANE
                          : source.vector == result ? source.lane
                          : source.vector == added  ? lanes + source.lane
                                                    : ANY_LANE;
            is_done &= table[lane] == ANY_LANE || table[lane] == lane;
        }
        if (is_done)
            break;
        result = program_compute(
            program, CLASS_VECTOR,
            (struct machine_op){MACHINE_SHUFFLE, .table = program_table(program, table)}, result,
            added, 0);
        for (unsigned lane = 0; lane < lanes; lane++)
            if (table[lane] != ANY_LANE)
                sources[lane] = (struct lane_source){result, (uint16_t)lane};
    }
    return result;
}
