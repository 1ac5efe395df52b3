/* The PM4 packets of compute queues. */
#pragma once

#include "kmd/gpu/packets/stream.h"

extern const struct packet_processor pm4_processor;

bool pm4_is_indirect_buffer(uint32_t header);

/* Runs the INDIRECT_BUFFER packet that an AQL vendor packet carries. */
bool pm4_run_embedded(struct queue *queue, const uint32_t packet[4]);
