/*
 * The registers that PM4 packets name, by their dword addresses. A queue keeps its COMPUTE_* ones.
 * The others are there for profilers: writes are dropped, reads give 0, and one line says so.
 */
#pragma once

#include "kmd/gpu/queue/queue.h"

#define FIRST_SHADER_REGISTER 0x2c00
#define FIRST_USER_CONFIG_REGISTER 0xc000

uint32_t pm4_read_register(const struct queue *queue, uint64_t address);
void pm4_write_register(struct queue *queue, uint64_t address, uint32_t value);

/* Ends at once: what it waits for is a counter or a trace, and none is running. */
void pm4_wait_for_register(const struct queue *queue, uint64_t address);
