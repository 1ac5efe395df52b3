/* The texels that one lane of an image instruction touches. It reaches no other memory. */
#pragma once

#include "kmd/shader/image/request.h"

enum {
    MAX_TAPS = 16 /* eight texels in each of two levels */
};

/* One texel, which has as many bytes as the image's type says. */
struct tap {
    uint64_t address;
    double weight;
    bool is_border; /* and so its address means nothing */
    uint8_t group;  /* of a sample, its level: the first or the second. Of a gather, its result */
};

struct footprint {
    unsigned count; /* zero if the lane is out of range */
    struct tap taps[MAX_TAPS];
    float reference; /* that its texels are compared with */
};

/* For a bound image. Queries touch nothing. */
void find_footprint(const struct image_request *request, unsigned lane,
                    struct footprint *footprint);
