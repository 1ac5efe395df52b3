#include "kmd/gpu/queue/queue_clock.h"

#include "kmd/gpu/queue/queue.h"
#include "kmd/observe/timing/estimate.h"

static struct gpu_clock *clock_of(const struct queue *queue)
{
    return &queue->vm->gpu->clock;
}

void queue_clock_start(struct queue *queue)
{
    struct gpu_clock *clock = clock_of(queue);
    pthread_mutex_lock(&clock->lock);
    queue->clock.next = clock->queues;
    clock->queues = queue;
    pthread_mutex_unlock(&clock->lock);
}

void queue_clock_stop(struct queue *queue)
{
    struct gpu_clock *clock = clock_of(queue);
    pthread_mutex_lock(&clock->lock);
    struct queue **link = &clock->queues;
    while (*link != queue)
        link = &(*link)->clock.next;
    *link = queue->clock.next;
    pthread_mutex_unlock(&clock->lock);
}

uint64_t queue_timestamp(struct queue *queue)
{
    return clock_of(queue)->is_modelled ? queue->clock.ticks : gpu_clock_read(clock_of(queue));
}

void queue_clock_catch_up(struct queue *queue)
{
    queue->clock.ticks = clock_of(queue)->modelled_ticks;
}

static struct submission *nth_submission(struct queue_clock *own, unsigned n)
{
    return &own->submissions[(own->oldest + n) % MAX_SUBMISSIONS];
}

/* A packet that is in no noted submission has come since the GPU's clock last moved. */
void queue_clock_begin_packet(struct queue *queue)
{
    struct gpu_clock *clock = clock_of(queue);
    struct queue_clock *own = &queue->clock;
    if (!clock->is_modelled)
        return;
    pthread_mutex_lock(&clock->lock);
    for (; own->count && nth_submission(own, 0)->end <= queue->read_index; own->count--)
        own->oldest++;
    own->ticks =
        max_u64(own->ticks, own->count ? nth_submission(own, 0)->ticks : clock->modelled_ticks);
    pthread_mutex_unlock(&clock->lock);
}

/* With no room, the packets count as part of a later submission. */
static void note_submission(struct queue *queue, uint64_t ticks)
{
    struct queue_clock *own = &queue->clock;
    uint64_t end = queue_submitted(queue);
    uint64_t known = own->count ? nth_submission(own, own->count - 1)->end : queue->read_index;
    if (end > known && own->count < MAX_SUBMISSIONS)
        *nth_submission(own, own->count++) = (struct submission){end, ticks};
}

void queue_clock_spend(struct queue *queue, double nanoseconds)
{
    struct gpu_clock *clock = clock_of(queue);
    if (!clock->is_modelled)
        return;
    pthread_mutex_lock(&clock->lock);
    for (struct queue *each = clock->queues; each; each = each->clock.next)
        note_submission(each, clock->modelled_ticks);
    queue->clock.ticks += gpu_clock_spend(clock, nanoseconds);
    pthread_mutex_unlock(&clock->lock);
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
    queue_clock_spend(queue, estimate_copy(&queue->vm->gpu->meter.hardware, source, target, size));
    queue_record(queue, start,
                 (struct timeline_event){.name = from == to ? "fill" : names[source][target],
                                         .bytes = size});
    return true;
}
