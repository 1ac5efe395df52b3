/* The parts of the x86 back end's write_operation. */
#pragma once

#include "kmd/shader/jit/x86/places.h"

void x86_general_primitive(struct machine_code *code, enum primitive primitive, struct place result,
                           const struct place sources[3]);
/* Compares a and b, and returns the condition under which the test holds. */
enum x86_condition x86_compare(struct machine_code *code, enum primitive test, struct place a,
                               struct place b);
/* Puts the words low and high in one register. It also uses RCX. */
void x86_join_words(struct machine_code *code, enum general_register to, struct place low,
                    struct place high);

void x86_vector_primitive(struct machine_code *code, enum primitive primitive, struct place result,
                          const struct place sources[3]);
void x86_shuffle(struct machine_code *code, const uint32_t table[], struct place result,
                 const struct place sources[3]);
/* Puts the low halves of a vector's words side by side, in a scratch register, and returns that. */
uint8_t x86_narrow_to_halves(struct machine_code *code, struct place words);

/* For the pointers, loads and stores. */
void x86_memory_operation(struct machine_code *code, const struct machine_op *op,
                          struct place result, const struct place sources[3]);
