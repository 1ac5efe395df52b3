/*
 * The step of every matrix instruction. It unpacks A and B to dense arrays, indexed by k and then
 * by the row of A or the column of B, with all blocks side by side. Then it works out D in tiles.
 */
#pragma once

#include <float.h>

#include "kmd/shader/formats.h"
#include "kmd/shader/lanes/simd.h"
#include "kmd/shader/matrix/shape.h"

enum {
    PIECE_LANES = 16,
    TILE_ROWS = 4,
    TILE_BYTES = 64, /* in a row */
    SCALED_DEPTH = 32,
    MAX_MATRIX_ELEMENTS = 2048,
    MAX_PIECES = 32, /* of one factor */
    MAX_TILES = 32,
};

/* How many consecutive k a lane holds in the fewest whole registers. */
static inline unsigned piece_depth(enum element element)
{
    unsigned size = element_bits(element);
    return size == 6 ? 16 : size == 64 ? 1 : 32 / size;
}

union matrix_part {
    /* PIECE_LANES lanes of a factor, piece_depth deep. */
    struct piece {
        uint16_t word;  /* counted from the factor's first register */
        uint16_t dense; /* where it goes */
    } piece;
    struct tile {
        uint16_t result; /* its first element: the item in a lane * lanes + the lane */
        uint8_t a, b;    /* its first row and column, in the dense arrays */
    } tile;
};

enum tile_kind {
    TILE_DENSE,
    TILE_SPARSE, /* each element of A chooses among four rows of B */
    TILE_QUADS,  /* each four columns are a block, with an A of their own */
};

struct matrix_factor {
    uint8_t element; /* enum element */
    uint8_t piece_count;
    uint8_t depth;
    bool has_unsigned_zero;
    bool is_signed;
    bool flushes;
};

/* The step's data. Its operands are A, B and C in src, and D in dst. */
struct matrix_plan {
    struct matrix_factor factors[2];
    uint8_t width;     /* of the dense arrays */
    uint8_t tile_kind; /* enum tile_kind */
    uint8_t tile_count;
    uint8_t tile_stride; /* elements from one row of a tile to the next, in C and D */

    uint8_t result;       /* enum element */
    uint8_t result_items; /* in each lane */
    uint8_t halves;       /* those of each register that hold 16-bit results, a bit each */
    bool flushes_addends, flushes_results;
    bool saturates;
    bool scaled;

    /* Fields of a row's words. The first is A's scales or its sparse indices, the second B's. */
    uint8_t field_shifts[2];
    uint32_t field_rows[2];

    /* The pieces of A, those of B, then the tiles. The step's option counts the steps of data. */
    union matrix_part parts[2 * MAX_PIECES + MAX_TILES];
};

DECLARE_WIDE(step_function, multiply_matrices);

union dense_matrix {
    alignas(64) float f32[MAX_MATRIX_ELEMENTS];
    double f64[MAX_MATRIX_ELEMENTS / 2];
};

struct dense_factors {
    union dense_matrix values[2];
    uint32_t choices[MAX_MATRIX_ELEMENTS / 2]; /* of a sparse A: the offset of a row of B */
};

/* Integers become floats, in which the sums of their products are exact. */
typedef void factor_unpacker(struct wave *wave, const struct step *step,
                             struct dense_factors *dense);
DECLARE_WIDE(factor_unpacker, unpack_factors);

/* The contents of vector registers. */
typedef float __attribute__((may_alias)) register_f32;

/* For a count that is a multiple of HALF_LANES, which spares the vector loop its remainder. */
#define FOR_ELEMENTS(i, count)                                                                     \
    for (size_t i##_first = 0, i##_end = (count); i##_first < i##_end; i##_first += HALF_LANES)    \
    INDEPENDENT_LANES for (size_t i##_lane = 0, i = i##_first; i##_lane < HALF_LANES;              \
                           i##_lane++, i++)

/* to may be from. */
ALWAYS_INLINE void flush_below(float least_normal, const register_f32 *from, register_f32 *to,
                               size_t count)
{
    FOR_ELEMENTS(i, count)
    to[i] = as_f32(bits_f32(from[i]) & (fabsf(from[i]) < least_normal ? SIGN_32 : UINT32_MAX));
}
