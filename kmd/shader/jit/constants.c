#include "kmd/shader/jit/constants.h"

#include <string.h>

enum {
    SEARCHED_CONSTANTS = 4096 /* bytes */
};

const uint8_t *add_constant(struct machine_code *code, const void *bytes, size_t size)
{
    uint8_t *place = code->constants + (size_t)(code->start - code->constants) % size;
    uint8_t *end =
        code->start - place > SEARCHED_CONSTANTS ? place + SEARCHED_CONSTANTS : code->start;
    while (place < end && memcmp(place, bytes, size) != 0)
        place += size;
    size_t depth = round_up((size_t)(code->start - code->constants), size) + size;
    if (place >= end && depth > (size_t)(code->start - code->limit_below))
        code->has_failed = true;
    else if (place >= end)
        place = code->constants = memcpy(code->start - depth, bytes, size);
    return place;
}
