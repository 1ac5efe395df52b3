#include "kmd/observe/check/local_shadow.h"

#include <stdlib.h>
#include <string.h>

#define LEAST_PART_SHIFT 6

void local_shadow_reset(struct local_shadow *shadow, uint64_t limit)
{
    free(shadow->origins);
    shadow->origins = NULL;
    shadow->limit = limit;
    shadow->filled = shadow->defined_parts = shadow->undefined_parts = 0;
    for (shadow->part_shift = LEAST_PART_SHIFT; limit > (uint64_t)64 << shadow->part_shift;)
        shadow->part_shift++;
}

bool is_locally_defined(struct local_shadow *shadow, uint64_t start, uint64_t end)
{
    uint64_t unknown = parts_between(shadow->part_shift, start, end) & ~shadow->defined_parts;
    if (unknown & shadow->undefined_parts)
        return false;
    FOR_EACH_LANE_IN (part, unknown) {
        uint64_t first = part << shadow->part_shift,
                 last = min_u64((part + 1) << shadow->part_shift, shadow->limit);
        bool is_defined =
            last <= shadow->filled && is_all_zero(shadow->differences + first, last - first);
        *(is_defined ? &shadow->defined_parts : &shadow->undefined_parts) |= (uint64_t)1 << part;
        if (!is_defined)
            return false;
    }
    return true;
}

void local_shadow_free(struct local_shadow *shadow)
{
    free(shadow->origins);
    free(shadow->differences);
}

bool local_shadow_fill(struct local_shadow *shadow, uint64_t end)
{
    if (end > shadow->limit)
        return false;
    if (shadow->capacity < shadow->limit) {
        free(shadow->differences);
        shadow->differences = malloc(shadow->limit);
        shadow->capacity = shadow->differences ? shadow->limit : 0;
    }
    if (!shadow->differences)
        return false;
    end = min_u64(round_up(end, KIB), shadow->limit);
    memset(shadow->differences + shadow->filled, UNDEFINED_BYTE, end - shadow->filled);
    shadow->filled = end;
    return true;
}

struct origin local_origin(const struct local_shadow *shadow, uint64_t address)
{
    return shadow->origins ? shadow->origins[address / 4] : (struct origin){0};
}

void set_local_origin(struct local_shadow *shadow, uint64_t address, struct origin origin)
{
    shadow->defined_parts &= ~parts_between(shadow->part_shift, address, address + 1);
    if (!shadow->origins)
        shadow->origins = calloc(div_round_up(shadow->limit, 4), sizeof *shadow->origins);
    if (shadow->origins)
        shadow->origins[address / 4] = origin;
}
