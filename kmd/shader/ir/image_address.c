#include "kmd/shader/ir/image_address.h"

static const struct {
    uint8_t axes;
    bool has_layer;
} shapes[] = {
    [DIMENSION_1D] = {1, false},
    [DIMENSION_2D] = {2, false},
    [DIMENSION_3D] = {3, false},
    [DIMENSION_CUBE] = {2, true},
    [DIMENSION_1D_ARRAY] = {1, true},
    [DIMENSION_2D_ARRAY] = {2, true},
    [DIMENSION_2D_MULTISAMPLED] = {2, false},
    [DIMENSION_2D_MULTISAMPLED_ARRAY] = {2, true},
};

static unsigned words_for(unsigned values, bool are_halves)
{
    return are_halves ? (values + 1) / 2 : values;
}

struct address_layout address_layout_of(const struct image_access *access,
                                        enum image_dimension dimension)
{
    struct address_layout layout = {0};
    if (access->action != IMAGE_GET_SIZE) {
        layout.axes = shapes[dimension].axes;
        layout.has_layer = shapes[dimension].has_layer;
    }
    unsigned gradient_words =
        access->detail == DETAIL_GRADIENTS ? words_for(layout.axes, access->has_half_gradients) : 0;
    bool has_level = access->detail == DETAIL_GIVEN || access->has_least_detail;
    layout.bias = layout.offsets + access->has_offsets;
    layout.reference = layout.bias + access->has_bias;
    layout.gradients[0] = layout.reference + access->has_reference;
    layout.gradients[1] = layout.gradients[0] + gradient_words;
    layout.body = layout.gradients[1] + gradient_words;
    layout.words = layout.body +
                   words_for(layout.axes + layout.has_layer + has_level, access->has_half_address);
    return layout;
}
