#include "kmd/gpu/packets/aql.h"

#include "kmd/base/util.h"
#include "kmd/gpu/packets/aql_dispatch.h"
#include "kmd/gpu/packets/aql_fetch.h"
#include "kmd/gpu/packets/aql_scratch.h"
#include "kmd/gpu/packets/pm4.h"
#include "kmd/gpu/queue/access.h"

#define SIGNAL_FIELD(signal, field) ((signal) + offsetof(struct aql_signal, field))

/* The runtime may free a signal as soon as its value changes, so its event is read first. */
static bool change_signal(struct queue *queue, uint64_t signal, unsigned operation,
                          uint64_t operand)
{
    uint64_t mailbox;
    uint64_t event_id;
    uint64_t previous;
    struct memory_atomic change = {
        .operation = operation, .address = SIGNAL_FIELD(signal, value), .data = operand};
    if (!queue_load(queue, SIGNAL_FIELD(signal, event_mailbox_ptr), 8, &mailbox) ||
        !queue_load(queue, SIGNAL_FIELD(signal, event_id), 4, &event_id) ||
        !queue_atomic(queue, change, &previous))
        return false;
    if (!mailbox)
        return true;
    if (!queue_store(queue, mailbox, 8, event_id))
        return false;
    queue->interrupts->event(queue, (uint32_t)event_id);
    return true;
}

bool aql_call_runtime(struct queue *queue, uint64_t reason)
{
    uint64_t signal;
    return queue_load(queue, AQL_QUEUE_FIELD(queue, queue_inactive_signal), 8, &signal) && signal &&
           change_signal(queue, signal, ATOMIC_SWAP_64, reason);
}

static void signal_error(struct queue *queue, enum queue_error error)
{
    static const uint32_t reasons[] = {
        [QUEUE_WAVE_ABORT] = AQL_WAVE_TRAPPED,
        [QUEUE_WAVE_TRAP] = AQL_WAVE_TRAPPED,
        [QUEUE_ILLEGAL_INSTRUCTION] = AQL_ILLEGAL_INSTRUCTION,
        [QUEUE_APERTURE_VIOLATION] = AQL_APERTURE_VIOLATION,
        [QUEUE_BAD_DIMENSIONS] = AQL_BAD_DIMENSIONS,
        [QUEUE_BAD_GROUP_SEGMENT] = AQL_BAD_GROUP_SEGMENT,
        [QUEUE_BAD_CODE] = AQL_BAD_CODE,
        [QUEUE_BAD_PACKET] = AQL_BAD_PACKET,
        [QUEUE_BAD_WORKGROUP_SIZE] = AQL_BAD_WORKGROUP_SIZE,
        [QUEUE_BAD_REGISTERS] = AQL_BAD_REGISTERS,
        [QUEUE_BAD_VENDOR_PACKET] = AQL_BAD_VENDOR_PACKET,
    };
    aql_call_runtime(queue, reasons[error]);
}

static bool wait_for_barrier(struct queue *queue, const struct aql_barrier *barrier, bool needs_all)
{
    queue_trace(queue, "AQL %s %#lx %#lx %#lx %#lx %#lx", needs_all ? "BARRIER_AND" : "BARRIER_OR",
                barrier->dep_signal[0], barrier->dep_signal[1], barrier->dep_signal[2],
                barrier->dep_signal[3], barrier->dep_signal[4]);
    unsigned pending = 0;
    for (size_t i = 0; i < ARRAY_SIZE(barrier->dep_signal); i++)
        pending |= (barrier->dep_signal[i] != 0) << i;

    if (!pending)
        return true;

    /* A dependency that was once seen at zero stays satisfied. */
    uint64_t since = 0;
    do {
        for (size_t i = 0; i < ARRAY_SIZE(barrier->dep_signal); i++) {
            uint64_t value = 1;
            if (pending >> i & 1 &&
                !queue_load(queue, SIGNAL_FIELD(barrier->dep_signal[i], value), 8, &value))
                return false;
            if (value == 0)
                pending &= needs_all ? ~(1u << i) : 0;
        }
    } while (pending && queue_wait(queue, &since));
    queue_clock_catch_up(queue);
    return !pending;
}

