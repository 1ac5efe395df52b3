/* Gives a program's values their places, and has the back end write it. */
#pragma once

#include "kmd/shader/jit/program.h"

enum {
    MAX_CLASS_REGISTERS = 32,
    WAVE_BUCKETS = 1024,
};

/* Where an access to the GPU's memory starts in machine code. */
struct access_record {
    uint32_t code_offset;
    uint64_t pc;
};

struct allocator {
    struct program *program;
    struct machine_code *code;
    value_id holders[CLASS_COUNT][MAX_CLASS_REGISTERS];
    uint32_t locked[CLASS_COUNT]; /* registers of the line at hand, a bit each */
    uint64_t used_slots[2][VECTOR_SLOTS / 64];

    struct value_state {
        uint16_t next_use;   /* a line's number, counted from one; or zero */
        uint8_t in_register; /* its number plus one */
        value_id next_in_bucket;
    } values[MAX_PROGRAM_SIZE];
    uint16_t uses_after[MAX_PROGRAM_SIZE][3]; /* of each line's sources */
    value_id wave_buckets[WAVE_BUCKETS];      /* values that start in the wave, by their offset */

    struct access_record accesses[MAX_PROGRAM_SIZE];
    unsigned access_count;
};

/* Leaves out what nothing needs. If the frame has too few slots, it sets code->has_failed. */
void write_program(struct allocator *allocator, struct program *program, struct machine_code *code);
