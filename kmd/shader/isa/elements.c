/* The rules for GFX11 and later were measured on gfx1100 and gfx1201: see docs/reference/images.md.
 */
#include "kmd/shader/isa/elements.h"

#include "kmd/shader/isa/number_formats.h"

enum {
    ALPHA = 3
};

struct element_type element_type_of(const struct isa *isa, struct buffer_format format,
                                    uint32_t selects)
{
    struct element_type type = {.format = format, .generation = isa->generation};
    for (unsigned i = 0; i < 4; i++) {
        type.size += format.widths[i];
        type.channels += format.widths[i] != 0;
        type.selects[i] = selects >> 3 * i & 7;
    }
    type.size /= 8;
    return type;
}

uint32_t plain_selects(struct buffer_format format)
{
    uint32_t selects = 0;
    for (unsigned i = 0; i < 4 && format.widths[i]; i++)
        selects |= (SELECT_X + i) << 3 * i;
    return selects;
}

uint32_t unit_component(const struct element_type *type)
{
    return is_integer_format(type->format.number) ? 1 : bits_f32(1);
}

static bool is_signed_format(enum number_format number)
{
    return number == NUMBER_SNORM || number == NUMBER_SSCALED || number == NUMBER_SINT;
}

static int64_t largest_of(enum number_format number, unsigned width)
{
    return ((int64_t)1 << (width - is_signed_format(number))) - 1;
}

/* From GFX11 on the result has only the precision of a bf16. */
static uint32_t srgb_to_linear(unsigned generation, uint32_t byte)
{
    double encoded = byte / 255.0;
    float linear =
        (float)(encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4));
    return generation >= 11 ? f32_to_bf16(linear) << 16 : bits_f32(linear);
}

/* Floats of 10 and 11 bits are the top of an f16 with no sign. */
static uint32_t unpack_channel(const struct element_type *type, unsigned index, uint32_t channel)
{
    enum number_format number = type->format.number;
    unsigned width = type->format.widths[index];
    if (number == NUMBER_UINT)
        return channel;
    if (number == NUMBER_FLOAT)
        return bits_f32(f16_to_f32(width == 16 ? channel : channel << (15 - width)));
    if (number == NUMBER_SRGB && index != ALPHA)
        return srgb_to_linear(type->generation, channel);
    int64_t largest = largest_of(number, width);
    int64_t value = channel > largest ? channel - ((int64_t)1 << width) : channel;
    if (number == NUMBER_SINT)
        return (uint32_t)value;
    if (number == NUMBER_USCALED || number == NUMBER_SSCALED)
        return bits_f32((float)value);
    return bits_f32(value < -largest ? -1 : (float)value / (float)largest);
}

/* A channel that the format lacks is zero, and from GFX11 on the channels repeat. */
void unpack_element(const struct element_type *type, const uint32_t item[4], uint32_t components[4])
{
    uint32_t channels[4] = {0};
    uint64_t rest = join_u64(item[0], item[1]); /* only whole words make a larger element */
    for (unsigned i = 0; i < type->channels; rest >>= type->format.widths[i++]) {
        unsigned width = type->format.widths[i];
        channels[i] = width == 32 ? item[i] : unpack_channel(type, i, rest & ((1U << width) - 1));
    }
    for (unsigned i = type->channels; type->generation >= 11 && i && i < 4; i++)
        channels[i] = channels[i - type->channels];
    select_components(type, channels, components);
}

void select_components(const struct element_type *type, const uint32_t channels[4],
                       uint32_t components[4])
{
    for (unsigned i = 0; i < 4; i++) {
        unsigned select = type->selects[i];
        components[i] = select >= SELECT_X     ? channels[select - SELECT_X]
                        : select == SELECT_ONE ? unit_component(type)
                                               : 0;
    }
}

static uint32_t pack_channel(const struct element_type *type, unsigned width, uint32_t word)
{
    enum number_format number = type->format.number;
    float real = as_f32(word);
    if (width == 32)
        return word;
    if (number == NUMBER_UINT)
        return (uint32_t)min_u64(word, (1U << width) - 1);
    if (number == NUMBER_FLOAT) {
        uint32_t half = f32_to_f16_as(real, ROUND_TOWARD_ZERO);
        return width == 16 ? half : real < 0 ? 0 : (half & 0x7fff) >> (15 - width);
    }
    /* From GFX11 on, the scaled formats are stored as the normalised ones are. */
    bool is_recent = type->generation >= 11;
    bool normalizes = number != NUMBER_SINT && (number <= NUMBER_SNORM || is_recent);
    bool rounds_away = is_recent && width == 2 && is_signed_format(number);
    double largest = (double)largest_of(number, width);
    double least = !is_signed_format(number) ? 0 : normalizes ? -largest : -largest - 1;
    double value = number == NUMBER_SINT ? (double)(int32_t)word
                   : isnan(real)         ? 0
                   : !normalizes         ? real
                   : rounds_away         ? round(real * largest)
                                         : rint(real * largest);
    value = value < least ? least : value > largest ? largest : value;
    return (uint32_t)(int32_t)value & ((1U << width) - 1);
}

/* A channel gets the first component that a load would put it in. */
static uint32_t source_of(const struct element_type *type, const uint32_t components[4],
                          unsigned channel)
{
    for (unsigned i = 0; i < 4; i++)
        if (type->selects[i] == SELECT_X + channel)
            return components[i];
    if (channel == ALPHA && type->selects[ALPHA] < SELECT_X)
        return type->selects[ALPHA] == SELECT_ONE ? unit_component(type) : 0;
    return components[channel];
}

void pack_element(const struct element_type *type, const uint32_t components[4], uint32_t item[4])
{
    memset(item, 0, 4 * sizeof(*item));
    for (unsigned i = 0, at = 0; i < type->channels; at += type->format.widths[i++])
        item[at / 32] |= pack_channel(type, type->format.widths[i], source_of(type, components, i))
                         << at % 32;
}

/* Only an f32 in memory is truncated. Integers saturate from GFX11 on. */
uint32_t narrow_component(const struct element_type *type, uint32_t component)
{
    int32_t whole = (int32_t)component;
    if (!is_integer_format(type->format.number))
        return f32_to_f16_as(as_f32(component),
                             type->format.widths[0] == 32 ? ROUND_TOWARD_ZERO : ROUND_NEAREST);
    if (type->generation < 11)
        return component & UINT16_MAX;
    if (type->format.number == NUMBER_UINT)
        return (uint32_t)min_u64(component, UINT16_MAX);
    return (uint16_t)(whole < INT16_MIN ? INT16_MIN : whole > INT16_MAX ? INT16_MAX : whole);
}

uint32_t widen_component(const struct element_type *type, uint32_t half)
{
    return type->format.number == NUMBER_SINT   ? (uint32_t)(int16_t)half
           : type->format.number == NUMBER_UINT ? half
                                                : bits_f32(f16_to_f32(half));
}
