/* What a wave's twin would have in LDS or scratch: see twin.h. */
#pragma once

#include <string.h>

#include "kmd/observe/check/twin.h"

/* How a byte that nothing wrote differs. It keeps a float's sign, and changes its exponent much. */
#define UNDEFINED_BYTE 0x5b

struct local_shadow {
    uint8_t *differences;
    struct origin *origins; /* of each word that an undefined value was stored in; or NULL */
    uint64_t limit;         /* the memory's size */
    uint64_t filled; /* few kernels use all of their stack, so the rest is set up on demand */
    uint64_t capacity;
    unsigned part_shift; /* see parts_between */
    /* Parts that are known to have no differences, and those that had some at the last look. */
    uint64_t defined_parts, undefined_parts;
};

/* A bit for each of the at most 64 equal parts of a memory that a range, not empty, touches. */
static inline uint64_t parts_between(unsigned part_shift, uint64_t start, uint64_t end)
{
    return UINT64_MAX << (start >> part_shift) & UINT64_MAX >> (63 - ((end - 1) >> part_shift));
}

ALWAYS_INLINE bool is_all_zero(const uint8_t *bytes, size_t size)
{
    uint64_t any = 0, word;
    for (size_t i = 0; i + sizeof word <= size; i += sizeof word) {
        memcpy(&word, bytes + i, sizeof word);
        any |= word;
    }
    for (size_t i = size & ~(sizeof word - 1); i < size; i++)
        any |= bytes[i];
    return !any;
}

/* A quick look, which may say false of a range that is defined. */
bool is_locally_defined(struct local_shadow *shadow, uint64_t start, uint64_t end);

/* Makes all of it undefined. */
void local_shadow_reset(struct local_shadow *shadow, uint64_t limit);
void local_shadow_free(struct local_shadow *shadow);

bool local_shadow_fill(struct local_shadow *shadow, uint64_t end);

/* The differences of a piece's bytes. NULL if they are out of bounds, or memory is short. */
static inline uint8_t *local_differences(struct local_shadow *shadow, const struct piece *piece)
{
    bool exists =
        piece->address < shadow->limit && (likely(piece->address + piece->size <= shadow->filled) ||
                                           local_shadow_fill(shadow, piece->address + piece->size));
    return exists ? shadow->differences + piece->address : NULL;
}

/* Its pc is zero if nothing was stored there. */
struct origin local_origin(const struct local_shadow *shadow, uint64_t address);
void set_local_origin(struct local_shadow *shadow, uint64_t address, struct origin origin);
