/* From a wave's addresses to host memory, with as few checks as their shape allows. */
#pragma once

#include "kmd/shader/jit/registers.h"

/*
 * Each lane's address is base + (upper, lower) + offset. In LDS it is lower + offset, in 32 bits.
 */
struct lane_addresses {
    struct value base[2];
    struct value lower, upper; /* either base or upper is zero */
    int32_t offset;
    bool is_lds;
};

/* Each lane's bytes are at pointer + offsets + offset, once guard has passed. */
struct host_addresses {
    node_id pointer, offsets, guard;
    int32_t offset;
    bool is_regular;
};

/*
 * For an access of size bytes in the lanes of mask. If they are regular, offsets is a pattern and
 * all lanes can be read, a host vector at a time. Otherwise the other lanes have the address of one
 * in the mask. False after giving up on the instruction.
 */
bool find_host_addresses(struct trace *trace, struct lane_addresses addresses,
                         struct lane_mask mask, unsigned size, bool writes,
                         struct host_addresses *host);
