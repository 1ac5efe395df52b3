#include "kmd/gpu/stream.h"

#include "kmd/base/util.h"
#include "kmd/gpu/access.h"

#define MAX_DEPTH 2

struct stream stream_of_ring(struct queue *queue)
{
    return (struct stream){queue, queue->ring_address, queue->ring_size / sizeof(uint32_t),
                           queue->read_index, 0};
}

bool stream_skip(struct stream *stream, uint64_t count)
{
    struct queue *queue = stream->queue;
    stream->position += count;
    if (stream->depth) {
        return stream->position <= stream->size ||
               queue_fail(queue, QUEUE_BAD_PACKET,
                          "a packet runs past the end of the indirect buffer at %#lx",
                          stream->address);
    }
    for (uint64_t since = 0; queue->write_index < stream->position;) {
        bool is_stopping = !queue_wait(queue, &since);
        if (!queue_answer_doorbell(queue))
            return false;
        if (is_stopping) {
            queue->stuck_in_packet = queue->write_index < stream->position;
            return false;
        }
    }
    return true;
}

bool stream_read(struct stream *stream, uint32_t *words, size_t count)
{
    uint64_t position = stream->position;
    if (!stream_skip(stream, count))
        return false;
    for (size_t done = 0, piece; done < count; done += piece) {
        uint64_t index = (position + done) % stream->size;
        piece = min_u64(count - done, stream->size - index);
        if (!queue_read(stream->queue, stream->address + index * sizeof *words, words + done,
                        piece * sizeof *words))
            return false;
    }
    return true;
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
