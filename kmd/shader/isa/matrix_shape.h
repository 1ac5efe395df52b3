/* What a matrix instruction's mnemonic says: D = A * B + C, for each of its blocks. */
#pragma once

#include "kmd/shader/isa/isa.h"

enum element {
    ELEMENT_F64,
    ELEMENT_F32,
    ELEMENT_XF32,
    ELEMENT_F16,
    ELEMENT_BF16,
    /* In the order in which the f8f6f4 instructions number them. */
    ELEMENT_FP8,
    ELEMENT_BF8,
    ELEMENT_FP6,
    ELEMENT_BF6,
    ELEMENT_FP4,
    ELEMENT_I32,
    ELEMENT_I8,
    ELEMENT_I4,
    ELEMENT_COUNT,
};

static inline unsigned element_bits(enum element element)
{
    static const uint8_t sizes[ELEMENT_COUNT] = {64, 32, 32, 16, 16, 8, 8, 6, 6, 4, 32, 8, 4};
    return sizes[element];
}

enum factor {
    FACTOR_A,
    FACTOR_B
};

struct matrix_shape {
    enum element result, factors[2];
    unsigned size;  /* M, which is also N */
    unsigned depth; /* K */
    unsigned blocks;
    bool sparse;          /* A holds two of every four elements, and C is D */
    bool encodes_factors; /* their types are in the instruction, not in the mnemonic */
};

/* False if mnemonic is that of no matrix multiplication. */
bool parse_matrix_shape(const struct isa *isa, const char *mnemonic, struct matrix_shape *shape);
