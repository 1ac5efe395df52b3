#include "kmd/gpu/packets/pm4.h"

#include "kmd/base/util.h"
#include "kmd/gpu/packets/pm4_dispatch.h"
#include "kmd/gpu/packets/pm4_registers.h"
#include "kmd/gpu/queue/access.h"
#include "kmd/observe/coverage/coverage.h"

#define MAX_BODY_DWORDS 0x4000
#define OPCODE_NOP 0x10
#define OPCODE_INDIRECT_BUFFER 0x3f

/* The top two bits of a header. */
enum header_type {
    FILLER = 2,
    COMMAND = 3,
};

/* The dwords after the header. */
struct body {
    const uint32_t *word;
    size_t count;
};

static bool run_packet(struct stream *stream);

static bool unsupported(struct stream *stream, const char *what)
{
    return queue_fail(stream->queue, QUEUE_BAD_PACKET, "PM4 %s is not implemented", what);
}

/* Each packet ends before the next starts, so flushes and pipeline events have nothing to do. */
static bool event_write(struct stream *stream, struct body body)
{
    return body.count == 1 || unsupported(stream, "EVENT_WRITE with an address");
}

static bool set_shader_registers(struct stream *stream, struct body body)
{
    uint32_t first = bits(body.word[0], 15, 0);
    if (first + body.count - 1 > COMPUTE_REGISTER_COUNT)
        return queue_fail(stream->queue, QUEUE_BAD_REGISTERS, "there is no shader register %#lx",
                          first + body.count - 2);
    for (size_t i = 1; i < body.count; i++)
        stream->queue->registers[first + i - 1] = body.word[i];
    return true;
}

static bool set_user_config_registers(struct stream *stream, struct body body)
{
    uint32_t first = FIRST_USER_CONFIG_REGISTER + bits(body.word[0], 15, 0);
    for (size_t i = 1; i < body.count; i++)
        pm4_write_register(stream->queue, first + i - 1, body.word[i]);
    return true;
}

/* Addresses are translated anew at each access, so there is nothing to prefetch. */
static bool prime_translations(struct stream *stream, struct body body)
{
    (void)stream;
    (void)body;
    return true;
}

static bool dispatch_direct(struct stream *stream, struct body body)
{
    return pm4_dispatch(stream->queue, body.word, body.word[3]);
}

static bool dispatch_indirect(struct stream *stream, struct body body)
{
    uint32_t dimensions[3];
    return queue_read(stream->queue, packet_u64(body.word), dimensions, sizeof dimensions) &&
           pm4_dispatch(stream->queue, dimensions, body.word[2]);
}

static bool atomic_mem(struct stream *stream, struct body body)
{
    enum {
        LOOP_UNTIL_EQUAL = 1
    };
    struct memory_atomic atomic = {.operation = bits(body.word[0], 6, 0),
                                   .address = packet_u64(&body.word[1]),
                                   .data = packet_u64(&body.word[3]),
                                   .compare = packet_u64(&body.word[5]),
                                   .loop = bits(body.word[0], 11, 8) == LOOP_UNTIL_EQUAL};
    return queue_atomic(stream->queue, atomic, &stream->queue->atomic_result);
}

/* One processor stands for all XCCs, so what any of them would run is run once. */
static bool predicated(struct stream *stream, struct body body)
{
    unsigned selected_xccs = bits(body.word[0], 31, 24);
    unsigned dwords = bits(body.word[0], 13, 0);
    return selected_xccs || stream_skip(stream, dwords);
}

/* Where WRITE_DATA and COPY_DATA write, and where COPY_DATA reads. */
enum selector {
    SELECT_REGISTER = 0,
    SELECT_MEMORY = 1,
    SELECT_L2 = 2,
    SELECT_COUNTER = 4,
    DESTINATION_MEMORY = 5,
    SOURCE_IMMEDIATE = 5,
    SOURCE_ATOMIC_RESULT = 6,
    SOURCE_GPU_CLOCK = 9,
    SOURCE_SYSTEM_CLOCK = 10,
};

static bool selects_memory(enum selector selector)
{
    return selector == SELECT_MEMORY || selector == SELECT_L2 || selector == DESTINATION_MEMORY;
}

static bool selects_register(enum selector selector)
{
    return selector == SELECT_REGISTER || selector == SELECT_COUNTER;
}

static bool write_data(struct stream *stream, struct body body)
{
    enum selector destination = bits(body.word[0], 11, 8);
    bool advances = !bits(body.word[0], 16, 16);
    uint64_t address = packet_u64(&body.word[1]);
    if (destination == SELECT_REGISTER) {
        for (size_t i = 3; i < body.count; i++, address += advances)
            pm4_write_register(stream->queue, address, body.word[i]);
        return true;
    }
    if (!selects_memory(destination))
        return unsupported(stream, "WRITE_DATA to GDS or to firmware state");
    for (size_t i = 3; i < body.count;) {
        /* A doorbell's two halves must land together. */
        bool is_pair = advances && address % sizeof(uint64_t) == 0 && i + 1 < body.count;
        unsigned size = is_pair ? sizeof(uint64_t) : sizeof(uint32_t);
        if (!queue_store(stream->queue, address, size,
                         is_pair ? packet_u64(&body.word[i]) : body.word[i]))
            return false;
        address += advances ? size : 0;
        i += size / sizeof(uint32_t);
    }
    return true;
}

