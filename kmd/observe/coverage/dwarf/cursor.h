/* Reads DWARF's numbers and strings. Past the end it gives zeros, and remembers that it failed. */
#pragma once

#include "kmd/base/byte_view.h"

struct cursor {
    struct byte_view view;
    uint64_t offset;
    bool has_failed;
};

static inline struct cursor cursor_at(struct byte_view view, uint64_t offset)
{
    return (struct cursor){view, offset, offset > view.size};
}

static inline bool cursor_has_more(const struct cursor *cursor)
{
    return !cursor->has_failed && cursor->offset < cursor->view.size;
}

static inline bool cursor_skip(struct cursor *cursor, uint64_t size)
{
    cursor->has_failed = cursor->has_failed || size > cursor->view.size - cursor->offset;
    cursor->offset += cursor->has_failed ? 0 : size;
    return !cursor->has_failed;
}

/* size is at most 8. */
static inline uint64_t read_fixed(struct cursor *cursor, unsigned size)
{
    uint64_t value = 0;
    if (cursor_skip(cursor, size))
        for (unsigned i = 1; i <= size; i++)
            value = value << 8 | (uint8_t)cursor->view.bytes[cursor->offset - i];
    return value;
}

static inline uint64_t read_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0, shift = 0, byte;
    do {
        byte = read_fixed(cursor, 1);
        value |= shift < 64 ? (byte & 0x7f) << shift : 0;
        shift += 7;
    } while (byte & 0x80);
    return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

static inline uint64_t read_unsigned(struct cursor *cursor)
{
    return read_leb128(cursor, false);
}

/* In two's complement. */
static inline uint64_t read_signed(struct cursor *cursor)
{
    return read_leb128(cursor, true);
}

static inline const char *read_string(struct cursor *cursor)
{
    const char *text = view_string(cursor->view, cursor->offset);
    cursor->has_failed |= !text;
    return text && cursor_skip(cursor, strlen(text) + 1) ? text : "";
}

/* Steps over a unit that starts with its length, and returns a cursor that ends with it. */
static inline struct cursor read_unit(struct cursor *section, unsigned *offset_size)
{
    uint64_t length = read_fixed(section, 4);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    if (*offset_size == 8)
        length = read_fixed(section, 8);
    uint64_t start = section->offset;
    if (!cursor_skip(section, length))
        return *section;
    return cursor_at((struct byte_view){section->view.bytes, section->offset}, start);
}
