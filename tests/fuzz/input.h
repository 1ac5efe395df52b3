/* Reads a fuzzer's input as numbers. Past its end there are zeros. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct input {
    const uint8_t *bytes;
    size_t size;
};

static inline uint64_t take(struct input *input, unsigned byte_count)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < byte_count && input->size; i++, input->size--)
        value |= (uint64_t)*input->bytes++ << 8 * i;
    return value;
}

#define TAKE_ONE_OF(input, array) (array)[take(input, 1) % (sizeof(array) / sizeof *(array))]

#define REQUIRE(condition)                                                                         \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition), abort()))
