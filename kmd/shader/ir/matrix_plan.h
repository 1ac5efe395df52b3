/* The tables of IR_MATRIX and IR_MATRIX_SOURCE. */
#pragma once

#include "kmd/shader/ir/sum_rule.h"

#define QUAD_LANES 4
#define SAME_QUADS 0xfedcba9876543210

/* What modifiers do to a source. The masks are for a pair of registers. */
struct matrix_change {
    uint64_t quads; /* four bits for each quad of lanes: the quad that it reads */
    uint64_t clear, flip;
};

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

/* The sources of IR_MATRIX after A, B and C: A's scales or its sparse indices, then B's scales. */
#define MATRIX_FIELDS 3
#define MATRIX_OLD_RESULT 5

enum {
    LOW_HALF = 1,
    HIGH_HALF = 2,
    BOTH_HALVES = LOW_HALF | HIGH_HALF
};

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
    bool saturates;        /* an i32 or f32 result */
    uint8_t clamped_depth; /* how many products of integers are added between two saturations */
    bool scaled;

    /* If it is not followed throughout, it is for the fused sums that overflow. */
    struct sum_rule rule;
    bool follows_rule;
    bool has_negative_nan;

    uint8_t field_shifts[2]; /* where those of MATRIX_FIELDS lie in their words */

    /* The pieces of A, those of B, then the tiles. */
    union matrix_part parts[2 * MAX_PIECES + MAX_TILES];
};
