/*
 * A producer reserves a slot, fills it in, writes its header and rings the doorbell. Until then the
 * header should say "invalid", but HIP copies a graph's packets with headers of 0. That is also the
 * header of a vendor packet with no fences, as ROCr and aqlprofile write it.
 *
 * Hardware tells the two apart by never reading past the doorbell. Here a doorbell's value can be
 * overwritten before it is seen, so the slot's contents are a second sign. With both signs the
 * packet runs, and with neither it waits. With one, the producer is given time to finish.
 */
#include "kmd/gpu/packets/aql_fetch.h"

#include "kmd/base/util.h"
#include "kmd/base/wait.h"
#include "kmd/gpu/packets/pm4.h"
#include "kmd/gpu/queue/access.h"

#define TIME_TO_PUBLISH SECOND

enum slot_state {
    SLOT_UNPUBLISHED,
    SLOT_IN_DOUBT,
    SLOT_PUBLISHED,
};

static bool has_zero_header(const union aql_slot *slot)
{
    return !slot->packet.type && !slot->packet.fences;
}

/* The second word decides: a dispatch has its workgroup's size there, which is neither of these. */
static bool is_vendor_packet(const union aql_slot *slot)
{
    const struct aql_packet *packet = &slot->packet;
    return (packet->setup == AQL_VENDOR_PM4 && pm4_is_indirect_buffer(packet->pm4[0])) ||
           (packet->setup == AQL_VENDOR_BARRIER_VALUE && slot->words[1] == 0);
}

static enum slot_state state_of(const struct queue *queue, const union aql_slot *slot)
{
    if (!has_zero_header(slot))
        return slot->packet.type == AQL_INVALID ? SLOT_UNPUBLISHED : SLOT_PUBLISHED;
    bool is_announced = queue->read_index < queue->doorbell_index;
    if (is_announced != is_vendor_packet(slot))
        return SLOT_IN_DOUBT;
    return is_announced ? SLOT_PUBLISHED : SLOT_UNPUBLISHED;
}

/* The first word is read first, so that the rest is at least as new. */
static bool read_slot(struct queue *queue, uint64_t address, union aql_slot *slot)
{
    uint64_t first_word;
    if (!queue_load(queue, address, sizeof *slot->words, &first_word))
        return false;
    slot->words[0] = (uint32_t)first_word;
    return slot->packet.type == AQL_INVALID ||
           queue_read(queue, address + sizeof *slot->words, &slot->words[1],
                      sizeof *slot - sizeof *slot->words);
}

bool aql_fetch(struct queue *queue, uint64_t *address, union aql_slot *slot)
{
    uint64_t waiting_since = 0;
    uint64_t deadline = NO_DEADLINE;
    do {
        *address = queue->ring_address + queue->read_index * sizeof *slot % queue->ring_size;
        if (!read_slot(queue, *address, slot))
            return false;
        enum slot_state state = state_of(queue, slot);
        if (state == SLOT_PUBLISHED)
            return true;

        uint64_t now = monotonic_now();
        deadline = state == SLOT_IN_DOUBT ? min_u64(deadline, now + TIME_TO_PUBLISH) : NO_DEADLINE;
        if (now >= deadline) {
            return is_vendor_packet(slot) ||
                   queue_fail(queue, QUEUE_BAD_VENDOR_PACKET,
                              "packet %lu has a header of 0, and is no vendor packet: it starts "
                              "with %#010x %#010x",
                              queue->read_index, slot->words[0], slot->words[1]);
        }
    } while (queue_wait(queue, &waiting_since) && queue_answer_doorbell(queue));
    return false;
}
