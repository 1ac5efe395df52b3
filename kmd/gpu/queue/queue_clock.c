#include "kmd/gpu/queue/queue_clock.h"

#include "kmd/observe/timing/estimate.h"

static struct gpu_clock *clock_of(const struct queue *queue)
{
    return &queue->vm->gpu->clock;
}

uint64_t queue_timestamp(struct queue *queue)
{
    return clock_of(queue)->is_modelled ? queue->modelled_ticks : gpu_clock_read(clock_of(queue));
}

void queue_clock_catch_up(struct queue *queue)
{
    queue->modelled_ticks = clock_of(queue)->modelled_ticks;
}

void queue_clock_begin_packet(struct queue *queue)
{
    if (queue->read_index < queue->batch_end)
        return;
    queue->batch_end = queue->write_index;
    queue_clock_catch_up(queue);
}

bool queue_clock_spend(struct queue *queue, double nanoseconds)
{
    if (!clock_of(queue)->is_modelled)
        return true;
    if (!queue_answer_doorbell(queue))
        return false;
    queue->batch_end = queue->write_index;
    queue->modelled_ticks += gpu_clock_spend(clock_of(queue), nanoseconds);
    return true;
}

void queue_record(struct queue *queue, uint64_t start, struct timeline_event event)
{
    if (!queue->scheduler->settings->timeline)
        return;
    event.gpu = queue->vm->gpu->info->index;
    event.queue = queue->id;
    event.queue_kind = queue->processor->name;
    event.start = gpu_clock_nanoseconds(clock_of(queue), start);
    event.end = gpu_clock_nanoseconds(clock_of(queue), queue_timestamp(queue));
    timeline_add(&event);
}

static enum memory_place place_at(struct queue *queue, uint64_t address, enum memory_access access)
{
    struct shader_memory *memory = &queue->vm->memory;
    struct memory_span span;
    return memory->resolve(memory, address, access, &span) ? span.place : PLACE_HOST;
}

bool queue_clock_finish_copy(struct queue *queue, uint64_t start, uint64_t to, uint64_t from,
                             uint64_t size)
{
    if (!clock_of(queue)->is_modelled && !queue->scheduler->settings->timeline)
        return true;
    static const char names[PLACE_COUNT][PLACE_COUNT][24] = {
        [PLACE_HOST] = {"copy host to host", "copy host to device", "copy host to peer"},
        [PLACE_LOCAL] = {"copy device to host", "copy device to device", "copy device to peer"},
        [PLACE_PEER] = {"copy peer to host", "copy peer to device", "copy peer to peer"},
    };
    enum memory_place source = place_at(queue, from, MEMORY_READ),
                      target = place_at(queue, to, MEMORY_WRITE);
    if (!queue_clock_spend(queue,
                           estimate_copy(&queue->vm->gpu->meter.hardware, source, target, size)))
        return false;
    queue_record(queue, start,
                 (struct timeline_event){.name = from == to ? "fill" : names[source][target],
                                         .bytes = size});
    return true;
}
