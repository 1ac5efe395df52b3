/* Along one axis of an image: from a position to the texels around it. */
#pragma once

#include "kmd/shader/image/sampler.h"

#define IN_BORDER UINT32_MAX

/* A position lies between the centres of the texel first and the next, which has this weight. */
struct interval {
    int64_t first;
    double next_weight;
};

/* position counts texels, and must be finite. A point sample gives the next texel no weight. */
struct interval interval_at(double position, uint32_t size, enum address_mode mode, bool is_linear,
                            bool truncates);

/* The texel that stands for an index which may be outside the image, or IN_BORDER. */
uint32_t wrap_index(int64_t index, uint32_t size, enum address_mode mode);
