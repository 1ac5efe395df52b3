/* Where each generation keeps the elements of a matrix. */
#pragma once

#include "kmd/shader/ir/matrix_plan.h"

/* The number of registers that each operand takes. */
struct matrix_extents {
    unsigned factors[2], result;
    unsigned a_items; /* elements in each lane */
};

/* Fills in the plan's types, sizes and parts. */
struct matrix_extents lay_out_matrices(const struct matrix_shape *shape, unsigned generation,
                                       unsigned lanes, struct matrix_plan *plan);
