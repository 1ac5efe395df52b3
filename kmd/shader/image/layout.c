#include "kmd/shader/image/layout.h"

#include "kmd/base/util.h"

enum {
    LINEAR = 0,                 /* the swizzle mode */
    LINEAR_ALIGNMENT = 256,     /* bytes, of a row */
    GFX12_ROW_ALIGNMENT = 128,  /* though it counts rows as aligned to 256 in a level's size */
    SMALLEST_TAILED_BLOCK = 12, /* as a power of two */
};

/* What a level's width and height are padded to. */
struct block {
    uint32_t width, height;
    unsigned tail_levels; /* how many of the smallest levels may share one */
};

/* Memory is counted for sizes that round up, though a level's own round down. */
static uint64_t stored_size(const struct image *image, unsigned level, unsigned axis)
{
    return div_round_up(image->size[axis], (uint64_t)1 << level);
}

/* For texels of 12 bytes, rows align as if they had 4. */
static uint32_t texels_in(const struct image *image, unsigned bytes)
{
    return bytes >> __builtin_ctz(image->texel.size);
}

/* A block's bytes as a power of two, or zero. Before GFX12 the modes come in fours. */
static unsigned block_order(const struct image *image)
{
    static const uint8_t gfx12_orders[32] = {0, 8, 12, 16, 18, 12, 16, 18};
    static const uint8_t orders[8] = {8, 12, 16, 0, 16, 12, 16, 18};
    unsigned generation = image->texel.generation;
    if (generation >= 12)
        return gfx12_orders[image->swizzle_mode];
    unsigned order = orders[image->swizzle_mode / 4];
    return order == 18 && generation < 11 ? 0 : order;
}

/* Whether a block reaches through several slices of a volume. */
static bool is_thick(const struct image *image)
{
    enum {
        DEPTH_ORDER,
        STANDARD,
        DISPLAY,
        FIRST_GFX12_VOLUME_MODE = 5
    };
    unsigned generation = image->texel.generation, kind = image->swizzle_mode % 4;
    if (generation >= 12)
        return image->swizzle_mode >= FIRST_GFX12_VOLUME_MODE;
    return image->dimension == DIMENSION_3D &&
           (kind == STANDARD || kind == (generation == 9 ? DEPTH_ORDER : DISPLAY));
}

/* No view can start within thick blocks, so those need no padding here. */
static struct block block_of(const struct image *image, unsigned order)
{
    if (image->swizzle_mode == LINEAR)
        return (struct block){texels_in(image, LINEAR_ALIGNMENT), 1, 0};
    if (is_thick(image))
        return (struct block){1, 1, 0};
    unsigned texel_order = order - (unsigned)__builtin_ctz(image->texel.size);
    bool has_tail = order >= SMALLEST_TAILED_BLOCK && image->stored_levels > 1;
    return (struct block){1U << (texel_order + 1) / 2, 1U << texel_order / 2,
                          has_tail ? order - 4 : 0};
}

static bool is_in_tail(const struct image *image, struct block block, unsigned level)
{
    return stored_size(image, level, 0) <= block.width / 2 &&
           stored_size(image, level, 1) <= block.height &&
           image->stored_levels - level <= block.tail_levels;
}

/* The smallest level comes first. */
static void lay_out_blocks(const struct image *image, struct block block,
                           struct image_layout *layout)
{
    uint64_t end = 0, texel = image->texel.size;
    for (unsigned level = image->stored_levels; level--;) {
        bool in_tail = is_in_tail(image, block, level);
        uint64_t width = stored_size(image, level, 0), height = stored_size(image, level, 1);
        uint64_t row_size = round_up(width, in_tail ? 1 : block.width) * texel;
        layout->levels[level] = (struct level_layout){end, row_size};
        end += row_size * round_up(height, in_tail ? 1 : block.height);
        if (in_tail && (level == 0 || !is_in_tail(image, block, level - 1)))
            end = round_up(end, texel * block.width * block.height);
        if (image->swizzle_mode == LINEAR && image->texel.generation >= 12)
            layout->levels[level].row_size =
                round_up(width, texels_in(image, GFX12_ROW_ALIGNMENT)) * texel;
    }
    layout->slice_size = end;
}

/* The largest level comes first, and all have the same pitch. */
static void lay_out_rows(const struct image *image, uint64_t pitch, struct image_layout *layout)
{
    uint64_t end = 0, row_size = pitch * image->texel.size;
    for (unsigned level = 0; level < image->stored_levels; level++) {
        layout->levels[level] = (struct level_layout){end, row_size};
        end += row_size * stored_size(image, level, 1);
    }
    layout->slice_size = end;
}

bool lay_out_image(const struct image *image, struct image_layout *layout)
{
    bool is_linear = image->swizzle_mode == LINEAR;
    unsigned order = block_order(image);
    if (!is_linear && (!order || image->texel.size == 12))
        return false;
    struct block block = block_of(image, order);
    if (is_linear && image->pitch && image->stored_levels == 1)
        lay_out_rows(image, image->pitch, layout);
    else if (is_linear && image->texel.generation == 9)
        lay_out_rows(image, round_up(image->size[0], block.width), layout);
    else
        lay_out_blocks(image, block, layout);
    return true;
}
