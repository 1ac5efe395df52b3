/* An image descriptor, in terms that mean the same in every generation. */
#pragma once

#include "kmd/base/util.h"
#include "kmd/shader/isa/decode.h"
#include "kmd/shader/isa/elements.h"

#define MAX_LEVELS 32

struct image {
    bool is_bound; /* or else it reads as zeros, and takes no stores */
    uint64_t base;
    enum image_dimension dimension;
    struct element_type texel;
    uint32_t size[3]; /* of level 0; one along an axis that it lacks */
    /* The layers, faces or slices that it shows, unless it is a whole volume. */
    uint32_t first_layer, layer_count;
    bool is_whole_volume;
    unsigned first_level, last_level; /* that it shows */
    unsigned stored_levels;
    double least_detail;
    unsigned swizzle_mode;
    uint32_t pitch;         /* in texels; zero if it follows from the width */
    unsigned border_alpha;  /* the channel that gets a border colour's alpha */
    const char *unemulated; /* what keeps its texels from being reached, or NULL */
};

/* A short descriptor has zeros for its last four words. */
struct image decode_image_descriptor(const struct isa *isa, const uint32_t words[8]);

static inline unsigned image_axes(const struct image *image)
{
    if (image->dimension == DIMENSION_1D || image->dimension == DIMENSION_1D_ARRAY)
        return 1;
    return image->dimension == DIMENSION_3D ? 3 : 2;
}

/* Along the last axis, what is not a whole volume has its layers. */
static inline uint32_t level_size(const struct image *image, unsigned level, unsigned axis)
{
    if (axis == 2 && !image->is_whole_volume)
        return image->layer_count;
    return (uint32_t)max_u64(image->size[axis] >> level, 1);
}

/* Width, height, depth or layers, and levels, for a level counted from the first that it shows. */
void describe_image_size(const struct image *image, uint32_t level, uint32_t components[4]);
