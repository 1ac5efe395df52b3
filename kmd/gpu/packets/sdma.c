#include "kmd/gpu/packets/sdma.h"

#include "kmd/base/util.h"
#include "kmd/gpu/packets/stream.h"
#include "kmd/gpu/queue/access.h"
#include "kmd/observe/coverage/coverage.h"

#define MAX_PACKET_DWORDS 13
#define POLL_FOR_EVER 0xfff

static bool run_packet(struct stream *stream);

/* Lengths are stored less one. SDMA 4.4 and 5.2 widened the field from 22 bits. */
static uint64_t byte_count(const struct queue *queue, uint32_t word)
{
    uint32_t target = queue->vm->gpu->info->gfx_target_version;
    bool is_wide = (target >= 90010 && target < 100000 && target != 90012) || target >= 100300;
    return bits(word, is_wide ? 29 : 21, 0) + (uint64_t)1;
}

static bool nop(struct stream *stream, const uint32_t *packet)
{
    return stream_skip(stream, bits(packet[0], 29, 16));
}

static bool copy(struct queue *queue, uint64_t to, uint64_t from, uint64_t size)
{
    uint64_t start = queue_timestamp(queue);
    return queue_copy(queue, to, from, size) &&
           queue_clock_finish_copy(queue, start, to, from, size);
}

static bool copy_linear(struct stream *stream, const uint32_t *packet)
{
    struct queue *queue = stream->queue;
    uint64_t size = byte_count(queue, packet[1]);
    uint64_t from = packet_u64(&packet[3]);
    queue_trace(queue, "SDMA copies %lu bytes from %#lx to %#lx", size, from,
                packet_u64(&packet[5]));
    if (!copy(queue, packet_u64(&packet[5]), from, size))
        return false;

    bool broadcast = bits(packet[0], 27, 27);
    uint32_t second[2];
    return !broadcast ||
           (stream_read(stream, second, 2) && copy(queue, packet_u64(second), from, size));
}

/* hipMemcpyBatchAsync asks for this on gfx94x and gfx95x. */
static bool swap_linear(struct stream *stream, const uint32_t *packet)
{
    struct queue *queue = stream->queue;
    uint64_t first = packet_u64(&packet[3]), second = packet_u64(&packet[5]);
    uint64_t size = byte_count(queue, packet[1]), start = queue_timestamp(queue);
    return queue_swap(queue, first, second, size) &&
           queue_clock_finish_copy(queue, start, first, second, 2 * size);
}

struct surface {
    uint64_t origin, row_pitch, slice_pitch;
};

static struct surface read_surface(const uint32_t *words, unsigned element_shift, bool gfx12)
{
    uint64_t x = bits(words[2], gfx12 ? 15 : 13, 0);
    uint64_t y = bits(words[2], gfx12 ? 31 : 29, 16);
    uint64_t z = bits(words[3], gfx12 ? 13 : 10, 0);
    uint64_t row_pitch = (bits(words[3], 31, gfx12 ? 16 : 13) + (uint64_t)1) << element_shift;
    uint64_t slice_pitch = (bits(words[4], gfx12 ? 31 : 27, 0) + (uint64_t)1) << element_shift;
    return (struct surface){packet_u64(words) + (x << element_shift) + y * row_pitch +
                                z * slice_pitch,
                            row_pitch, slice_pitch};
}

static bool copy_rectangle(struct stream *stream, const uint32_t *packet)
{
    struct queue *queue = stream->queue;
    bool gfx12 = gfx_major(queue->vm->gpu) >= 12;
    unsigned element_shift = bits(packet[0], 31, 29);
    struct surface from = read_surface(&packet[1], element_shift, gfx12);
    struct surface to = read_surface(&packet[6], element_shift, gfx12);
    uint64_t width = (bits(packet[11], gfx12 ? 15 : 13, 0) + (uint64_t)1) << element_shift;
    uint32_t last_row = bits(packet[11], gfx12 ? 31 : 29, 16);
    uint32_t last_slice = bits(packet[12], gfx12 ? 13 : 10, 0);

    uint64_t start = queue_timestamp(queue);
    for (uint32_t z = 0; z <= last_slice; z++) {
        for (uint32_t y = 0; y <= last_row; y++) {
            if (!queue_may_continue(queue) ||
                !queue_copy(queue, to.origin + z * to.slice_pitch + y * to.row_pitch,
                            from.origin + z * from.slice_pitch + y * from.row_pitch, width))
                return false;
        }
    }
    return queue_clock_finish_copy(queue, start, to.origin, from.origin,
                                   width * (last_row + 1) * (last_slice + 1));
}

static bool write_linear(struct stream *stream, const uint32_t *packet)
{
    uint32_t words[256];
    uint64_t count = bits(packet[3], 19, 0) + (uint64_t)1;
    for (uint64_t done = 0, piece; (piece = min_u64(count - done, ARRAY_SIZE(words)));
         done += piece) {
        if (!stream_read(stream, words, piece) ||
            !queue_write(stream->queue, packet_u64(&packet[1]) + done * sizeof *words, words,
                         piece * sizeof *words))
            return false;
    }
    return true;
}

static bool indirect(struct stream *stream, const uint32_t *packet)
{
    struct stream buffer = {.queue = stream->queue,
                            .address = packet_u64(&packet[1]),
                            .size = bits(packet[3], 19, 0),
                            .depth = stream->depth + 1};
    return stream_run(&buffer, run_packet);
}

