/* Turns an AQL dispatch packet and its kernel descriptor into a launch, as the firmware does. */
#pragma once

#include "kmd/gpu/packets/aql.h"

/* address is that of the packet in the ring. */
bool aql_dispatch(struct queue *queue, const struct aql_packet *packet, uint64_t address);
