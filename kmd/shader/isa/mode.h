/* The MODE register. Code is translated for one value of it. */
#pragma once

enum {
    MODE_ROUND_SHIFT = 0,    /* two bits for f32, then two for f64 and f16 */
    MODE_DENORMAL_SHIFT = 4, /* likewise */
    MODE_DX10_CLAMP = 1 << 8,
    MODE_IEEE = 1 << 9,
    MODE_FP16_OVERFLOW = 1 << 23,
    MODE_INDEXING = 1 << 27,
    MODE_INDEXED_SHIFT = 28, /* our own: which operands s_set_gpr_idx_on chose */
};

enum rounding {
    ROUND_NEAREST,
    ROUND_UP,
    ROUND_DOWN,
    ROUND_TOWARD_ZERO
};

enum {
    DENORMAL_INPUTS = 1,
    DENORMAL_OUTPUTS = 2
};
