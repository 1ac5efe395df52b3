#include "kmd/observe/check/local_shadow.h"

#include <stdlib.h>
#include <string.h>

void local_shadow_reset(struct local_shadow *shadow, uint64_t limit)
{
    free(shadow->origins);
    shadow->origins = NULL;
    shadow->limit = limit;
    shadow->filled = 0;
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
    if (!shadow->origins)
        shadow->origins = calloc(div_round_up(shadow->limit, 4), sizeof *shadow->origins);
    if (shadow->origins)
        shadow->origins[address / 4] = origin;
}
