#include "kmd/gpu/packets/aql_scratch.h"

#include "kmd/gpu/packets/dispatch.h"
#include "kmd/gpu/queue/access.h"

static bool read_state(struct queue *queue, struct aql_queue *state)
{
    return queue_read(queue, aql_queue_address(queue), state, sizeof *state);
}

/*
 * The runtime frees scratch once the queue has passed the last packet that claimed it. It disables
 * the queue while it reads the claim and sets the limit, so one of us sees the other's store.
 */
static bool claim(struct queue *queue, struct aql_queue *state)
{
    uint64_t last_used = aql_queue_address(queue) + sizeof *state;
    return queue_store(queue, AQL_QUEUE_FIELD(queue, caps), 4,
                       state->caps | AQL_CAP_FIRMWARE_RECLAIMS_SCRATCH) &&
           queue_store(queue, last_used + offsetof(struct aql_scratch_last_used, main), 8,
                       queue->read_index) &&
           queue_may_continue(queue) && read_state(queue, state);
}

bool aql_acquire_scratch(struct queue *queue, uint32_t bytes_per_lane, struct aql_queue *state,
                         struct shader_launch *launch)
{
    uint64_t needed = (uint64_t)bytes_per_lane * (launch->wave32 ? 32 : 64);
    for (;;) {
        if (!read_state(queue, state))
            return false;
        bool reclaims = needed && state->caps & AQL_CAP_RUNTIME_RECLAIMS_SCRATCH;
        if (reclaims && !claim(queue, state))
            return false;
        dispatch_set_scratch(queue->vm->gpu, state->scratch_backing_memory_location,
                             state->compute_tmpring_size, launch);
        bool withdrawn = reclaims && queue->read_index > state->scratch_max_use_index;
        if (!needed || (launch->scratch_waves && launch->scratch_wave_size >= needed && !withdrawn))
            return true;

        if (!state->queue_inactive_signal)
            return queue_fail(queue, QUEUE_BAD_REGISTERS,
                              "a kernel needs scratch, and the queue has no signal to ask for it");
        queue_trace(queue, "asks for scratch of %u bytes per lane", bytes_per_lane);
        struct memory_poll answered = {.function = POLL_EQUAL,
                                       .size = 8,
                                       .mask = UINT64_MAX,
                                       .address = state->queue_inactive_signal +
                                                  offsetof(struct aql_signal, value)};
        if (!aql_call_runtime(queue, launch->wave32 ? AQL_NEEDS_SCRATCH_WAVE32
                                                    : AQL_NEEDS_SCRATCH_WAVE64) ||
            !queue_poll(queue, answered))
            return false;
    }
}

bool aql_release_scratch(struct queue *queue)
{
    queue_trace(queue, "hands back its scratch");
    struct memory_poll released = {.function = POLL_EQUAL,
                                   .size = 4,
                                   .mask = AQL_QUEUE_USE_SCRATCH_ONCE,
                                   .address = AQL_QUEUE_FIELD(queue, queue_properties)};
    return aql_call_runtime(queue, AQL_RELEASE_SCRATCH) && queue_poll(queue, released);
}