static bool wait_for(struct stream *stream, uint32_t control, struct memory_poll poll)
{
    poll.function = bits(control, 2, 0);
    bool polls_memory = bits(control, 5, 4) == 1;
    if (polls_memory)
        return queue_poll(stream->queue, poll);
    bool is_hdp_flush = bits(control, 7, 6) == 1;
    if (!is_hdp_flush)
        pm4_wait_for_register(stream->queue, poll.address);
    return true;
}

static bool wait_32(struct stream *stream, struct body body)
{
    return wait_for(stream, body.word[0],
                    (struct memory_poll){.size = 4,
                                         .address = packet_u64(&body.word[1]),
                                         .reference = body.word[3],
                                         .mask = body.word[4]});
}

static bool wait_64(struct stream *stream, struct body body)
{
    return wait_for(stream, body.word[0],
                    (struct memory_poll){.size = 8,
                                         .address = packet_u64(&body.word[1]),
                                         .reference = packet_u64(&body.word[3]),
                                         .mask = packet_u64(&body.word[5])});
}

static bool indirect_buffer(struct stream *stream, struct body body)
{
    struct stream buffer = {.queue = stream->queue,
                            .address = join_u64(body.word[0] & ~3u, bits(body.word[1], 15, 0)),
                            .size = bits(body.word[2], 19, 0),
                            .depth = stream->depth};
    bool chains = stream->depth && bits(body.word[2], 20, 20);
    if (chains) {
        *stream = buffer;
        return true;
    }
    buffer.depth++;
    return stream_run(&buffer, run_packet);
}

/* *value comes in as the packet's operand: an address, or the data itself. */
static bool read_source(struct stream *stream, enum selector source, unsigned size, uint64_t *value)
{
    struct queue *queue = stream->queue;
    switch (source) {
    case SELECT_REGISTER:
    case SELECT_COUNTER:
        *value = join_u64(pm4_read_register(queue, *value),
                          size == 8 ? pm4_read_register(queue, *value + 1) : 0);
        return true;
    case SELECT_MEMORY:
    case SELECT_L2:
        return queue_load(queue, *value, size, value);
    case SOURCE_IMMEDIATE:
        return true;
    case SOURCE_ATOMIC_RESULT:
        *value = queue->atomic_result;
        return true;
    case SOURCE_GPU_CLOCK:
    case SOURCE_SYSTEM_CLOCK:
        *value = queue_timestamp(queue);
        return true;
    default:
        return unsupported(stream, "COPY_DATA from GDS");
    }
}

static bool copy_data(struct stream *stream, struct body body)
{
    enum selector destination = bits(body.word[0], 11, 8);
    unsigned size = bits(body.word[0], 16, 16) ? 8 : 4;
    uint64_t value = packet_u64(&body.word[1]);
    uint64_t address = packet_u64(&body.word[3]);
    if (!read_source(stream, bits(body.word[0], 3, 0), size, &value))
        return false;
    if (selects_memory(destination))
        return queue_store(stream->queue, address, size, value);
    if (!selects_register(destination))
        return unsupported(stream, "COPY_DATA to GDS or to firmware state");
    pm4_write_register(stream->queue, address, (uint32_t)value);
    if (size == 8)
        pm4_write_register(stream->queue, address + 1, (uint32_t)(value >> 32));
    return true;
}

static bool release_mem(struct stream *stream, struct body body)
{
    enum {
        NO_DATA,
        DATA_32,
        DATA_64,
        GPU_CLOCK,
        SYSTEM_CLOCK
    };
    enum {
        INTERRUPT_ONLY = 1,
        INTERRUPT_AFTER_WRITE = 2,
        INTERRUPT_WITH_CONTEXT = 4
    };
    struct queue *queue = stream->queue;
    unsigned data = bits(body.word[1], 31, 29);
    unsigned interrupt = bits(body.word[1], 26, 24);
    if (data > SYSTEM_CLOCK || interrupt > INTERRUPT_WITH_CONTEXT)
        return unsupported(stream, "RELEASE_MEM with GDS data or a conditional interrupt");

    uint64_t value = data >= GPU_CLOCK ? queue_timestamp(queue) : packet_u64(&body.word[4]);
    if (data != NO_DATA &&
        !queue_store(queue, packet_u64(&body.word[2]), data == DATA_32 ? 4 : 8, value))
        return false;
    if (interrupt == INTERRUPT_ONLY || interrupt == INTERRUPT_AFTER_WRITE ||
        interrupt == INTERRUPT_WITH_CONTEXT)
        return stream_interrupt(stream, body.count > 6 ? body.word[6] : body.word[4]);
    return true;
}

