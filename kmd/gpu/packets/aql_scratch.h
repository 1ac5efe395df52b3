/* The handshakes by which the runtime gives an AQL queue scratch memory and takes it back. */
#pragma once

#include "kmd/gpu/packets/aql.h"

/*
 * Fills in launch's scratch, first asking the runtime for more if the queue has less than
 * bytes_per_lane. *state is the runtime's queue as it then stands.
 */
bool aql_acquire_scratch(struct queue *queue, uint32_t bytes_per_lane, struct aql_queue *state,
                         struct shader_launch *launch);

/* Hands back scratch that was lent for one dispatch. */
bool aql_release_scratch(struct queue *queue);
