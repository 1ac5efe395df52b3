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
    KEEPS_SOURCES = 1 << 14,  /* denormal ones, though the result follows MODE */
    SUBTRACTS = 1 << 15,      /* it negates b, even a NaN, after any change of places */
    TRANSCENDENTAL = 1 << 16, /* it ignores MODE's rounding */
    ALWAYS_SCALES = 1 << 17,  /* it takes omod even where denormals are kept */
    QUIETS = 1 << 18,         /* a signalling NaN, even outside IEEE mode */
};

/* LANE_mov, which is zero, stands for no operation. */
struct alu_row {
    char names[48];
    uint8_t dst, src[3]; /* enum type */
    uint32_t operation;
    uint32_t flags;
    uint16_t then;       /* combines the operation's result with c */
    uint16_t saturating; /* takes the last operation's place under clamp */
    uint8_t constant;
};

/* By a name such as "add_f32", or NULL. */
const struct alu_row *find_alu_row(struct translator *t, struct name name);
/* The multiply-add of f32 sources. A result of type F16 is rounded once, from the exact sum. */
const struct alu_row *mixed_fma_row(struct translator *t, enum type result);

/*
 * Runs row on unpacked sources, of which those with a bit in neg are still to be negated. The
 * result is as registers hold it.
 */
struct operand evaluate(struct translator *t, const struct alu_row *row, struct operand sources[3],
                        unsigned neg);

/* Of its sources. */
static inline enum denormals denormals_of(const struct alu_row *row)
{
    return row->flags & FLUSHES                             ? DENORMALS_FLUSHED
           : row->flags & (KEEPS_DENORMALS | KEEPS_SOURCES) ? DENORMALS_KEPT
                                                            : DENORMALS_BY_MODE;
}
