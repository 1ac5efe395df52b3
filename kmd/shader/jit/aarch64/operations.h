/* The parts of the AArch64 back end's write_operation. */
#pragma once

#include "kmd/shader/jit/aarch64/places.h"

/* What each trace's preamble has in code->routines. */
enum {
    LEAVE_ROUTINE,
    FLOAT_NAN_ROUTINE,
    DOUBLE_NAN_ROUTINE,
};

enum {
    NAN_OPERANDS_SIZE = 4 * PAIR_BYTES /* below the frame, for the NaN routines */
};

void a64_general_primitive(struct machine_code *code, enum primitive primitive, unsigned result,
                           const struct place sources[3]);
/* Compares a and b, and returns the condition under which the test holds. */
enum a64_condition a64_compare(struct machine_code *code, enum primitive test, struct place a,
                               struct place b);

void neon_primitive(struct machine_code *code, enum primitive primitive, struct place result,
                    const struct place sources[3]);
void neon_shuffle(struct machine_code *code, const uint32_t table[], struct place result,
                  const struct place sources[3]);
/* Puts the low halves of a chunk's words side by side, in a scratch register, and returns that. */
unsigned neon_narrow_to_halves(struct machine_code *code, struct place words);
/* Widens the lower and the upper half of the register from, by UXTL or FCVTL. */
void neon_widen(struct machine_code *code, uint32_t opcode, struct vector_pair to, unsigned from);

void neon_write_nan_routines(struct machine_code *code);
/* Gives each NaN in result the card's bits. It was computed from sources, which must be intact.
 * precision is NEON_DOUBLES or zero. */
void neon_mend_nans(struct machine_code *code, uint32_t precision, struct vector_pair result,
                    const struct place sources[3]);

/* For the pointers, loads and stores. */
void a64_memory_operation(struct machine_code *code, const struct machine_op *op,
                          struct place result, const struct place sources[3]);
