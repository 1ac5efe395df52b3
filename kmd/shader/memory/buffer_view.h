/* What each generation makes of a buffer descriptor. */
#pragma once

#include "kmd/shader/isa/isa.h"

/* A buffer descriptor, and how an access to it is checked. */
struct buffer_view {
    uint64_t base; /* with the scalar offset */
    uint32_t stride;
    uint32_t element_size; /* zero unless swizzled */
    uint32_t index_stride;
    bool adds_lane;
    bool checks_lane;  /* index_limit counts the lane that is added */
    bool checks_bytes; /* offset_limit is the number of records, less the scalar offset */
    bool checks_start; /* an access need only start below offset_limit */
    uint64_t index_limit, offset_limit; /* what an index, and an access's end, must stay within */
};

/* What an instruction brings to a descriptor. */
struct buffer_use {
    uint32_t scalar_offset;
    bool has_index, is_typed;
};

struct buffer_view view_buffer(const struct isa *isa, const uint32_t descriptor[4],
                               struct buffer_use use);
