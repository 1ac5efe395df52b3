/* Bytes of a file, or of a part of one, that nothing has vouched for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct span {
    char *bytes; /* writable, as libelf requires */
    size_t size;
};

static inline bool fits(uint64_t offset, uint64_t size, uint64_t limit)
{
    return offset <= limit && size <= limit - offset;
}

static inline struct span span_from(struct span span, size_t offset)
{
    return (struct span){span.bytes + offset, span.size - offset};
}

static inline bool starts_with(struct span span, const char *magic)
{
    return span.size >= strlen(magic) && memcmp(span.bytes, magic, strlen(magic)) == 0;
}

/* Also true if the span ends within the magic, so that it can be called truncated. */
static inline bool starts_like(struct span span, const char *magic)
{
    return span.size && memcmp(span.bytes, magic, strnlen(magic, span.size)) == 0;
}

/* Takes a little-endian number off the front, unless the span is too short. */
static inline bool take_number(struct span *span, size_t byte_count, uint64_t *value)
{
    if (span->size < byte_count)
        return false;
    *value = 0;
    for (size_t i = 0; i < byte_count; i++)
        *value |= (uint64_t)(unsigned char)span->bytes[i] << 8 * i;
    *span = span_from(*span, byte_count);
    return true;
}
