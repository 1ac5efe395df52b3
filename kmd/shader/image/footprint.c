#include "kmd/shader/image/footprint.h"

#include "kmd/shader/image/axis.h"
#include "kmd/shader/image/cube.h"
#include "kmd/shader/image/detail.h"
#include "kmd/shader/image/fractions.h"
#include "kmd/shader/isa/hints.h"

/* The texels that a sample or a gather takes along one axis. */
struct run {
    int64_t first; /* which may be outside the image */
    unsigned count;
    uint32_t indices[4]; /* as the address mode has them */
    double weights[2];
};

/* Where it falls in one level. */
struct place {
    const struct image_request *request;
    unsigned level;
    struct run runs[3];
    bool joins_faces;
    uint32_t cube_layer; /* of the cube's first face */
};

ALWAYS_INLINE void add_texel(const struct image_request *request, unsigned level,
                             const uint32_t index[3], double weight, unsigned group,
                             struct footprint *footprint)
{
    struct tap *tap = &footprint->taps[footprint->count++];
    tap->is_border = index[0] == IN_BORDER || index[1] == IN_BORDER || index[2] == IN_BORDER;
    tap->address = texel_address(&request->image, &request->layout, level, index);
    tap->weight = weight;
    tap->group = (uint8_t)group;
}

static void find_one_texel(const struct image_request *request, unsigned lane,
                           struct footprint *footprint)
{
    const struct image *image = &request->image;
    struct texel_index texel = read_texel_index(request, lane);
    if (texel.level > image->last_level - image->first_level)
        return;
    unsigned level = image->first_level + texel.level;
    for (unsigned axis = 0; axis < 3; axis++)
        if (texel.index[axis] >= level_size(image, level, axis))
            return;
    add_texel(request, level, texel.index, 1, 0, footprint);
}

/* The texel on the next face that stands for one just beyond an edge of this face. */
static void add_texel_beyond(const struct place *place, const int64_t index[2], unsigned axis,
                             double weight, unsigned group, struct footprint *footprint)
{
    double size = level_size(&place->request->image, place->level, 0), centres[2];
    for (unsigned each = 0; each < 2; each++) {
        double reach = each == axis;
        centres[each] =
            (2 * clamp_real((double)index[each], -reach, size - 1 + reach) + 1) / size - 1;
    }
    unsigned face = place->runs[2].indices[0] - place->cube_layer;
    struct cube_point point = {face, centres[0], centres[1]};
    point = unfold_onto(point, face_beyond(point, axis));
    uint32_t texel[3] = {(uint32_t)((point.s + 1) / 2 * size), (uint32_t)((point.t + 1) / 2 * size),
                         place->cube_layer + point.face};
    add_texel(place->request, place->level, texel, weight, group, footprint);
}

/*
 * x, y and z count within the runs. Beyond a cube's corner is no texel, so the three that meet
 * there share its weight.
 */
static void add_tap(const struct place *place, unsigned x, unsigned y, unsigned z, double weight,
                    unsigned group, struct footprint *footprint)
{
    const struct run *runs = place->runs;
    int64_t unwrapped[2] = {runs[0].first + x, runs[1].first + y};
    uint32_t index[3] = {runs[0].indices[x], runs[1].indices[y], runs[2].indices[z]};
    bool beyond_s = place->joins_faces && unwrapped[0] != index[0],
         beyond_t = place->joins_faces && unwrapped[1] != index[1];
    if (beyond_s && beyond_t)
        weight /= 3;
    if (beyond_s == beyond_t)
        add_texel(place->request, place->level, index, weight, group, footprint);
    if (beyond_s)
        add_texel_beyond(place, unwrapped, 0, weight, group, footprint);
    if (beyond_t)
        add_texel_beyond(place, unwrapped, 1, weight, group, footprint);
}

static bool is_linear_along(const struct image_request *request, const struct detail *detail,
                            unsigned axis)
{
    const struct sampler *sampler = &request->sampler;
    if (request->access->action != IMAGE_SAMPLE)
        return request->access->action == IMAGE_GATHER || axis == 0;
    if (is_integer_format(request->image.texel.format.number))
        return false;
    if (axis == 2 && sampler->between_slices != FILTER_NONE)
        return sampler->between_slices == FILTER_LINEAR;
    return (detail->minifies ? sampler->minify : sampler->magnify) == FILTER_LINEAR;
}

static enum address_mode address_mode_along(const struct image_request *request, unsigned axis)
{
    enum address_mode mode = request->sampler.address_modes[axis];
    if (request->image.dimension == DIMENSION_CUBE && request->sampler.joins_faces)
        return ADDRESS_CLAMP;
    return request->access->action == IMAGE_GATHER_ROW && mode != ADDRESS_BORDER ? ADDRESS_CLAMP
                                                                                 : mode;
}

static void take_one(struct run *run, uint32_t index)
{
    run->count = 1;
    run->indices[0] = index;
    run->weights[0] = 1;
}

