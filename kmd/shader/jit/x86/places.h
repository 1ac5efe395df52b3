/*
 * The allocator's places as x86 operands. RBX points into the wave, RBP at the span cache and RSP
 * at the frame. RAX, RCX, RDX, the last two vector registers and k7 are for one operation's own
 * use.
 */
#pragma once

#include "kmd/shader/jit/x86/encode.h"

enum {
    WAVE_REGISTER = RBX,
    SPANS_REGISTER = RBP,
    FIRST_ALLOCATED_GENERAL = RSI,
    FIRST_ALLOCATED_MASK = 1,
    SCRATCH_MASK = 7,
};

#define X86(code, name, ...) x86_write(code, X86_##name, (struct x86_fields){__VA_ARGS__})

/* n is 0 or 1. */
static inline uint8_t scratch_vector(const struct machine_code *code, unsigned n)
{
    return (uint8_t)(code->backend->registers[CLASS_VECTOR] + n);
}

/* So that the first VGPRs are within a short displacement. */
size_t x86_wave_bias(unsigned lanes);
struct x86_operand in_wave(const struct machine_code *code, size_t offset);

/* The CPU's number for a place that is a register. */
uint8_t register_at(struct place place);

/* The place as a register or as memory, which a constant is put in. */
struct x86_operand operand_at(struct machine_code *code, struct place place);
struct x86_operand vector_of_words(struct machine_code *code, uint32_t word);

/* Copies it to a register of its class. */
void load_into(struct machine_code *code, unsigned number, struct place place);
/* Its own register, or else scratch with a copy. */
uint8_t in_register(struct machine_code *code, struct place place, unsigned scratch);
/* A vector or a mask; or a general register's word or, if is_64_bit, all of it. */
void store_to(struct machine_code *code, struct x86_operand to, struct place place, bool is_64_bit);