static bool wait_for_value(struct queue *queue, const struct aql_barrier_value *barrier)
{
    queue_trace(queue, "AQL BARRIER_VALUE signal=%#lx value=%ld mask=%#lx condition=%u",
                barrier->signal, barrier->value, barrier->mask, barrier->condition);
    if (barrier->condition > AQL_GREATER_OR_EQUAL)
        return queue_fail(queue, QUEUE_BAD_VENDOR_PACKET, "there is no signal condition %u",
                          barrier->condition);
    if (!barrier->signal)
        return true;

    uint64_t since = 0;
    do {
        uint64_t raw;
        if (!queue_load(queue, SIGNAL_FIELD(barrier->signal, value), 8, &raw))
            return false;
        int64_t value = (int64_t)raw & barrier->mask;
        const bool holds[] = {[AQL_EQUAL] = value == barrier->value,
                              [AQL_NOT_EQUAL] = value != barrier->value,
                              [AQL_LESS] = value < barrier->value,
                              [AQL_GREATER_OR_EQUAL] = value >= barrier->value};
        queue_clock_catch_up(queue);
        if (holds[barrier->condition])
            return true;
    } while (queue_wait(queue, &since));
    return false;
}

static bool run_packet(struct queue *queue, const union aql_slot *slot, uint64_t address)
{
    const struct aql_packet *packet = &slot->packet;
    switch (packet->type) {
    case AQL_KERNEL_DISPATCH:
        return aql_dispatch(queue, packet, address);
    case AQL_BARRIER_AND:
    case AQL_BARRIER_OR:
        return wait_for_barrier(queue, &slot->barrier, packet->type == AQL_BARRIER_AND);
    case AQL_VENDOR:
        if (packet->setup == AQL_VENDOR_BARRIER_VALUE)
            return wait_for_value(queue, &slot->barrier_value);
        if (packet->setup != AQL_VENDOR_PM4)
            return queue_fail(queue, QUEUE_BAD_VENDOR_PACKET,
                              "packet %lu has the unknown vendor format %u", queue->read_index,
                              packet->setup);
        queue_trace(queue, "AQL VENDOR_PM4 buffer=%#lx", packet_u64(&packet->pm4[1]));
        return pm4_run_embedded(queue, packet->pm4);
    default:
        return queue_fail(queue, QUEUE_BAD_PACKET,
                          "packet %lu has type %u, which a GPU does not run", queue->read_index,
                          packet->type);
    }
}

static bool complete(struct queue *queue, uint64_t signal, uint32_t properties)
{
    if (properties & AQL_QUEUE_PROFILING &&
        !(queue_store(queue, SIGNAL_FIELD(signal, start_ts), 8, queue->packet_start) &&
          queue_store(queue, SIGNAL_FIELD(signal, end_ts), 8, queue_timestamp(queue))))
        return false;
    return change_signal(queue, signal, ATOMIC_ADD_64, (uint64_t)-1);
}

static bool step(struct queue *queue)
{
    uint64_t address;
    union aql_slot slot;
    if (!aql_fetch(queue, &address, &slot))
        return false;
    queue->packet_start = queue_timestamp(queue);
    if (!run_packet(queue, &slot, address))
        return false;

    uint64_t properties;
    uint64_t signal = slot.packet.completion_signal;
    queue_trace(queue, "AQL packet %lu completes signal=%#lx", queue->read_index, signal);
    if (!queue_load(queue, AQL_QUEUE_FIELD(queue, queue_properties), 4, &properties) ||
        !queue_store(queue, address, 4, AQL_INVALID) ||
        !queue_store(queue, queue->read_pointer_address, 8, ++queue->read_index) ||
        (signal && !complete(queue, signal, (uint32_t)properties)))
        return false;
    return !(properties & AQL_QUEUE_USE_SCRATCH_ONCE) || aql_release_scratch(queue);
}

const struct packet_processor aql_processor = {"AQL", step, signal_error};
