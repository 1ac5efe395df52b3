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

/* Empty if any of it lies outside. */
static inline struct byte_view view_part(struct byte_view view, uint64_t offset, uint64_t size)
{
    bool is_inside = size && offset <= view.size && size <= view.size - offset;
    return is_inside ? (struct byte_view){view.bytes + offset, size} : (struct byte_view){"", 0};
}

/* NULL unless it ends inside. */
static inline const char *view_string(struct byte_view view, uint64_t offset)
{
    bool ends = offset < view.size && memchr(view.bytes + offset, '\0', view.size - offset);
    return ends ? view.bytes + offset : NULL;
}
