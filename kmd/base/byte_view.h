/* Bytes in which no offset is trusted. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct byte_view {
    const char *bytes;
    uint64_t size;
};

/* False if any of it lies outside. */
static inline bool read_at(struct byte_view view, uint64_t offset, void *data, size_t size)
{
    if (offset > view.size || size > view.size - offset)
        return false;
    memcpy(data, view.bytes + offset, size);
    return true;
}
