/* The read-modify-write operations, which all kinds of memory share. */
#pragma once

#include "kmd/shader/ir/ir.h"
#include "kmd/shader/isa/mnemonic.h"

enum atomic {
    ATOMIC_SWAP,
    ATOMIC_ADD,
    ATOMIC_SUB,
    ATOMIC_RSUB,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_UMIN,
    ATOMIC_UMAX,
    ATOMIC_SMIN,
    ATOMIC_SMAX,
    ATOMIC_INC,
    ATOMIC_DEC,
    ATOMIC_SUB_CLAMP,
    ATOMIC_SUB_IF_ENOUGH,
    ATOMIC_FADD,
    ATOMIC_FMIN,
    ATOMIC_FMAX,
    ATOMIC_ADD_F16S,
    ATOMIC_ADD_BF16S,
    /* These have a second operand. */
    ATOMIC_CMPSWAP,
    ATOMIC_FCMPSWAP,
    ATOMIC_MASK_OR,
    ATOMIC_WRAP,
};

static inline bool has_second_operand(enum atomic atomic)
{
    return atomic >= ATOMIC_CMPSWAP;
}

/* From a name such as "smin_x2" or "min_i64". False if it is none. */
bool parse_atomic(struct name name, uint8_t *atomic, uint8_t *size);

/* What memory that holds old becomes. */
uint64_t atomic_result(const struct access *access, uint64_t old, uint64_t data, uint64_t second);

/* Applies it to aligned memory that other threads share, and returns the old value. */
uint64_t atomic_update(const struct access *access, void *memory, uint64_t data, uint64_t second);
