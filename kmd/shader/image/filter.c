/* The precisions for GFX11 and later were measured on gfx1100 and gfx1201: see
 * docs/reference/images.md. */
#include "kmd/shader/image/filter.h"

#include "kmd/shader/image/fractions.h"
#include "kmd/shader/isa/number_formats.h"

#define SAMPLED_NAN 0xffc00000U

enum {
    F32_TEXEL_BITS = 25,
    NARROW_TEXEL_BITS = 12,
    UNORM_FRACTION_BITS = 13,
};

/* One component of some taps. */
struct terms {
    unsigned count;
    const struct tap *taps;
    uint32_t (*texels)[4];
    unsigned component;
};

static float term(const struct terms *terms, unsigned n)
{
    return as_f32(terms->texels[n][terms->component]);
}

/* Whatever the wave's mode, sampling flushes denormals and has one NaN. */
static uint32_t canonical(uint32_t word)
{
    uint32_t size = word & ~SIGN_32;
    return size > INFINITY_32 ? SAMPLED_NAN : size < bits_f32(FLT_MIN) ? word & SIGN_32 : word;
}

static void border_components(const struct image_request *request, uint32_t components[4])
{
    const struct element_type *type = &request->image.texel;
    enum border_colour colour = request->sampler.border;
    uint32_t channels[4];
    for (unsigned i = 0; i < 4; i++) {
        bool is_one =
            colour == BORDER_WHITE || (colour == BORDER_BLACK && i == request->image.border_alpha);
        channels[i] = is_one ? unit_component(type) : 0;
    }
    select_components(type, channels, components);
}

static uint32_t compare_depth(const struct image_request *request, float reference, float depth)
{
    if (request->image.texel.format.number == NUMBER_UNORM)
        reference = (float)clamp_real(reference, 0, 1);
    unsigned passing = request->sampler.comparison, unequal = PASSES_LESS | PASSES_GREATER;
    unsigned outcome = reference < depth    ? PASSES_LESS
                       : reference == depth ? PASSES_EQUAL
                       : reference > depth  ? PASSES_GREATER
                                            : unequal;
    return bits_f32((passing & outcome) == outcome);
}

static void convert_texel(const struct image_request *request, const struct footprint *footprint,
                          const struct tap *tap, uint32_t texel[4])
{
    const struct element_type *type = &request->image.texel;
    if (tap->is_border)
        border_components(request, texel);
    else
        unpack_element(type, texel, texel);
    if (type->format.number == NUMBER_FLOAT && request->access->action == IMAGE_SAMPLE)
        for (unsigned i = 0; i < 4; i++)
            texel[i] = canonical(texel[i]);
    if (request->access->has_reference)
        for (unsigned i = 0; i < 4; i++)
            texel[i] = compare_depth(request, footprint->reference, as_f32(texel[i]));
}

static uint32_t extreme(const struct terms *terms, bool greatest)
{
    float result = term(terms, 0);
    for (unsigned n = 1; n < terms->count; n++) {
        float value = term(terms, n);
        if (isnan(result) || (greatest ? value > result : value < result))
            result = value;
    }
    return bits_f32(result);
}

static double weighted_sum(const struct terms *terms)
{
    double sum = 0;
    for (unsigned n = 0; n < terms->count; n++)
        sum += term(terms, n) * terms->taps[n].weight;
    return sum;
}

/* The texels of a level keep only so many bits, counted from the top of the largest. */
static void share_exponent(struct terms *terms, int kept_bits)
{
    float largest[2] = {0};
    unsigned counts[2] = {0};
    for (unsigned n = 0; n < terms->count; n++) {
        unsigned level = terms->taps[n].group;
        float size = fabsf(term(terms, n));
        largest[level] = size > largest[level] ? size : largest[level];
        counts[level]++;
    }
    for (unsigned n = 0; n < terms->count; n++) {
        unsigned level = terms->taps[n].group;
        if (counts[level] == 1 || largest[level] == 0 || isinf(largest[level]))
            continue;
        double unit =
            as_f32(bits_f32(largest[level]) & INFINITY_32) / (double)(1 << (kept_bits - 1));
        terms->texels[n][terms->component] = bits_f32((float)(trunc(term(terms, n) / unit) * unit));
    }
}

/* The sum is of the integers that memory has, and keeps 13 bits after their point. */
static double unorm_sum(const struct terms *terms, unsigned width)
{
    double largest = (1U << width) - 1, steps = 1 << UNORM_FRACTION_BITS, sum = 0;
    for (unsigned n = 0; n < terms->count; n++)
        sum += (int32_t)(term(terms, n) * largest + 0.5) * terms->taps[n].weight;
    return rint(sum * steps) / steps / largest;
}

static double blend(const struct image_request *request, struct terms *terms)
{
    const struct element_type *type = &request->image.texel;
    enum number_format number = type->format.number;
    unsigned width = type->format.widths[0];
    if (type->generation < 11 || image_axes(&request->image) == 3 || request->access->has_reference)
        return weighted_sum(terms);
    if (number == NUMBER_SRGB &&
        type->selects[terms->component] == SELECT_X + 3) /* alpha is linear */
        number = NUMBER_UNORM;
    if (number == NUMBER_UNORM && (width == 8 || width == 10))
        return unorm_sum(terms, width);
    if (number == NUMBER_FLOAT || number == NUMBER_SRGB)
        share_exponent(terms, width == 32 ? F32_TEXEL_BITS : NARROW_TEXEL_BITS);
    return weighted_sum(terms);
}

static void sample(const struct image_request *request, const struct footprint *footprint,
                   uint32_t texels[][4], uint32_t components[4])
{
    enum reduction reduction = request->sampler.reduction;
    for (unsigned i = 0; i < 4; i++) {
        struct terms terms = {footprint->count, footprint->taps, texels, i};
        if (footprint->count == 1 || !(request->access->component_mask >> i & 1))
            components[i] = texels[0][i];
        else if (reduction != REDUCE_BLEND)
            components[i] = extreme(&terms, reduction == REDUCE_MAX);
        else
            components[i] = canonical(bits_f32((float)blend(request, &terms)));
    }
}

/* Only a cube's corner gives a result several texels. For integers it is zero. */
static void gather(const struct image_request *request, const struct footprint *footprint,
                   uint32_t texels[][4], uint32_t results[4])
{
    bool is_integer = is_integer_format(request->image.texel.format.number);
    unsigned component = (unsigned)__builtin_ctz(request->access->component_mask);
    for (unsigned first = 0, end = 0; first < footprint->count; first = end) {
        unsigned result = footprint->taps[first].group;
        while (end < footprint->count && footprint->taps[end].group == result)
            end++;
        struct terms terms = {end - first, footprint->taps + first, texels + first, component};
        results[result] = terms.count == 1 ? texels[first][component]
                          : is_integer     ? 0
                                           : canonical(bits_f32((float)weighted_sum(&terms)));
    }
}

void filter_texels(const struct image_request *request, const struct footprint *footprint,
                   uint32_t items[MAX_TAPS][4], uint32_t components[4])
{
    for (unsigned n = 0; n < footprint->count; n++)
        convert_texel(request, footprint, &footprint->taps[n], items[n]);
    if (request->access->action == IMAGE_SAMPLE)
        sample(request, footprint, items, components);
    else
        gather(request, footprint, items, components);
}
