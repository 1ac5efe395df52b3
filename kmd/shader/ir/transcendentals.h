/* The transcendental functions, with the bits that RDNA 3 and 4 give. */
#pragma once

#include <stdint.h>

enum transcendental {
    RECIPROCAL,
    RECIPROCAL_ROOT,
    ROOT,
    POWER_OF_TWO,
    LOGARITHM,
    SINE, /* of an angle in turns, as is the next */
    COSINE,

    TO_F16 = 8, /* added to one of those: the result is rounded to an f16, but given as an f32 */
};

/* Takes and gives the bits of an f32. */
uint32_t approximate_as_measured(uint32_t argument, uint32_t function);
