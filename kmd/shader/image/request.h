/* An image instruction as one wave runs it: its descriptors, and each lane's address. */
#pragma once

#include "kmd/shader/image/layout.h"
#include "kmd/shader/image/sampler.h"
#include "kmd/shader/ir/image_address.h"
#include "kmd/shader/wave/wave.h"

struct image_request {
    const struct image_access *access;
    struct image image;
    struct image_layout layout;
    struct sampler sampler;
    struct address_layout address;
    const uint32_t *address_rows;
    unsigned lanes;
};

/* Returns what it would take that is not emulated, or NULL. An unbound image fills in no more. */
const char *open_image_request(struct wave *wave, const struct ir_op *op,
                               struct image_request *request);

/* A lane's address without a sampler. The last index is a slice or a layer. */
struct texel_index {
    uint32_t index[3], level;
};

struct texel_index read_texel_index(const struct image_request *request, unsigned lane);

/* A lane's address with a sampler. What it lacks is zero. */
struct sample_point {
    /* The last is a slice or a layer. For cubes it is eight times a cube's number plus a face. */
    double position[3];
    double detail; /* the level of detail, or the least one */
    double bias;
    float reference;
    int offsets[3];
};

struct sample_point read_sample_point(const struct image_request *request, unsigned lane);

/* How the position changes along a quad's row (direction 0) or column, as the lane gives it. */
void read_gradient(const struct image_request *request, unsigned lane, unsigned direction,
                   double gradient[3]);
