/* A sample's level of detail, and the mip levels and the filter that follow from it. */
#pragma once

#include "kmd/shader/image/request.h"

struct detail {
    double unclamped;
    bool minifies;
    unsigned level;
    double next_weight; /* of the level after it */
};

struct detail find_detail(const struct image_request *request, unsigned lane,
                          const struct sample_point *point);
