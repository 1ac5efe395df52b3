#include "kmd/shader/image/detail.h"

#include "kmd/shader/image/cube.h"
#include "kmd/shader/image/fractions.h"

/* What gradients of zero come to. */
#define NO_CHANGE (-(double)MAX_LEVELS)

/* Returns false if the two are on opposite faces, between which no way is the shortest. */
static bool cube_difference(const double from[3], const double to[3], double difference[3])
{
    struct cube_point origin = cube_point_at(from), other = cube_point_at(to);
    if (are_opposite_faces(origin.face, other.face))
        return false;
    if (other.face != origin.face)
        other = unfold_onto(other, origin.face);
    difference[0] = (other.s - origin.s) / 2;
    difference[1] = (other.t - origin.t) / 2;
    return true;
}

/* A quad's first lane has its neighbour in the row next, then that in the column. */
static bool quad_gradient(const struct image_request *request, unsigned lane, unsigned direction,
                          double gradient[3])
{
    unsigned first = lane - lane % 4;
    struct sample_point from = read_sample_point(request, first),
                        to = read_sample_point(request, first + 1 + direction);
    if (request->image.dimension == DIMENSION_CUBE)
        return cube_difference(from.position, to.position, gradient);
    for (unsigned axis = 0; axis < request->address.axes; axis++)
        gradient[axis] = to.position[axis] - from.position[axis];
    return true;
}

/* The gradients span an ellipse, and this is its major axis. In a volume it is the longer one. */
static double footprint_length(const struct image *image, const double a[3], const double b[3])
{
    if (image_axes(image) == 3)
        return fmax(hypot(hypot(a[0], a[1]), a[2]), hypot(hypot(b[0], b[1]), b[2]));
    return (hypot(a[0] + b[1], a[1] - b[0]) + hypot(a[0] - b[1], a[1] + b[0])) / 2;
}

static double detail_of_gradients(const struct image_request *request, unsigned lane)
{
    const struct image *image = &request->image;
    double gradients[2][3] = {0};
    for (unsigned direction = 0; direction < 2; direction++) {
        double *gradient = gradients[direction];
        if (request->access->detail == DETAIL_GRADIENTS)
            read_gradient(request, lane, direction, gradient);
        else if (!quad_gradient(request, lane, direction, gradient))
            return MAX_LEVELS;
        for (unsigned axis = 0; axis < 3; axis++) {
            double scale =
                request->sampler.is_unnormalized ? 1 : level_size(image, image->first_level, axis);
            gradient[axis] = axis < image_axes(image) ? to_finite(gradient[axis]) * scale : 0;
        }
    }
    double length = footprint_length(image, gradients[0], gradients[1]);
    return length > 0 ? log2(length) : NO_CHANGE;
}

struct detail find_detail(const struct image_request *request, unsigned lane,
                          const struct sample_point *point)
{
    const struct image_access *access = request->access;
    const struct sampler *sampler = &request->sampler;
    const struct image *image = &request->image;
    /* Most images have one level, and most samplers one filter. */
    if (image->first_level == image->last_level && sampler->minify == sampler->magnify &&
        access->action != IMAGE_GET_DETAIL)
        return (struct detail){.level = image->first_level};

    double source = access->detail == DETAIL_ZERO    ? 0
                    : access->detail == DETAIL_GIVEN ? to_finite(point->detail)
                                                     : detail_of_gradients(request, lane);
    double value =
        to_nearest_step(source) + to_nearest_step(to_finite(point->bias)) + sampler->detail_bias;
    if (access->has_least_detail)
        value = fmax(value, to_nearest_step(to_finite(point->detail)));
    struct detail detail = {.unclamped = source == NO_CHANGE ? 0 : value};

    double least_in_image = image->least_detail - image->first_level;
    value = clamp_real(value, sampler->least_detail, sampler->greatest_detail);
    value = value < least_in_image ? least_in_image : value;
    detail.minifies = value > 0;

    bool blends = sampler->between_levels == FILTER_LINEAR && access->action != IMAGE_GATHER &&
                  access->action != IMAGE_GATHER_ROW;
    if (sampler->between_levels == FILTER_NONE)
        value = floor(least_in_image);
    else if (!blends)
        value = floor(value + 0.5);
    value = clamp_real(value, 0, image->last_level - image->first_level);
    detail.level = image->first_level + (unsigned)value;
    detail.next_weight = value - (unsigned)value;
    return detail;
}