static bool dma_data(struct stream *stream, struct body body)
{
    enum {
        GDS = 1,
        SOURCE_IS_DATA = 2,
        NO_DESTINATION = 2
    };
    unsigned source = bits(body.word[0], 30, 29);
    unsigned destination = bits(body.word[0], 21, 20);
    uint64_t to = packet_u64(&body.word[3]);
    uint32_t size = bits(body.word[5], 25, 0);
    bool has_register_or_fixed_address = bits(body.word[5], 29, 26);
    if (source == GDS || destination == GDS || has_register_or_fixed_address)
        return unsupported(stream, "DMA_DATA with GDS, a register or a fixed address");
    if (destination == NO_DESTINATION)
        return true;
    struct queue *queue = stream->queue;
    uint64_t start = queue_timestamp(queue), from = packet_u64(&body.word[1]);
    if (source == SOURCE_IS_DATA)
        return queue_fill(queue, to, body.word[1], size) &&
               queue_clock_finish_copy(queue, start, to, to, size);
    return queue_copy(queue, to, from, size) &&
           queue_clock_finish_copy(queue, start, to, from, size);
}

/* Decoded instructions are the only cache there is. */
static bool acquire_mem(struct stream *stream, struct body body)
{
    bool has_gcr_control = gfx_major(stream->queue->vm->gpu) >= 10 && body.count > 6;
    bool invalidates_instructions =
        has_gcr_control ? bits(body.word[6], 1, 0) : bits(body.word[0], 29, 29);
    if (invalidates_instructions) {
        coverage_expect_code();
        stream->queue->vm->memory.code_generation++;
    }
    return true;
}

static const struct packet_type {
    const char *name;
    size_t least_dwords;
    bool (*run)(struct stream *stream, struct body body);
} packet_types[256] = {
    [0x15] = {"DISPATCH_DIRECT", 4, dispatch_direct},
    [0x16] = {"DISPATCH_INDIRECT", 3, dispatch_indirect},
    [0x1e] = {"ATOMIC_MEM", 8, atomic_mem},
    [0x23] = {"PRED_EXEC", 1, predicated},
    [0x37] = {"WRITE_DATA", 3, write_data},
    [0x3c] = {"WAIT_REG_MEM", 6, wait_32},
    [OPCODE_INDIRECT_BUFFER] = {"INDIRECT_BUFFER", 3, indirect_buffer},
    [0x40] = {"COPY_DATA", 5, copy_data},
    [0x46] = {"EVENT_WRITE", 1, event_write},
    [0x49] = {"RELEASE_MEM", 6, release_mem},
    [0x50] = {"DMA_DATA", 6, dma_data},
    [0x58] = {"ACQUIRE_MEM", 6, acquire_mem},
    [0x5d] = {"PRIME_UTCL2", 4, prime_translations},
    [0x76] = {"SET_SH_REG", 2, set_shader_registers},
    [0x79] = {"SET_UCONFIG_REG", 2, set_user_config_registers},
    [0x93] = {"WAIT_REG_MEM64", 8, wait_64},
};

static bool run_packet(struct stream *stream)
{
    uint32_t header;
    if (!stream_read(stream, &header, 1))
        return false;
    if (bits(header, 31, 30) == FILLER)
        return true;

    unsigned opcode = bits(header, 15, 8);
    size_t count = bits(header, 29, 16) + 1;
    const struct packet_type *type = &packet_types[opcode];
    /* A NOP with the largest count is its header alone. */
    if (bits(header, 31, 30) == COMMAND && opcode == OPCODE_NOP)
        return stream_skip(stream, count % MAX_BODY_DWORDS);
    if (bits(header, 31, 30) != COMMAND || !type->run || count < type->least_dwords)
        return queue_fail(stream->queue, QUEUE_BAD_PACKET,
                          "PM4 packet with header %#010x is malformed or not implemented", header);

    uint32_t words[MAX_BODY_DWORDS];
    if (!stream_read(stream, words, count))
        return false;
    queue_trace(stream->queue, "PM4 %s %#x %#x %#x", type->name, words[0], count > 1 ? words[1] : 0,
                count > 2 ? words[2] : 0);
    return type->run(stream, (struct body){words, count});
}

bool pm4_is_indirect_buffer(uint32_t header)
{
    return bits(header, 31, 30) == COMMAND && bits(header, 15, 8) == OPCODE_INDIRECT_BUFFER;
}

bool pm4_run_embedded(struct queue *queue, const uint32_t packet[4])
{
    if (!pm4_is_indirect_buffer(packet[0]))
        return queue_fail(queue, QUEUE_BAD_VENDOR_PACKET,
                          "a vendor PM4 packet must hold INDIRECT_BUFFER, not %#010x", packet[0]);
    struct stream ring = stream_of_ring(queue);
    return indirect_buffer(&ring, (struct body){packet + 1, 3});
}

static bool step(struct queue *queue)
{
    return stream_step(queue, run_packet);
}

const struct packet_processor pm4_processor = {"PM4", step, NULL};
