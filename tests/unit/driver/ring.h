/* User-mode queues on the rig's GPU, fed as a runtime feeds them. */
#pragma once

#include "kmd/abi/aql.h"
#include "tests/unit/driver/rig.h"

#define DOORBELLS_SIZE max_u64(8 * KIB, PAGE)
#define RING_SIZE PAGE

struct ring {
    struct kfd_create_queue queue;
    struct memory packets, control, save_area;
    struct aql_queue *aql; /* in control; the other kinds keep their two pointers there too */
    _Atomic uint64_t *doorbell;
    uint64_t written; /* bytes */
};

uint64_t save_area_size(void);

/* The buffers and the arguments of a queue that has not been created yet. */
struct ring prepare_ring(enum kfd_queue_type type);
void create_queue(struct ring *ring);
struct ring open_ring(enum kfd_queue_type type);
void close_ring(struct ring *ring);

void place(struct ring *ring, const void *packets, size_t size);
void ring_doorbell(struct ring *ring);
bool is_drained(const struct ring *ring);

#define WORDS(...)                                                                                 \
    (const uint32_t[]){__VA_ARGS__}, sizeof(const uint32_t[])                                      \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define SUBMIT(ring, ...) (place(ring, WORDS(__VA_ARGS__)), ring_doorbell(ring))
#define RUN(ring, ...)                                                                             \
    do {                                                                                           \
        SUBMIT(ring, __VA_ARGS__);                                                                 \
        await(is_drained(ring));                                                                   \
    } while (0)

#define SPLIT(value) (uint32_t)(uint64_t)(value), (uint32_t)((uint64_t)(value) >> 32)

#define PM4(opcode, ...)                                                                           \
    3u << 30 | (uint32_t)(sizeof(const uint32_t[]){__VA_ARGS__} / 4 - 1) << 16 | (opcode) << 8,    \
        __VA_ARGS__
#define PM4_WRITE(address, ...) PM4(0x37, 5 << 8, SPLIT(address), __VA_ARGS__)
#define PM4_INDIRECT(address, dwords) PM4(0x3f, SPLIT(address), (dwords) | 1 << 23)

#define SDMA_COPY(to, from, size) 1, (size)-1, 0, SPLIT(from), SPLIT(to)
#define SDMA_FENCE(address, value) 5, SPLIT(address), value
#define SDMA_AWAIT(address, value) 8 | 3u << 28 | 1u << 31, SPLIT(address), value, ~0u, 0xfff0004

/* These go through a queue of their own, to see memory as the GPU does. */
uint32_t read_as_gpu(uint64_t address);
void write_as_gpu(uint64_t address, uint32_t value);
/* The access faults, with one line. Nothing runs on the GPU afterwards. */
struct kfd_memory_exception fault_of_reading(uint64_t address);
struct kfd_memory_exception fault_of_writing(uint64_t address);
