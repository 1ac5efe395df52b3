#include "kmd/shader/image/descriptor.h"

#include "kmd/base/util.h"
#include "kmd/shader/image/fractions.h"

enum {
    FIRST_IMAGE_TYPE = 8 /* the types before it are buffers */
};

/* A width of zero is a field that the generation lacks. */
struct field {
    uint8_t first_bit, width;
};

static uint32_t read_field(const uint32_t words[], struct field field)
{
    unsigned word = field.first_bit / 32, shift = field.first_bit % 32;
    uint64_t both = join_u64(words[word], shift + field.width > 32 ? words[word + 1] : 0);
    return (uint32_t)(both >> shift & (((uint64_t)1 << field.width) - 1));
}

struct fields {
    struct field format, width, height, depth, pitch, first_layer, shows_slices;
    struct field first_level, last_level, last_stored_level, least_detail;
    struct field border_order, residency_warning, samples_corners, quilt;
};

static const struct fields gfx9 = {
    .format = {52, 10},
    .width = {64, 14},
    .height = {78, 14},
    .depth = {128, 13},
    .pitch = {141, 16},
    .first_layer = {160, 13},
    .first_level = {108, 4},
    .last_level = {112, 4},
    .last_stored_level = {188, 4},
    .least_detail = {40, 12},
    .border_order = {157, 3},
    .residency_warning = {192, 12},
    .quilt = {173, 4},
};

static const struct fields gfx10 = {
    .format = {52, 9},
    .width = {62, 16},
    .height = {78, 16},
    .depth = {128, 13},
    .pitch = {128, 14}, /* not before GFX10.3 */
    .first_layer = {144, 13},
    .shows_slices = {160, 1},
    .first_level = {108, 4},
    .last_level = {112, 4},
    .last_stored_level = {164, 4},
    .least_detail = {40, 12},
    .border_order = {121, 3},
    .residency_warning = {168, 12},
    .samples_corners = {183, 1},
    .quilt = {160, 4},
};

static const struct fields gfx11 = {
    .format = {52, 8},
    .width = {62, 14},
    .height = {78, 14},
    .depth = {128, 13},
    .pitch = {128, 14},
    .first_layer = {144, 13},
    .shows_slices = {160, 1},
    .first_level = {108, 4},
    .last_level = {112, 4},
    .last_stored_level = {48, 4},
    .least_detail = {187, 12},
    .border_order = {121, 3},
    .residency_warning = {168, 12},
    .samples_corners = {183, 1},
};

static const struct fields gfx12 = {
    .format = {49, 8},
    .width = {62, 16},
    .height = {78, 16},
    .depth = {128, 14},
    .pitch = {128, 16},
    .first_layer = {144, 14},
    .shows_slices = {164, 1},
    .first_level = {57, 5},
    .last_level = {111, 5},
    .last_stored_level = {44, 5},
    .least_detail = {186, 13},
    .border_order = {121, 3},
    .residency_warning = {165, 13},
    .samples_corners = {183, 1},
};

static bool has_layers(const struct image *image)
{
    return image->dimension >= DIMENSION_CUBE && image->dimension != DIMENSION_2D_MULTISAMPLED;
}

static void decode_extent(const struct isa *isa, const struct fields *fields,
                          const uint32_t words[8], struct image *image)
{
    uint32_t depth = read_field(words, fields->depth) + 1;
    bool is_volume = image->dimension == DIMENSION_3D;
    image->is_whole_volume = is_volume && !read_field(words, fields->shows_slices);
    image->size[0] = read_field(words, fields->width) + 1;
    image->size[1] = image_axes(image) >= 2 ? read_field(words, fields->height) + 1 : 1;
    image->size[2] = image->is_whole_volume ? depth : 1;
    image->layer_count = 1;
    if (has_layers(image) || (is_volume && !image->is_whole_volume)) {
        image->first_layer = read_field(words, fields->first_layer);
        image->layer_count = (uint32_t)subtract_or_zero(depth, image->first_layer);
    }

    /* After GFX9 the pitch shares its bits with the depth. */
    bool has_pitch =
        isa->generation == 9 || (isa->id >= ISA_GFX1030 && !is_volume && !has_layers(image));
    uint32_t pitch = read_field(words, fields->pitch) + 1;
    image->pitch = has_pitch && pitch > image->size[0] ? pitch : 0;
}

static const char *unemulated_feature(const struct fields *fields, const uint32_t words[8],
                                      const struct image *image)
{
    if (image->dimension >= DIMENSION_2D_MULTISAMPLED)
        return "multisampled images";
    if (!image->texel.size)
        return "this image format";
    if (read_field(words, fields->residency_warning))
        return "partially resident images";
    if (read_field(words, fields->samples_corners))
        return "corner-sampled images";
    if (has_layers(image) && read_field(words, fields->quilt))
        return "quilted images";
    if (image->last_level >= image->stored_levels)
        return "an image that shows more mip levels than it has";
    if (image->dimension == DIMENSION_CUBE &&
        (image->size[0] != image->size[1] || image->layer_count < 6))
        return "a cube without six square faces";
    return NULL;
}

struct image decode_image_descriptor(const struct isa *isa, const uint32_t words[8])
{
    static const struct fields *const by_generation[] = {&gfx9, &gfx10, &gfx11, &gfx12};
    /* Where w stands in the orders xyzw, xwyz, wzyx, wxyz, zyxw and yxwz. */
    static const uint8_t border_alphas[8] = {3, 1, 0, 0, 3, 2, 3, 3};
    const struct fields *fields = by_generation[isa->generation - 9];
    unsigned type = bits(words[3], 31, 28), format = read_field(words, fields->format);
    struct image image = {
        .base = join_u64(words[0], bits(words[1], 7, 0)) << 8,
        .dimension = type % FIRST_IMAGE_TYPE,
        .texel = element_type_of(isa, image_format_of(isa, format), words[3]),
        .first_level = read_field(words, fields->first_level),
        .last_level = read_field(words, fields->last_level),
        .stored_levels = read_field(words, fields->last_stored_level) + 1,
        .least_detail = read_field(words, fields->least_detail) / FRACTION_STEPS,
        .swizzle_mode = bits(words[3], 24, 20),
        .border_alpha = border_alphas[read_field(words, fields->border_order)],
    };
    if (image.dimension >= DIMENSION_2D_MULTISAMPLED) /* whose levels count its samples */
        image.first_level = image.last_level = 0;
    decode_extent(isa, fields, words, &image);
    image.is_bound = type >= FIRST_IMAGE_TYPE && format && image.layer_count &&
                     image.first_level <= image.last_level;
    image.unemulated = unemulated_feature(fields, words, &image);
    return image;
}

void describe_image_size(const struct image *image, uint32_t level, uint32_t components[4])
{
    unsigned levels = image->last_level - image->first_level + 1, axes = image_axes(image);
    components[0] = components[1] = components[2] = 0;
    components[3] = levels;
    if (level >= levels)
        return;
    for (unsigned axis = 0; axis < axes; axis++)
        components[axis] = level_size(image, image->first_level + level, axis);
    if (has_layers(image))
        components[axes] = image->layer_count;
}
