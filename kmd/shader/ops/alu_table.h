/* The vector instructions that are a lane operation and its modifiers. */
#pragma once

#include "kmd/shader/ops/modifiers.h"

enum alu_flag {
    REVERSED = 1 << 0,    /* a and b change places */
    ACCUMULATES = 1 << 1, /* c is the destination */
    LITERAL_B = 1 << 2,   /* b is the literal, and c the second source */
    LITERAL_C = 1 << 3,
    FLAG_IN = 1 << 4,  /* from VCC, or in VOP3 from the third source */
    FLAG_OUT = 1 << 5, /* to VCC, or in VOP3 to a scalar destination */
    READS_VCC = 1 << 6,
    ROUNDS = 1 << 7, /* as MODE says */
    FLUSHES = 1 << 8,
    KEEPS_DENORMALS = 1 << 9,
    PACKS = 1 << 10, /* the kernel converts a and b, which become the halves of the result */
    WITH_CONSTANT = 1 << 11, /* the kernel's b is the row's constant */
    SELECTS = 1 << 12,       /* the result is a source, and so is not flushed again */
    UNFUSED = 1 << 13, /* the kernel adds c to the product of a and b, rounded as a result is */
};

/* KERNEL_mov, which is zero, stands for no kernel. */
struct alu_row {
    char names[48];
    uint8_t dst, src[3]; /* enum type */
    uint16_t kernel;
    uint16_t flags;
    uint16_t then;       /* combines the kernel's result with c */
    uint16_t saturating; /* takes the last kernel's place under clamp */
    uint8_t constant;
};

/* By a name such as "add_f32", or NULL. */
const struct alu_row *find_alu_row(struct translator *t, struct name name);

/* Runs row on unpacked sources, of which those with a bit in neg are still to be negated. */
struct operand evaluate(struct translator *t, const struct alu_row *row, struct operand sources[3],
                        unsigned neg);

static inline enum denormals denormals_of(const struct alu_row *row)
{
    return row->flags & FLUSHES           ? DENORMALS_FLUSHED
           : row->flags & KEEPS_DENORMALS ? DENORMALS_KEPT
                                          : DENORMALS_BY_MODE;
}

static inline enum denormals result_denormals_of(const struct alu_row *row)
{
    return row->flags & SELECTS ? DENORMALS_KEPT : denormals_of(row);
}
