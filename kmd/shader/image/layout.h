/*
 * Where an image's texels lie. A linear image is laid out as on a card. A tiled one has rows in
 * place of tiles, and keeps within the memory that AMD's address library counts for it.
 */
#pragma once

#include "kmd/shader/image/descriptor.h"

/* In bytes. Each layer or slice holds its part of every level. */
struct image_layout {
    uint64_t slice_size;
    struct level_layout {
        uint64_t offset, row_size;
    } levels[MAX_LEVELS];
};

/* False if the target has no such swizzle mode for the image. */
bool lay_out_image(const struct image *image, struct image_layout *layout);

/* The last index is a slice, or a layer counted from the first that the image shows. */
static inline uint64_t texel_address(const struct image *image, const struct image_layout *layout,
                                     unsigned level, const uint32_t index[3])
{
    return image->base + (image->first_layer + index[2]) * layout->slice_size +
           layout->levels[level].offset + index[1] * layout->levels[level].row_size +
           (uint64_t)index[0] * image->texel.size;
}
