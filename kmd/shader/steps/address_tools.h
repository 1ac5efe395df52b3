/* Looks at the addresses of all lanes at once, with the host's vector instructions. */
#pragma once

#include "kmd/shader/shader.h"

/* One more word must be readable after each row. */
struct lane_addresses {
    const uint32_t *low, *high;
    unsigned lanes;
    uint64_t active; /* not zero */
};

struct address_range {
    uint32_t least, greatest; /* of the low words */
    uint32_t upper;           /* of the first lane */
    bool has_one_upper;
};

/* A bit for each active lane whose next one is active too, and is a stride further or no further.
 */
struct address_runs {
    uint64_t steps, repeats;
};

typedef struct address_range address_range_finder(const struct lane_addresses *addresses);
typedef struct address_runs address_runs_finder(const struct lane_addresses *addresses,
                                                uint32_t stride);

struct address_tools {
    address_range_finder *find_range;
    address_runs_finder *find_runs;
};

struct address_tools host_address_tools(void);
