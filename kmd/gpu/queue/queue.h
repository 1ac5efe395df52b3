/*
 * A user-mode queue, and what its packet processors share. They run on the queue's own thread.
 * Each function that returns false has already reported why, and the queue then stops for good.
 */
#pragma once

#include "kmd/gpu/memory/vm.h"
#include "kmd/gpu/queue/queue_clock.h"
#include "kmd/gpu/queue/scheduler.h"

#define DOORBELL_IDLE UINT64_MAX

enum queue_kind {
    QUEUE_AQL,
    QUEUE_PM4,
    QUEUE_SDMA,
};

/* The driver's exception codes. */
enum queue_error {
    QUEUE_WAVE_ABORT = 1,
    QUEUE_WAVE_TRAP = 2,
    QUEUE_ILLEGAL_INSTRUCTION = 4,
    QUEUE_MEMORY_VIOLATION = 5,
    QUEUE_APERTURE_VIOLATION = 6,
    QUEUE_BAD_DIMENSIONS = 16,
    QUEUE_BAD_GROUP_SEGMENT = 17,
    QUEUE_BAD_CODE = 18,
    QUEUE_BAD_PACKET = 20,
    QUEUE_BAD_WORKGROUP_SIZE = 21,
    QUEUE_BAD_REGISTERS = 22,
    QUEUE_BAD_VENDOR_PACKET = 23,
};

/* What runs the packets of one kind of queue. */
struct packet_processor {
    const char *name;
    bool (*step)(struct queue *queue);
    /* Reports an error to a runtime that takes no exceptions from the driver. May be NULL. */
    void (*signal_error)(struct queue *queue, enum queue_error error);
};

/* The interrupts that hardware raises in the driver. */
struct queue_interrupts {
    void (*event)(struct queue *queue, uint32_t event_id);
    /* Returns false if the runtime has not asked the driver for exceptions. */
    bool (*exception)(struct queue *queue, enum queue_error error);
    void (*memory_fault)(struct queue *queue, struct vm_fault fault);
    void (*reset)(struct queue *queue);
};

#define COMPUTE_REGISTER_COUNT 0x400

struct queue {
    /* Set before the queue starts. */
    enum queue_kind kind;
    const struct packet_processor *processor;
    uint32_t id;
    struct vm *vm;
    const struct queue_interrupts *interrupts;
    _Atomic uint64_t *doorbell;
    uint64_t read_pointer_address;
    uint64_t write_pointer_address;

    /* The driver may change these while it runs. */
    _Atomic uint64_t ring_address;
    _Atomic uint32_t ring_size;
    atomic_bool enabled;

    /* Packets of AQL, dwords otherwise, since the queue was made. */
    _Atomic uint64_t read_index;
    _Atomic uint64_t write_index;
    _Atomic uint64_t
        doorbell_index; /* how far doorbells have announced; AQL may be written beyond it */
    uint32_t registers[COMPUTE_REGISTER_COUNT];
    uint64_t atomic_result; /* of the last PM4 ATOMIC_MEM */
    bool stuck_in_packet;   /* hardware could not preempt it, and would have to reset it */
    uint64_t shuffled_dispatches;
    const struct stop_report *stop_report; /* for the line that says why it stops; or NULL */

    struct queue_clock clock;
    uint64_t packet_start;        /* a timestamp */
    struct dispatch_timer *timer; /* made for its first modelled dispatch */

    /* The scheduler's. */
    struct scheduler *scheduler;
    struct queue *next;
    pthread_t thread;
    atomic_bool asleep, failed, is_being_destroyed;
    atomic_uint wakeups;

    /* See preemption.h. */
    atomic_uint transitions; /* counts entering and leaving, so it is odd while resident */
    atomic_bool must_leave;
    atomic_uint departures; /* announced when it leaves on request */
    unsigned preempted_at;  /* transitions at that request; under the scheduler's lock */
};

/* Runs the next packet, if there is one. */
bool queue_step(struct queue *queue);

/* Moves write_index on, if the doorbell has been rung. */
bool queue_answer_doorbell(struct queue *queue);

/* How far doorbells have announced, answered or not. Any thread may ask. */
uint64_t queue_submitted(const struct queue *queue);

/* A line of the trace, after the queue's name. */
void queue_trace(const struct queue *queue, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Both print one line, tell the runtime and return false. wave says where a kernel's wave faulted,
 * and is NULL for a fault of the packet processor. */
bool queue_fail(struct queue *queue, enum queue_error error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool queue_memory_fault(struct queue *queue, uint64_t address, enum memory_access access,
                        const char *wave);