/* A sample reads no texel that has no weight. One on both sides is read once, and keeps its bits.
 */
static void weigh_pair(struct run *run, double next_weight, bool joins_faces)
{
    run->weights[0] = 1 - next_weight;
    run->weights[1] = next_weight;
    run->first += next_weight == 1;
    if (next_weight == 1)
        take_one(run, run->indices[1]);
    else if (next_weight == 0 || (run->indices[0] == run->indices[1] && !joins_faces))
        take_one(run, run->indices[0]);
}

static void find_run(struct place *place, const struct sample_point *point, unsigned axis,
                     bool is_linear)
{
    const struct image_request *request = place->request;
    bool is_cube = request->image.dimension == DIMENSION_CUBE;
    bool in_row = request->access->action == IMAGE_GATHER_ROW;
    uint32_t size = level_size(&request->image, place->level, axis);
    enum address_mode mode = address_mode_along(request, axis);
    double position = to_finite(point->position[axis]) - is_cube;
    position *= request->sampler.is_unnormalized ? 1 : size;
    position += is_cube ? 0 : point->offsets[axis];
    struct interval interval =
        interval_at(position, size, mode, is_linear, request->sampler.truncates || in_row);

    struct run *run = &place->runs[axis];
    run->count = !is_linear ? 1 : in_row ? 4 : 2;
    run->first = interval.first - (run->count == 4);
    run->weights[0] = 1;
    for (unsigned n = 0; n < run->count; n++)
        run->indices[n] = wrap_index(run->first + n, size, mode);
    if (is_linear && request->access->action == IMAGE_SAMPLE)
        weigh_pair(run, interval.next_weight, place->joins_faces);
}

static void find_place(const struct image_request *request, const struct sample_point *point,
                       const struct detail *detail, unsigned level, struct place *place)
{
    const struct image *image = &request->image;
    bool is_cube = image->dimension == DIMENSION_CUBE;
    place->request = request;
    place->level = level;
    place->joins_faces =
        is_cube && request->sampler.joins_faces && is_linear_along(request, detail, 1);
    place->runs[1].first = 0;
    take_one(&place->runs[1], 0);
    if (is_cube) {
        place->cube_layer = cube_layer_at(point->position, image->layer_count);
        take_one(&place->runs[2], place->cube_layer + cube_point_at(point->position).face);
    } else {
        double layer = clamp_real(to_finite(point->position[2]), 0, image->layer_count - 1);
        take_one(&place->runs[2], (uint32_t)rint(layer));
    }
    for (unsigned axis = 0; axis < image_axes(image); axis++)
        find_run(place, point, axis, is_linear_along(request, detail, axis));
}

static void add_filter(const struct place *place, double weight, unsigned group,
                       struct footprint *footprint)
{
    const struct run *runs = place->runs;
    for (unsigned z = 0; z < runs[2].count; z++)
        for (unsigned y = 0; y < runs[1].count; y++)
            for (unsigned x = 0; x < runs[0].count; x++)
                add_tap(place, x, y, z,
                        weight * runs[0].weights[x] * runs[1].weights[y] * runs[2].weights[z],
                        group, footprint);
}

/* A square goes round from its lower left. */
static void add_gather(const struct place *place, struct footprint *footprint)
{
    bool in_row = place->request->access->action == IMAGE_GATHER_ROW;
    for (unsigned result = 0; result < 4; result++) {
        unsigned x = in_row ? result : result == 1 || result == 2, y = !in_row && result < 2;
        add_tap(place, x, y, 0, 1, result, footprint);
    }
}

static void find_sampled_texels(const struct image_request *request, unsigned lane,
                                struct footprint *footprint)
{
    struct sample_point point = read_sample_point(request, lane);
    struct detail detail = find_detail(request, lane, &point);
    footprint->reference = point.reference;
    if (is_integer_format(request->image.texel.format.number)) {
        detail.level += detail.next_weight >= 0.5;
        detail.next_weight = 0;
    }
    struct place place;
    find_place(request, &point, &detail, detail.level, &place);
    if (request->access->action != IMAGE_SAMPLE) {
        add_gather(&place, footprint);
        return;
    }
    add_filter(&place, 1 - detail.next_weight, 0, footprint);
    if (detail.next_weight > 0) {
        find_place(request, &point, &detail, detail.level + 1, &place);
        add_filter(&place, detail.next_weight, 1, footprint);
    }
}

void find_footprint(const struct image_request *request, unsigned lane, struct footprint *footprint)
{
    enum image_action action = request->access->action;
    footprint->count = 0;
    if (action == IMAGE_TRANSFER || action == IMAGE_TRANSFER_PACKED)
        find_one_texel(request, lane, footprint);
    else if (action != IMAGE_GET_SIZE && action != IMAGE_GET_DETAIL)
        find_sampled_texels(request, lane, footprint);
}
