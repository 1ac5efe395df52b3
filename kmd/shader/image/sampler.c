#include "kmd/shader/image/sampler.h"

#include "kmd/base/util.h"
#include "kmd/shader/image/fractions.h"

static const char *unemulated_feature(const struct sampler *sampler, const uint32_t words[4])
{
    if (bits(words[0], 19, 19))
        return "samplers for motion compensation";
    if (bits(words[2], 19, 14))
        return "a secondary LOD bias";
    if (sampler->reduction > REDUCE_MAX || sampler->between_slices > FILTER_LINEAR ||
        sampler->between_levels > FILTER_LINEAR)
        return "this filter";
    for (unsigned axis = 0; axis < 3; axis++)
        if (sampler->address_modes[axis] >= ADDRESS_HALF_BORDER &&
            sampler->border == BORDER_FROM_TABLE)
            return "a table of border colours";
    return NULL;
}

struct sampler decode_sampler(const struct isa *isa, const uint32_t words[4], bool is_unnormalized)
{
    unsigned detail_bits = isa->generation >= 12 ? 13 : 12;
    struct sampler sampler = {
        .magnify = bits(words[2], 20, 20) ? FILTER_LINEAR : FILTER_POINT,
        .minify = bits(words[2], 22, 22) ? FILTER_LINEAR : FILTER_POINT,
        .between_slices = bits(words[2], 25, 24),
        .between_levels = bits(words[2], 27, 26),
        .reduction = bits(words[0], 30, 29),
        .border = bits(words[3], 31, 30),
        .comparison = bits(words[0], 14, 12),
        .least_detail = bits(words[1], detail_bits - 1, 0) / FRACTION_STEPS,
        .greatest_detail = bits(words[1], 2 * detail_bits - 1, detail_bits) / FRACTION_STEPS,
        .detail_bias = ((int32_t)(words[2] << 18) >> 18) / FRACTION_STEPS,
        .is_unnormalized = is_unnormalized || bits(words[0], 15, 15),
        .truncates = bits(words[0], 27, 27),
        .is_anisotropic =
            bits(words[0], 11, 9) && (bits(words[2], 21, 21) || bits(words[2], 23, 23)),
        .joins_faces = !bits(words[0], 28, 28),
        .forces_srgb = bits(words[0], 20, 20),
        .skips_srgb = isa->generation >= 10 && bits(words[0], 31, 31),
    };
    /* Coordinates that count texels do not repeat. */
    for (unsigned axis = 0; axis < 3; axis++) {
        enum address_mode mode = bits(words[0], 3 * axis + 2, 3 * axis);
        if (sampler.is_unnormalized && mode <= ADDRESS_MIRROR)
            mode = mode == ADDRESS_WRAP ? ADDRESS_CLAMP : ADDRESS_MIRROR_ONCE_CLAMP;
        sampler.address_modes[axis] = mode;
    }
    sampler.unemulated = unemulated_feature(&sampler, words);
    return sampler;
}
