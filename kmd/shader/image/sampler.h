/* A sampler descriptor, in terms that mean the same in every generation. */
#pragma once

#include "kmd/shader/isa/isa.h"

/* With half a border, a position is first clamped to the edge of the image. */
enum address_mode {
    ADDRESS_WRAP,
    ADDRESS_MIRROR,
    ADDRESS_CLAMP,
    ADDRESS_MIRROR_ONCE_CLAMP,
    ADDRESS_HALF_BORDER,
    ADDRESS_MIRROR_ONCE_HALF_BORDER,
    ADDRESS_BORDER,
    ADDRESS_MIRROR_ONCE_BORDER,
};

enum filter {
    FILTER_NONE, /* between levels, the first; between slices, as within them */
    FILTER_POINT,
    FILTER_LINEAR,
};

enum reduction {
    REDUCE_BLEND,
    REDUCE_MIN,
    REDUCE_MAX
};

enum border_colour {
    BORDER_TRANSPARENT,
    BORDER_BLACK,
    BORDER_WHITE,
    BORDER_FROM_TABLE
};

/* A depth comparison is the set of outcomes that pass. */
enum {
    PASSES_LESS = 1,
    PASSES_EQUAL = 2,
    PASSES_GREATER = 4
};

struct sampler {
    enum address_mode address_modes[3];
    enum filter magnify, minify, between_slices, between_levels;
    enum reduction reduction;
    enum border_colour border;
    unsigned comparison;
    double least_detail, greatest_detail, detail_bias;
    bool is_unnormalized;
    bool truncates; /* or else a point sample first rounds its position to 1/256 */
    bool is_anisotropic;
    bool joins_faces; /* of a cube */
    bool forces_srgb, skips_srgb;
    const char *unemulated; /* or NULL */
};

struct sampler decode_sampler(const struct isa *isa, const uint32_t words[4], bool is_unnormalized);
