#include "kmd/gpu/queue/queue.h"

#include "kmd/base/log.h"
#include "kmd/base/util.h"
#include "kmd/gpu/queue/access.h"
#include "kmd/gpu/queue/preemption.h"
#include "kmd/observe/report/process_end.h"
#include "kmd/observe/stops.h"

#include <stdarg.h>
#include <stdio.h>

#define MESSAGE_SIZE 2048

static uint64_t index_in_doorbell(enum queue_kind kind, uint64_t value)
{
    switch (kind) {
    case QUEUE_AQL:
        return value + 1; /* it names the last packet */
    case QUEUE_SDMA:
        return value / sizeof(uint32_t); /* it counts bytes */
    default:
        return value;
    }
}

bool queue_answer_doorbell(struct queue *queue)
{
    uint64_t value = *queue->doorbell, index;
    if (value == DOORBELL_IDLE)
        return true;
    /* In this order, so that queue_submitted never misses a ring. */
    do {
        index = index_in_doorbell(queue->kind, value);
        queue->doorbell_index = max_u64(queue->doorbell_index, index);
    } while (!atomic_compare_exchange_strong(queue->doorbell, &value, DOORBELL_IDLE) &&
             value != DOORBELL_IDLE);

    /* AQL producers may ring out of order, and only the last value survives until it is polled. */
    uint64_t reserved = 0;
    if (queue->kind == QUEUE_AQL &&
        !queue_load(queue, queue->write_pointer_address, sizeof reserved, &reserved))
        return false;
    queue->write_index = max_u64(queue->write_index, max_u64(index, reserved));
    return true;
}

uint64_t queue_submitted(const struct queue *queue)
{
    uint64_t value = *queue->doorbell;
    return max_u64(value == DOORBELL_IDLE ? 0 : index_in_doorbell(queue->kind, value),
                   queue->doorbell_index);
}

bool queue_step(struct queue *queue)
{
    if (!queue_answer_doorbell(queue))
        return false;
    if (queue->read_index >= queue->write_index)
        return true;
    queue_clock_begin_packet(queue);
    return queue->processor->step(queue);
}

void queue_trace(const struct queue *queue, const char *format, ...)
{
    if (!trace_enabled())
        return;
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    trace("queue %u %s", queue->id, message);
}

static void report(const struct queue *queue, const char *message)
{
    uint32_t version = queue->vm->gpu->info->gfx_target_version;
    log_error("gfx%u%x%x %s queue %u stopped: %s", version / 10000, version / 100 % 100,
              version % 100, queue->processor->name, queue->id, message);
    if (queue->stop_report)
        print_stop_report(queue->stop_report, message);
    queue_trace(queue, "stopped: %s", message);
    /* The runtime aborts once it is told. */
    conclude_process();
}

bool queue_fail(struct queue *queue, enum queue_error error, const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    report(queue, message);

    queue->stuck_in_packet = queue->kind == QUEUE_PM4 && error == QUEUE_BAD_PACKET;
    /* An SDMA engine has no exceptions: it hangs, and the driver resets it. */
    if (queue->kind == QUEUE_SDMA)
        queue_reset_card(queue);
    else if (!queue->interrupts->exception(queue, error) && queue->processor->signal_error)
        queue->processor->signal_error(queue, error);
    return false;
}

bool queue_memory_fault(struct queue *queue, uint64_t address, enum memory_access access,
                        const char *wave)
{
    char message[MESSAGE_SIZE];
    const char *verb = access == MEMORY_WRITE     ? "writing"
                       : access == MEMORY_EXECUTE ? "executing"
                                                  : "reading";
    snprintf(message, sizeof message, "memory fault %s %#lx in %s", verb, address,
             wave ? wave : "the command processor");
    report(queue, message);
    enum fault_source source = wave                        ? FAULT_SOURCE_WAVE
                               : queue->kind == QUEUE_SDMA ? FAULT_SOURCE_SDMA
                                                           : FAULT_SOURCE_COMMAND_PROCESSOR;
    queue_halt_address_space(queue);
    struct vm_fault fault = vm_record_fault(queue->vm, source, address, access);
    /* First, as ROCr's handler of the memory event waits to learn which queue it was. */
    if (wave)
        queue->interrupts->exception(queue, QUEUE_MEMORY_VIOLATION);
    queue->interrupts->memory_fault(queue, fault);
    return false;
}
