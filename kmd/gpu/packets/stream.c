#include "kmd/gpu/packets/stream.h"

#include "kmd/base/util.h"
#include "kmd/gpu/queue/access.h"

#define MAX_DEPTH 2

struct stream stream_of_ring(struct queue *queue)
{
    return (struct stream){.queue = queue,
                           .address = queue->ring_address,
                           .size = queue->ring_size / sizeof(uint32_t),
                           .position = queue->read_index};
}

static bool store_read_pointer(const struct stream *ring)
{
    struct queue *queue = ring->queue;
    return queue->kind == QUEUE_SDMA
               ? queue_store(queue, queue->read_pointer_address, sizeof(uint64_t),
                             ring->position * sizeof(uint32_t))
               : queue_store(queue, queue->read_pointer_address, sizeof(uint32_t),
                             ring->position % ring->size);
}

bool stream_step(struct queue *queue, bool (*run_packet)(struct stream *stream))
{
    struct stream ring = stream_of_ring(queue);
    if (!run_packet(&ring))
        return false;
    queue->read_index = ring.position;
    return store_read_pointer(&ring);
}

bool stream_interrupt(const struct stream *stream, uint32_t event_id)
{
    if (!stream->depth && !store_read_pointer(stream))
        return false;
    stream->queue->interrupts->event(stream->queue, event_id);
    return true;
}

/* What has been fetched of the packet is given back first, as hardware does. */
static bool await_rest_of_packet(struct stream *ring)
{
    struct queue *queue = ring->queue;
    if (!store_read_pointer(ring))
        return false;
    bool goes_on = true;
    for (uint64_t since = 0; goes_on && queue->write_index == ring->position;) {
        goes_on = queue_wait(queue, &since);
        if (!queue_answer_doorbell(queue))
            return false;
    }
    queue->stuck_in_packet = queue->write_index == ring->position;
    return goes_on;
}

bool stream_read(struct stream *stream, uint32_t *words, size_t count)
{
    struct queue *queue = stream->queue;
    if (stream->depth && count > stream->size - stream->position)
        return queue_fail(queue, QUEUE_BAD_PACKET,
                          "a packet runs past the end of the indirect buffer at %#lx",
                          stream->address);
    for (size_t done = 0, piece; done < count; done += piece) {
        uint64_t index = stream->position % stream->size;
        piece = min_u64(count - done, stream->size - index);
        if (!stream->depth) {
            if (queue->write_index == stream->position && !await_rest_of_packet(stream))
                return false;
            piece = min_u64(piece, queue->write_index - stream->position);
        }
        if (words && !queue_read(queue, stream->address + index * sizeof *words, words + done,
                                 piece * sizeof *words))
            return false;
        stream->position += piece;
    }
    return true;
}

bool stream_skip(struct stream *stream, size_t count)
{
    return stream_read(stream, NULL, count);
}

bool stream_run(struct stream *buffer, bool (*run_packet)(struct stream *stream))
{
    if (buffer->depth > MAX_DEPTH)
        return queue_fail(buffer->queue, QUEUE_BAD_PACKET,
                          "indirect buffers are nested too deeply");
    while (buffer->position < buffer->size) {
        if (!queue_may_continue(buffer->queue) || !run_packet(buffer))
            return false;
    }
    return true;
}
