/* Where each lane of an access goes, in every kind of memory. */
#pragma once

#include "kmd/shader/memory/buffer_view.h"
#include "kmd/shader/memory/spans.h"
#include "kmd/shader/wave/operands.h"

struct buffer_view open_buffer(const struct wave *wave, const struct ir_op *op);

/* What a global address counts from, or a flat one that is in no aperture. */
ALWAYS_INLINE uint64_t global_origin(const struct wave *wave, const struct ir_op *op)
{
    uint64_t base = op->access.space == SPACE_FLAT ? 0 : scalar_source_pair(wave, op, ACCESS_BASE);
    return base + (uint64_t)op->access.offset;
}

/*
 * The lanes that one piece of host memory serves: those whose upper word is upper, and whose
 * address less first is at most limit. That difference is their offset from host.
 */
struct window {
    uint8_t *host; /* NULL if there are none */
    uint32_t first, limit, upper;
};

ALWAYS_INLINE struct window lds_window(const struct wave *wave, const struct access *access,
                                       uint32_t upper)
{
    return (struct window){wave->lds_size ? wave->lds : NULL, (uint32_t)-access->offset,
                           wave->lds_size - access->size, upper};
}

/* For addresses that count from origin, around address, where accesses must end by end. */
ALWAYS_INLINE struct window span_window(struct wave *wave, const struct access *access,
                                        struct site site, uint64_t origin, uint32_t address,
                                        uint64_t end, uint32_t upper)
{
    const struct memory_span *span = find_span(wave->spans, site, origin + address);
    if (unlikely(!span))
        return (struct window){0};
    uint64_t into = origin + address - span->start;
    uint64_t back = min_u64(into, address), first = address - back;
    end = min_u64(end, address + min_u64(span->size - into, UINT32_MAX));
    if (unlikely(end < first + access->size))
        return (struct window){0};
    return (struct window){span->host + (into - back), (uint32_t)first,
                           (uint32_t)(end - first - access->size), upper};
}

ALWAYS_INLINE struct window global_window(struct wave *wave, const struct ir_op *op,
                                          struct site site, uint32_t address, uint32_t upper)
{
    uint64_t origin = global_origin(wave, op) + join_u64(0, upper);
    return span_window(wave, &op->access, site, origin, address, 4 * GIB, upper);
}

/* The window around a lane, in any space. Swizzled memory has none. */
struct window open_window(struct wave *wave, const struct ir_op *op, struct site site,
                          unsigned lane);

enum location_kind {
    LOCATION_NOWHERE, /* out of range: loads give zero and stores are dropped */
    LOCATION_LDS,
    LOCATION_MEMORY,
    LOCATION_INTERLEAVED, /* memory where the next lane's word, at an equal address, comes next */
};

struct location {
    enum location_kind kind;
    uint64_t address;
};

/* Where a lane's byte at offset lies in its wave's scratch memory. */
static inline uint64_t interleaved(uint32_t offset, unsigned lanes, unsigned lane)
{
    return (uint64_t)(offset & ~3U) * lanes + 4 * (uint64_t)lane + offset % 4;
}

/* Of size bytes, from skip bytes into a lane's access. buffer is only for SPACE_BUFFER. */
struct location locate(struct wave *wave, const struct ir_op *op, const struct buffer_view *buffer,
                       unsigned lane, uint32_t skip, uint32_t size);
