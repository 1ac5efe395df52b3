/* Writes x86-64 instructions. */
#pragma once

#include "kmd/shader/jit/backend.h"

enum general_register {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15
};

enum x86_instruction {
#define GENERAL(name, ...) X86_##name,
#define VECTOR GENERAL
#include "kmd/shader/jit/x86/instructions.inc"
#undef GENERAL
#undef VECTOR
    X86_INSTRUCTION_COUNT
};

/* A register of whatever kind the instruction takes, or memory. */
struct x86_operand {
    enum {
        X86_REGISTER,
        X86_MEMORY,
        X86_CONSTANT
    } kind;
    uint8_t number; /* of the register, or of the base */
    bool has_index;
    uint8_t index, scale_shift;
    int32_t displacement; /* of a constant, from the start of the code */
};

static inline struct x86_operand x86_register(unsigned number)
{
    return (struct x86_operand){.kind = X86_REGISTER, .number = (uint8_t)number};
}

static inline struct x86_operand x86_memory(enum general_register base, int32_t displacement)
{
    return (struct x86_operand){
        .kind = X86_MEMORY, .number = (uint8_t)base, .displacement = displacement};
}

static inline struct x86_operand x86_indexed(enum general_register base, unsigned index,
                                             unsigned scale_shift, int32_t displacement)
{
    return (struct x86_operand){X86_MEMORY,     (uint8_t)base,        true,
                                (uint8_t)index, (uint8_t)scale_shift, displacement};
}

/* An instruction's fields, by the letters of instructions.inc. Those that it lacks are zero. */
struct x86_fields {
    uint8_t r, v;
    struct x86_operand m;
    int32_t immediate;
    bool is_64_bit; /* of a general instruction */
    uint8_t mask;   /* a mask register other than k0, in EVEX */
    bool zeroes;    /* the lanes outside the mask */
};

/* A vector instruction is as long as the back end's chunks, unless its row says otherwise. */
void x86_write(struct machine_code *code, enum x86_instruction instruction,
               struct x86_fields fields);

/* A copy of size bytes, a power of two, before the code. */
struct x86_operand x86_constant(struct machine_code *code, const void *bytes, size_t size);

/* The low bit negates. */
enum x86_condition {
    X86_BELOW = 2,
    X86_NOT_BELOW,
    X86_ZERO,
    X86_NOT_ZERO,
    X86_ABOVE = 7,
    X86_SIGN,
    X86_NOT_SIGN,
    X86_LESS = 12,
    X86_GREATER = 15,
};

/* Returns the jump, so that one with no target yet can be aimed at the next instruction later. */
uint8_t *x86_jump_if(struct machine_code *code, enum x86_condition condition,
                     const uint8_t *target);
void x86_land(struct machine_code *code, uint8_t *jump);

void x86_move_64(struct machine_code *code, enum general_register to, uint64_t value);
void x86_push(struct machine_code *code, enum general_register from);
void x86_pop(struct machine_code *code, enum general_register to);
void x86_return(struct machine_code *code);
void x86_zero_upper(struct machine_code *code);

static inline bool has_evex(const struct machine_code *code)
{
    return code->backend->chunk_lanes == 16;
}
