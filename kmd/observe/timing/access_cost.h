/* What one access asks of the L1 cache and of LDS, which depends on its lanes' addresses. */
#pragma once

#include "kmd/observe/pieces.h"
#include "kmd/observe/timing/hardware.h"

struct line_list {
    unsigned count;
    uint64_t numbers[2 * MAX_PIECES]; /* distinct: an address divided by the size of a line */
};

struct l1_cost {
    unsigned bytes;       /* of all lanes */
    unsigned ideal_lines; /* that would hold them, if they lay side by side */
    unsigned cycles;      /* if all lines hit */
};

/* Of the pieces in one region, which is global memory or scratch. */
struct l1_cost find_l1_cost(const struct hardware *hardware, const struct pieces *pieces,
                            enum region region, unsigned wave_lanes, struct line_list *lines);

struct lds_cost {
    unsigned bytes;
    unsigned cycles, conflict_cycles; /* the former include the latter */
};

struct lds_cost find_lds_cost(const struct hardware *hardware, const struct pieces *pieces,
                              enum transfer transfer);

/* The way to LDS takes 32 words in a cycle: the lanes' addresses, and then their data. */
static inline unsigned lds_bus_cycles(const struct access *access, unsigned wave_lanes)
{
    unsigned data_words = access->transfer < TRANSFER_STORE ? 0 : (access->size + 3U) / 4;
    return (1 + data_words) * wave_lanes / HALF_LANES;
}

/* The most lanes that have one global address. */
unsigned most_lanes_at_one_address(const struct pieces *pieces);
