/* Scalar and vector registers under one numbering, and sets of them. */
#pragma once

#include "kmd/shader/wave/operands.h"

enum {
    FIRST_ROW_REGISTER = SCALAR_COUNT,
    FIRST_VGPR_REGISTER = FIRST_ROW_REGISTER + ROW_VGPR,
    FIRST_AGPR_REGISTER = FIRST_VGPR_REGISTER + CODE_AGPR - CODE_VGPR,
    REGISTER_COUNT = FIRST_ROW_REGISTER + ROW_COUNT,
    REGISTER_SET_WORDS = (REGISTER_COUNT + 63) / 64,
};

struct register_set {
    uint64_t words[REGISTER_SET_WORDS];
};

struct registers {
    unsigned first, count;
};

#define FOR_EACH_REGISTER(number, registers)                                                       \
    for (unsigned number = (registers).first; (number) < (registers).first + (registers).count;    \
         (number)++)

/* None for a constant. */
static inline struct registers registers_of(const struct operand *operand)
{
    return (struct registers){operand->index +
                                  (operand->file == FILE_VECTOR ? FIRST_ROW_REGISTER : 0),
                              operand->file >= FILE_SCALAR ? operand->words : 0};
}

/* Whether an instruction can name it. The rest are translation's own. */
static inline bool is_architectural(unsigned number)
{
    return number < SCALAR_SCC || number >= FIRST_VGPR_REGISTER;
}

static inline bool set_has(const struct register_set *set, unsigned number)
{
    return set->words[number / 64] >> number % 64 & 1;
}

static inline bool set_has_any(const struct register_set *set, struct registers registers)
{
    FOR_EACH_REGISTER (number, registers) {
        if (set_has(set, number))
            return true;
    }
    return false;
}

static inline void set_put(struct register_set *set, unsigned number, bool is_member)
{
    uint64_t *word = &set->words[number / 64], bit = (uint64_t)1 << number % 64;
    *word = is_member ? *word | bit : *word & ~bit;
}

/* A word for each lane, or one word. */
static inline uint32_t *register_words(struct wave *wave, unsigned number)
{
    return number < FIRST_ROW_REGISTER ? &wave->scalar[number]
                                       : row_at(wave, number - FIRST_ROW_REGISTER);
}

static inline unsigned register_lanes(const struct wave *wave, unsigned number)
{
    return number < FIRST_ROW_REGISTER ? 1 : wave->lanes;
}

/* What one operation reads and writes. */
struct register_uses {
    struct registers reads[MAX_SOURCES + 1]; /* its sources, and then its mask */
    struct registers writes[2];              /* its result and its flags */
};

/* With a wave, a range that is indexed at run time comes down to the registers that are chosen. */
void find_register_uses(const struct ir_op *op, const struct wave *wave,
                        struct register_uses *uses);

/* The lanes that an operation works on. A scalar one has the first. */
static inline uint64_t lanes_of(const struct wave *wave, const struct ir_op *op)
{
    return op->mask.file == FILE_NONE ? 1 : active_lanes(wave, op);
}

struct register_name {
    char text[8];
};

/* For an architectural one. */
struct register_name register_name(unsigned number);
