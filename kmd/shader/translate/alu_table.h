/* The vector instructions that are a lane operation and its modifiers. */
#pragma once

#include "kmd/shader/translate/modifiers.h"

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
    PACKS = 1 << 10, /* the operation converts a and b, which become the halves of the result */
    WITH_CONSTANT = 1 << 11, /* the operation's b is the row's constant */
    SELECTS = 1 << 12,       /* the result is a source, and so is not flushed again */
    UNFUSED = 1 << 13, /* the operation adds c to the product of a and b, rounded as a result is */
};

/* LANE_mov, which is zero, stands for no operation. */
struct alu_row {
    char names[48];
    uint8_t dst, src[3]; /* enum type */
    uint16_t operation;
    uint16_t flags;
    uint16_t then;       /* combines the operation's result with c */
    uint16_t saturating; /* takes the last operation's place under clamp */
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
