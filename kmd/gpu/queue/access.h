/* How packet processors reach memory. A bad address is a GPU memory fault, and gives false. */
#pragma once

#include "kmd/gpu/queue/queue.h"

#include <stddef.h>

bool queue_read(struct queue *queue, uint64_t address, void *data, size_t size);
bool queue_write(struct queue *queue, uint64_t address, const void *data, size_t size);
bool queue_copy(struct queue *queue, uint64_t to, uint64_t from, uint64_t size);
bool queue_swap(struct queue *queue, uint64_t first, uint64_t second, uint64_t size);

/* The pattern's first byte lands on address. */
bool queue_fill(struct queue *queue, uint64_t address, uint32_t pattern, uint64_t size);

/* These are atomic. size is 4 or 8, and the address is rounded down to it, as in hardware. */
bool queue_load(struct queue *queue, uint64_t address, unsigned size, uint64_t *value);
bool queue_store(struct queue *queue, uint64_t address, unsigned size, uint64_t value);

/* The operations of the L2 cache, which PM4 and SDMA name by the same numbers. */
struct memory_atomic {
    unsigned operation;
    uint64_t address, data, compare;
    bool loop; /* repeat a compare-and-swap until it succeeds */
};
#define ATOMIC_SWAP_64 39
#define ATOMIC_ADD_64 47
bool queue_atomic(struct queue *queue, struct memory_atomic atomic, uint64_t *previous);

/* The comparisons of WAIT_REG_MEM and POLL_REGMEM. */
enum poll_function {
    POLL_ALWAYS,
    POLL_LESS,
    POLL_LESS_OR_EQUAL,
    POLL_EQUAL,
    POLL_NOT_EQUAL,
    POLL_GREATER_OR_EQUAL,
    POLL_GREATER,
};

struct memory_poll {
    enum poll_function function;
    unsigned size;
    uint64_t address, reference, mask;
    uint32_t retries; /* or 0 to wait for ever */
};
bool queue_poll(struct queue *queue, struct memory_poll poll);
