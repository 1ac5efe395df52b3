#include "kmd/shader/image/request.h"

#include "kmd/shader/isa/number_formats.h"
#include "kmd/shader/wave/device.h"
#include "kmd/shader/wave/operands.h"

/* GFX9 says only whether the address has a layer. */
static enum image_dimension gfx9_dimension(const struct image_request *request)
{
    bool has_layer = request->access->dimension == DIMENSION_2D_ARRAY;
    enum image_dimension dimension = request->image.dimension;
    if (dimension == DIMENSION_3D || dimension == DIMENSION_CUBE)
        return dimension;
    if (image_axes(&request->image) == 1)
        return has_layer ? DIMENSION_1D_ARRAY : DIMENSION_1D;
    return has_layer ? DIMENSION_2D_ARRAY : DIMENSION_2D;
}

static const char *open_sampler(struct wave *wave, const struct ir_op *op,
                                struct image_request *request)
{
    struct sampler *sampler = &request->sampler;
    struct buffer_format *format = &request->image.texel.format;
    *sampler = decode_sampler(wave->device->isa, &wave->scalar[op->src[ACCESS_SAMPLER].index],
                              op->image.is_unnormalized);
    if (format->number == NUMBER_UNORM && format->widths[0] == 8 && sampler->forces_srgb)
        format->number = NUMBER_SRGB;
    if (format->number == NUMBER_SRGB && sampler->skips_srgb)
        format->number = NUMBER_UNORM;

    if (sampler->is_anisotropic && op->image.detail >= DETAIL_GRADIENTS)
        return "anisotropic filtering";
    if (request->image.dimension == DIMENSION_CUBE && sampler->is_unnormalized)
        return "unnormalized coordinates in a cube";
    bool gathers = op->image.action == IMAGE_GATHER || op->image.action == IMAGE_GATHER_ROW;
    if (gathers && image_axes(&request->image) != 2)
        return "images whose texels do not lie in planes";
    return sampler->unemulated;
}

static const char *check_transfer(const struct image_request *request)
{
    const struct access *access = &request->access->access;
    const struct element_type *texel = &request->image.texel;
    if (access->transfer == TRANSFER_ATOMIC && access->size != texel->size)
        return "texels of another size than its own";
    if (access->transfer == TRANSFER_STORE && request->access->action == IMAGE_TRANSFER &&
        texel->format.number == NUMBER_SRGB)
        return "sRGB images";
    return NULL;
}

const char *open_image_request(struct wave *wave, const struct ir_op *op,
                               struct image_request *request)
{
    const struct isa *isa = wave->device->isa;
    struct operand descriptor = op->src[ACCESS_BASE];
    uint32_t words[8] = {0};
    memcpy(words, &wave->scalar[descriptor.index], descriptor.words * sizeof(*words));
    request->access = &op->image;
    request->image = decode_image_descriptor(isa, words);
    if (!request->image.is_bound)
        return NULL;

    request->address = address_layout_of(&op->image, isa->generation == 9 ? gfx9_dimension(request)
                                                                          : op->image.dimension);
    request->address_rows = source_row(wave, op, ACCESS_ADDRESS);
    request->lanes = wave->lanes;
    if (request->address.words > op->src[ACCESS_ADDRESS].words)
        return "an address that goes past the last register";
    if (op->image.action == IMAGE_GET_SIZE)
        return NULL;
    if (request->image.unemulated)
        return request->image.unemulated;
    if (!lay_out_image(&request->image, &request->layout))
        return "this swizzle mode";
    return op->image.action >= IMAGE_SAMPLE ? open_sampler(wave, op, request)
                                            : check_transfer(request);
}

/* The value at position among those that start at the word first. */
static uint32_t read_bits(const struct image_request *request, unsigned lane, unsigned first,
                          unsigned position, bool are_halves)
{
    unsigned word = first + (are_halves ? position / 2 : position);
    uint32_t value = request->address_rows[word * request->lanes + lane];
    return are_halves ? value >> 16 * (position % 2) & 0xffff : value;
}

static double read_real(const struct image_request *request, unsigned lane, unsigned first,
                        unsigned position, bool are_halves)
{
    uint32_t value = read_bits(request, lane, first, position, are_halves);
    return are_halves ? f16_to_f32(value) : as_f32(value);
}

/* An index along an axis that the image lacks is passed over. */
struct texel_index read_texel_index(const struct image_request *request, unsigned lane)
{
    const struct address_layout *layout = &request->address;
    const struct image *image = &request->image;
    bool halves = request->access->has_half_address;
    struct texel_index texel = {0};
    for (unsigned axis = 0; axis < layout->axes; axis++)
        texel.index[axis] = read_bits(request, lane, layout->body, axis, halves);
    if (layout->has_layer)
        texel.index[2] = read_bits(request, lane, layout->body, layout->axes, halves);
    if (request->access->detail == DETAIL_GIVEN)
        texel.level =
            read_bits(request, lane, layout->body, layout->axes + layout->has_layer, halves);
    if (image_axes(image) == 1)
        texel.index[1] = 0;
    if (image->dimension <= DIMENSION_2D)
        texel.index[2] = 0;
    return texel;
}

struct sample_point read_sample_point(const struct image_request *request, unsigned lane)
{
    const struct image_access *access = request->access;
    const struct address_layout *layout = &request->address;
    bool halves = access->has_half_address;
    struct sample_point point = {0};
    for (unsigned axis = 0; axis < layout->axes; axis++) {
        point.position[axis] = read_real(request, lane, layout->body, axis, halves);
        if (access->has_offsets) /* six bits with a sign, in each byte */
            point.offsets[axis] =
                (int32_t)(read_bits(request, lane, layout->offsets, 0, false) << (26 - 8 * axis)) >>
                26;
    }
    if (layout->has_layer)
        point.position[2] = read_real(request, lane, layout->body, layout->axes, halves);
    if (access->detail == DETAIL_GIVEN || access->has_least_detail)
        point.detail =
            read_real(request, lane, layout->body, layout->axes + layout->has_layer, halves);
    if (access->has_bias)
        point.bias = read_real(request, lane, layout->bias, 0, halves);
    if (access->has_reference)
        point.reference = (float)read_real(request, lane, layout->reference, 0, false);
    return point;
}

void read_gradient(const struct image_request *request, unsigned lane, unsigned direction,
                   double gradient[3])
{
    const struct address_layout *layout = &request->address;
    for (unsigned axis = 0; axis < 3; axis++)
        gradient[axis] = axis < layout->axes
                             ? read_real(request, lane, layout->gradients[direction], axis,
                                         request->access->has_half_gradients)
                             : 0;
}
