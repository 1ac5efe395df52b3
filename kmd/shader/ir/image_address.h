/* What the words of an image instruction's address hold, which depends on its dimension. */
#pragma once

#include "kmd/shader/ir/ir.h"

/* Each part's first word. One that the instruction lacks takes none. */
struct address_layout {
    unsigned offsets, bias, reference;
    unsigned gradients[2]; /* along the quad's rows, and along its columns */
    unsigned body; /* the coordinates, then any layer or face, then any level or least one */
    unsigned words;
    unsigned axes;
    bool has_layer;
};

struct address_layout address_layout_of(const struct image_access *access,
                                        enum image_dimension dimension);
