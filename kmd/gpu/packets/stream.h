/* The dwords that PM4 and SDMA packets are read from: a queue's ring, or an indirect buffer. */
#pragma once

#include "kmd/gpu/queue/queue.h"

struct stream {
    struct queue *queue;
    uint64_t address;
    uint64_t size;     /* in dwords, like position */
    uint64_t position; /* in the ring, it keeps counting as it wraps */
    unsigned depth;    /* 0 for the ring */
};

struct stream stream_of_ring(struct queue *queue);

/* Both wait for the rest of a packet that the doorbell has announced only in part. */
bool stream_read(struct stream *stream, uint32_t *words, size_t count);
bool stream_skip(struct stream *stream, size_t count);

/* Runs the next packet of the ring, and moves the read pointer past it. */
bool stream_step(struct queue *queue, bool (*run_packet)(struct stream *stream));

/* Ends a packet. Whoever it wakes finds the packet consumed, and may fill the whole ring. */
bool stream_interrupt(const struct stream *stream, uint32_t event_id);

/* Runs every packet of an indirect buffer. */
bool stream_run(struct stream *buffer, bool (*run_packet)(struct stream *stream));

/* The address in two dwords of a packet. */
static inline uint64_t packet_u64(const uint32_t *words)
{
    return (uint64_t)words[1] << 32 | words[0];
}
