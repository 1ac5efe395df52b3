#include "kmd/gpu/packets/pm4_registers.h"

#include "kmd/base/log.h"

static bool is_compute_register(uint64_t address)
{
    return address - FIRST_SHADER_REGISTER < COMPUTE_REGISTER_COUNT;
}

static void warn_of_no_counters(const struct queue *queue, uint64_t address)
{
    log_error_once("there are no performance counters or thread traces: their registers read as 0 "
                   "(queue %u uses register %#lx)",
                   queue->id, address);
}

uint32_t pm4_read_register(const struct queue *queue, uint64_t address)
{
    if (is_compute_register(address))
        return queue->registers[address - FIRST_SHADER_REGISTER];
    warn_of_no_counters(queue, address);
    return 0;
}

void pm4_write_register(struct queue *queue, uint64_t address, uint32_t value)
{
    if (is_compute_register(address))
        queue->registers[address - FIRST_SHADER_REGISTER] = value;
    else
        warn_of_no_counters(queue, address);
}

void pm4_wait_for_register(const struct queue *queue, uint64_t address)
{
    warn_of_no_counters(queue, address);
}
