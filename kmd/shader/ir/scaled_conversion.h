/* The table of IR_CONVERT_SCALED. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Its sources. With two of values, they alternate. */
enum {
    CONVERSION_VALUES,
    CONVERSION_SCALE = 2,
    CONVERSION_RANDOM,
    CONVERSION_OLD, /* the destination, of which it may change only a part */
};

/* Codes above largest are infinity, if the format has one, and then NaN. */
struct real_format {
    char names[8];
    uint8_t width, mantissa_bits, bias;
    bool has_infinity;
    uint32_t largest;
};

enum {
    MAX_CONVERTED_VALUES = 32
};

struct scaled_conversion {
    const struct real_format *to, *from;
    uint8_t source_count, count;
    uint8_t source_shift, dst_shift;
    bool has_scale, is_stochastic, saturates, flushes_source, flushes_result;
};
