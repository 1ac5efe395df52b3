/* The formats of typed buffers and images, by their codes in each generation. */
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
    NUMBER_SRGB = 9, /* only in images */
};

struct buffer_format {
    uint8_t widths[4]; /* in bits, from the lowest up; zero for a component that it lacks */
    enum number_format number;
};

/* From the code in a typed instruction. The widths are all zero if there is no such format. */
struct buffer_format buffer_format_of(const struct isa *isa, unsigned code);
/* That code, from the last word of a buffer descriptor. */
unsigned descriptor_format(const struct isa *isa, uint32_t word);
/* From the format field of an image descriptor, which on GFX9 is its two fields together. */
struct buffer_format image_format_of(const struct isa *isa, unsigned code);

static inline bool is_integer_format(enum number_format number)
{
    return number == NUMBER_UINT || number == NUMBER_SINT;
}
