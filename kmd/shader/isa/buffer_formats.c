#include "kmd/shader/isa/buffer_formats.h"

#include <string.h>

#include "kmd/base/util.h"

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

#define GFX9_IMAGE(layout, number) ((layout) | NUMBER_##number << 6)

static const struct {
    uint16_t gfx9, gfx10, gfx11;
    struct buffer_format format;
} image_only_formats[] = {
    {GFX9_IMAGE(1, SRGB), 128, 64, {{8}, NUMBER_SRGB}},
    {GFX9_IMAGE(3, SRGB), 129, 65, {{8, 8}, NUMBER_SRGB}},
    {GFX9_IMAGE(10, SRGB), 130, 66, {{8, 8, 8, 8}, NUMBER_SRGB}},
    {GFX9_IMAGE(16, UNORM), 133, 68, {{5, 6, 5}, NUMBER_UNORM}},
    {GFX9_IMAGE(17, UNORM), 134, 69, {{5, 5, 5, 1}, NUMBER_UNORM}},
    {GFX9_IMAGE(18, UNORM), 135, 70, {{1, 5, 5, 5}, NUMBER_UNORM}},
    {GFX9_IMAGE(19, UNORM), 136, 71, {{4, 4, 4, 4}, NUMBER_UNORM}},
};

struct buffer_format image_format_of(const struct isa *isa, unsigned code)
{
    for (size_t i = 0; i < ARRAY_SIZE(image_only_formats); i++)
        if (code == (isa->generation == 9    ? image_only_formats[i].gfx9
                     : isa->generation == 10 ? image_only_formats[i].gfx10
                                             : image_only_formats[i].gfx11))
            return image_only_formats[i].format;
    if (isa->generation >= 10)
        return buffer_format_of(isa, code);
    unsigned layout = bits(code, 5, 0), number = code >> 6;
    return buffer_format_of(isa, layout <= ARRAY_SIZE(layouts) ? layout | number << 4 : 0);
}