static bool fence(struct stream *stream, const uint32_t *packet)
{
    return queue_store(stream->queue, packet_u64(&packet[1]), sizeof(uint32_t), packet[3]);
}

static bool trap(struct stream *stream, const uint32_t *packet)
{
    return stream_interrupt(stream, bits(packet[1], 27, 0));
}

static bool poll(struct stream *stream, const uint32_t *packet)
{
    unsigned function = bits(packet[0], 30, 28);
    uint32_t retries = bits(packet[5], 27, 16);
    bool polls_memory = bits(packet[0], 31, 31);
    if (polls_memory) {
        return queue_poll(
            stream->queue,
            (struct memory_poll){.function = function,
                                 .size = sizeof(uint32_t),
                                 .address = packet_u64(&packet[1]),
                                 .reference = packet[3],
                                 .mask = packet[4],
                                 .retries = retries == POLL_FOR_EVER ? 0 : retries + 1});
    }
    /* Both forms of an HDP flush; there is no cache between the host and memory to flush. */
    bool has_hdp_flag = bits(packet[0], 26, 26);
    return function == POLL_ALWAYS || has_hdp_flag ||
           queue_fail(stream->queue, QUEUE_BAD_PACKET, "polling a register is not implemented");
}

static bool atomic(struct stream *stream, const uint32_t *packet)
{
    uint64_t previous;
    struct memory_atomic request = {.operation = bits(packet[0], 31, 25),
                                    .address = packet_u64(&packet[1]),
                                    .data = packet_u64(&packet[3]),
                                    .compare = packet_u64(&packet[5]),
                                    .loop = bits(packet[0], 16, 16)};
    return queue_atomic(stream->queue, request, &previous);
}

static bool fill(struct stream *stream, const uint32_t *packet)
{
    struct queue *queue = stream->queue;
    bool by_dwords = bits(packet[0], 31, 30) == 2;
    uint64_t size = round_up(byte_count(queue, packet[4]), by_dwords ? sizeof(uint32_t) : 1);
    uint64_t to = packet_u64(&packet[1]), start = queue_timestamp(queue);
    return queue_fill(queue, to, by_dwords ? packet[3] : bits(packet[3], 7, 0) * 0x01010101u,
                      size) &&
           queue_clock_finish_copy(queue, start, to, to, size);
}

static bool timestamp(struct stream *stream, const uint32_t *packet)
{
    return queue_store(stream->queue, packet_u64(&packet[1]), sizeof(uint64_t),
                       queue_timestamp(stream->queue));
}

/* Decoded instructions are the only cache there is. */
static bool cache_control(struct stream *stream, const uint32_t *packet)
{
    bool invalidates_instructions = bits(packet[2], 17, 16);
    if (invalidates_instructions) {
        coverage_expect_code();
        stream->queue->vm->memory.code_generation++;
    }
    return true;
}

static const struct packet_type {
    uint8_t operation, suboperation, dwords;
    const char *name;
    bool (*run)(struct stream *stream, const uint32_t *packet);
} packet_types[] = {
    {0, 0, 1, "NOP", nop},
    {1, 0, 7, "COPY_LINEAR", copy_linear},
    {1, 4, 13, "COPY_LINEAR_RECT", copy_rectangle},
    {1, 9, 7, "COPY_LINEAR_SWAP", swap_linear},
    {2, 0, 4, "WRITE_LINEAR", write_linear},
    {4, 0, 6, "INDIRECT", indirect},
    {5, 0, 4, "FENCE", fence},
    {6, 0, 2, "TRAP", trap},
    {8, 0, 6, "POLL_REGMEM", poll},
    {10, 0, 8, "ATOMIC", atomic},
    {11, 0, 5, "CONSTANT_FILL", fill},
    {13, 1, 3, "TIMESTAMP_GET", timestamp},
    {13, 2, 3, "TIMESTAMP_GET_GLOBAL", timestamp},
    {17, 0, 5, "GCR", cache_control},
    {17, 1, 5, "USER_GCR", cache_control},
};

static bool run_packet(struct stream *stream)
{
    uint32_t packet[MAX_PACKET_DWORDS] = {0};
    if (!stream_read(stream, packet, 1))
        return false;
    unsigned operation = bits(packet[0], 7, 0);
    unsigned suboperation = bits(packet[0], 15, 8);

    for (size_t i = 0; i < ARRAY_SIZE(packet_types); i++) {
        const struct packet_type *type = &packet_types[i];
        if (type->operation != operation || type->suboperation != suboperation)
            continue;
        if (!stream_read(stream, packet + 1, type->dwords - 1))
            return false;
        /* Padding is a run of these, as long as the ring. */
        if (packet[0])
            queue_trace(stream->queue, "SDMA %s %#x %#x %#x", type->name, packet[1], packet[2],
                        packet[3]);
        return type->run(stream, packet);
    }
    return queue_fail(stream->queue, QUEUE_BAD_PACKET, "SDMA packet %u.%u is not implemented",
                      operation, suboperation);
}

static bool step(struct queue *queue)
{
    return stream_step(queue, run_packet);
}

const struct packet_processor sdma_processor = {"SDMA", step, NULL};
