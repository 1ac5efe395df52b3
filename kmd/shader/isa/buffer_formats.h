/* The formats of typed buffers, and how their components convert to and from registers. */
#pragma once

#include "kmd/shader/isa/isa.h"

enum number_format {
    NUMBER_UNORM,
    NUMBER_SNORM,
    NUMBER_USCALED,
    NUMBER_SSCALED,
    NUMBER_UINT,
    NUMBER_SINT,
    NUMBER_FLOAT = 7,
};

struct buffer_format {
    uint8_t widths[4]; /* in bits, from the lowest up; zero for a component that it lacks */
    enum number_format number;
};

/* From the code in a typed instruction. The widths are all zero if there is no such format. */
struct buffer_format buffer_format_of(const struct isa *isa, unsigned code);
/* That code, from the last word of a buffer descriptor. */
unsigned descriptor_format(const struct isa *isa, uint32_t word);

static inline bool is_integer_format(enum number_format number)
{
    return number == NUMBER_UINT || number == NUMBER_SINT;
}

/* A register holds an integer for the integer formats, and otherwise an f32. */
uint32_t component_to_register(enum number_format number, unsigned width, uint32_t component);
uint32_t component_from_register(enum number_format number, unsigned width, uint32_t word);
