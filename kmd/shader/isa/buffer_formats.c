#include "kmd/shader/isa/buffer_formats.h"

#include "kmd/shader/isa/number_formats.h"

/* Sets of enum number_format. */
enum {
    FIXED = 0x3f,
    FLOAT = 1 << NUMBER_FLOAT,
    UNSCALED = FIXED & ~(1 << NUMBER_USCALED | 1 << NUMBER_SSCALED),
    WHOLE_WORD = 1 << NUMBER_UINT | 1 << NUMBER_SINT | FLOAT,
};

/*
 * GFX9 has a field that counts these from one, and another for the number format. Later generations
 * count the pairs that they have, in the same order.
 */
static const struct {
    uint8_t widths[4];
    uint8_t numbers, numbers_from_gfx11;
} layouts[] = {
    {{8}, FIXED, FIXED},
    {{16}, FIXED | FLOAT, FIXED | FLOAT},
    {{8, 8}, FIXED, FIXED},
    {{32}, WHOLE_WORD, WHOLE_WORD},
    {{16, 16}, FIXED | FLOAT, FIXED | FLOAT},
    {{11, 11, 10}, FIXED | FLOAT, FLOAT},
    {{10, 11, 11}, FIXED | FLOAT, FLOAT},
    {{2, 10, 10, 10}, FIXED, UNSCALED},
    {{10, 10, 10, 2}, FIXED, FIXED},
    {{8, 8, 8, 8}, FIXED, FIXED},
    {{32, 32}, WHOLE_WORD, WHOLE_WORD},
    {{16, 16, 16, 16}, FIXED | FLOAT, FIXED | FLOAT},
    {{32, 32, 32}, WHOLE_WORD, WHOLE_WORD},
    {{32, 32, 32, 32}, WHOLE_WORD, WHOLE_WORD},
};

struct buffer_format buffer_format_of(const struct isa *isa, unsigned code)
{
    struct buffer_format format = {0};
    unsigned counted = 0;
    for (unsigned i = 0; i < ARRAY_SIZE(layouts); i++) {
        unsigned numbers =
            isa->generation >= 11 ? layouts[i].numbers_from_gfx11 : layouts[i].numbers;
        for (unsigned number = 0; number <= NUMBER_FLOAT; number++) {
            if (numbers >> number & 1 &&
                code == (isa->generation == 9 ? (i + 1) | number << 4 : ++counted)) {
                memcpy(format.widths, layouts[i].widths, sizeof format.widths);
                format.number = number;
                return format;
            }
        }
    }
    return format;
}

unsigned descriptor_format(const struct isa *isa, uint32_t word)
{
    if (isa->generation == 9)
        return bits(word, 18, 15) | bits(word, 14, 12) << 4;
    return bits(word, isa->generation == 10 ? 18 : 17, 12);
}

static bool is_signed_format(enum number_format number)
{
    return number == NUMBER_SNORM || number == NUMBER_SSCALED || number == NUMBER_SINT;
}

static int64_t largest_of(enum number_format number, unsigned width)
{
    return ((int64_t)1 << (width - is_signed_format(number))) - 1;
}

/* Floats of 10 and 11 bits are the top of an f16 with no sign. */
uint32_t component_to_register(enum number_format number, unsigned width, uint32_t component)
{
    if (width == 32)
        return component;
    if (number == NUMBER_FLOAT)
        return bits_f32(f16_to_f32(width == 16 ? component : component << (15 - width)));
    int64_t largest = largest_of(number, width);
    int64_t value = component > largest ? component - ((int64_t)1 << width) : component;
    if (is_integer_format(number))
        return (uint32_t)value;
    return bits_f32(number <= NUMBER_SNORM ? fmaxf((float)value / (float)largest, -1)
                                           : (float)value);
}

uint32_t component_from_register(enum number_format number, unsigned width, uint32_t word)
{
    if (width == 32)
        return word;
    float real = as_f32(word);
    if (number == NUMBER_FLOAT) {
        uint32_t half = f32_to_f16_as(real, ROUND_TOWARD_ZERO);
        return width == 16 ? half : real < 0 ? 0 : (half & 0x7fff) >> (15 - width);
    }
    double largest = (double)largest_of(number, width);
    double least = number == NUMBER_SNORM ? -largest : is_signed_format(number) ? -largest - 1 : 0;
    double value = number == NUMBER_UINT    ? (double)word
                   : number == NUMBER_SINT  ? (double)(int32_t)word
                   : isnan(real)            ? 0
                   : number <= NUMBER_SNORM ? rint(real * largest)
                                            : real;
    return (uint32_t)(int32_t)fmin(fmax(value, least), largest) & ((1U << width) - 1);
}
