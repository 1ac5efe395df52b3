/* What a wave's twin would have in LDS or scratch: see twin.h. */
#pragma once

#include "kmd/observe/check/twin.h"

/* How a byte that nothing wrote differs. It keeps a float's sign, and changes its exponent much. */
#define UNDEFINED_BYTE 0x5b

struct local_shadow {
    uint8_t *differences;
    struct origin *origins; /* of each word that an undefined value was stored in; or NULL */
    uint64_t limit;         /* the memory's size */
    uint64_t filled; /* few kernels use all of their stack, so the rest is set up on demand */
    uint64_t capacity;
};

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
