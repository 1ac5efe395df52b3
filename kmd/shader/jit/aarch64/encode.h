/* Writes A64 instructions. Those with an immediate take any value, in as many as that needs. */
#pragma once

#include "kmd/shader/jit/aarch64/opcodes.h"
#include "kmd/shader/jit/backend.h"

/* Vector registers go by their numbers alone. */
enum a64_register {
    X0,
    X1,
    X2,
    X3,
    X4,
    X5,
    X6,
    X17 = 17,
    X19 = 19,
    X20,
    X21,
    LINK_REGISTER = 30,
    ZERO_REGISTER = 31,
    STACK_POINTER = 31, /* as the base of an access, and in a sum with a small immediate */
    /* Any function here may overwrite it, unless its immediate is small. */
    IMMEDIATE_SCRATCH = X5,
};

/* The opposite of each differs in the lowest bit. */
enum a64_condition {
    A64_EQUAL,
    A64_NOT_EQUAL,
    A64_NOT_BELOW,
    A64_BELOW,
    A64_NEGATIVE,
    A64_NOT_NEGATIVE,
    A64_UNORDERED,
    A64_ORDERED,
    A64_ABOVE,
    A64_NOT_ABOVE,
    A64_NOT_LESS,
    A64_LESS,
    A64_GREATER,
};

enum {
    NEON_BYTES = 16,
    NEON_WORDS = 4,
};

struct a64_address {
    unsigned base;
    int32_t offset;
};

/* The result is d, and the sources are n and m. A field that the instruction lacks must be zero. */
void a64_write(struct machine_code *code, uint32_t opcode, unsigned d, unsigned n, unsigned m);
/* The same, with m shifted left first. */
void a64_write_shifted(struct machine_code *code, uint32_t opcode, unsigned d, unsigned n,
                       unsigned m, unsigned shift);
/* For CSEL and CSINV. */
void a64_select(struct machine_code *code, uint32_t opcode, enum a64_condition condition,
                unsigned d, unsigned n, unsigned m);
/* For UBFM and SBFM, which are the shifts by a constant. */
void a64_move_bits(struct machine_code *code, uint32_t opcode, unsigned d, unsigned n,
                   unsigned rotation, unsigned last_bit);

void a64_move_immediate(struct machine_code *code, unsigned d, uint64_t value);
/* width is A64_X, or zero for words. */
void a64_add_immediate(struct machine_code *code, uint32_t width, unsigned d, unsigned n,
                       int64_t value);
void a64_compare_immediate(struct machine_code *code, uint32_t width, unsigned n, uint32_t value);
/* False, with nothing written, unless word is one run of ones, which may wrap round. */
bool a64_logic_immediate(struct machine_code *code, uint32_t opcode, unsigned d, unsigned n,
                         uint32_t word);

void a64_access(struct machine_code *code, uint32_t opcode, unsigned t, struct a64_address at);
void a64_access_pair(struct machine_code *code, uint32_t opcode, unsigned first, unsigned second,
                     struct a64_address at);

/* Without a target, a64_land must be given the branch that this returns. */
uint8_t *a64_branch_if(struct machine_code *code, enum a64_condition condition,
                       const uint8_t *target);
void a64_land(struct machine_code *code, uint8_t *branch);
/* For B and BL. */
void a64_branch(struct machine_code *code, uint32_t opcode, const uint8_t *target);

/* For SHL, USHR and SSHR. count is from 1 to one less than element_bits. */
void neon_shift(struct machine_code *code, uint32_t opcode, unsigned d, unsigned n,
                unsigned element_bits, unsigned count);
/* Sign-extends a word of the vector n into the general register d. */
void neon_read_lane(struct machine_code *code, unsigned d, unsigned n, unsigned lane);
void neon_load_lane(struct machine_code *code, unsigned t, unsigned lane, unsigned pointer);
void neon_load_constant(struct machine_code *code, unsigned t, const void *bytes);
void neon_fill(struct machine_code *code, unsigned d, uint32_t word);
