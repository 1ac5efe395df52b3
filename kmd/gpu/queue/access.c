#include "kmd/gpu/queue/access.h"

#include "kmd/base/util.h"

#include <string.h>

/* Returns where address is on the host, and shortens *size to what is contiguous there. */
static uint8_t *reach(struct queue *queue, uint64_t address, enum memory_access access,
                      uint64_t *size)
{
    struct memory_span span;
    if (!queue->vm->memory.resolve(&queue->vm->memory, address, access, &span)) {
        queue_memory_fault(queue, address, access, NULL);
        return NULL;
    }
    *size = min_u64(*size, span.size - (address - span.start));
    return span.host + (address - span.start);
}

bool queue_read(struct queue *queue, uint64_t address, void *data, size_t size)
{
    for (uint64_t done = 0, piece; (piece = size - done); done += piece) {
        const uint8_t *host = reach(queue, address + done, MEMORY_READ, &piece);
        if (!host)
            return false;
        memmove((uint8_t *)data + done, host, piece);
    }
    return true;
}

bool queue_write(struct queue *queue, uint64_t address, const void *data, size_t size)
{
    for (uint64_t done = 0, piece; (piece = size - done); done += piece) {
        uint8_t *host = reach(queue, address + done, MEMORY_WRITE, &piece);
        if (!host)
            return false;
        memmove(host, (const uint8_t *)data + done, piece);
    }
    return true;
}

bool queue_copy(struct queue *queue, uint64_t to, uint64_t from, uint64_t size)
{
    for (uint64_t done = 0, piece; (piece = size - done); done += piece) {
        const uint8_t *source = reach(queue, from + done, MEMORY_READ, &piece);
        if (!source || !queue_write(queue, to + done, source, piece))
            return false;
    }
    return true;
}

bool queue_swap(struct queue *queue, uint64_t first, uint64_t second, uint64_t size)
{
    uint8_t saved[16 * KIB];
    for (uint64_t done = 0, piece; (piece = min_u64(size - done, sizeof saved)); done += piece) {
        if (!queue_read(queue, first + done, saved, piece) ||
            !queue_copy(queue, first + done, second + done, piece) ||
            !queue_write(queue, second + done, saved, piece))
            return false;
    }
    return true;
}

bool queue_fill(struct queue *queue, uint64_t address, uint32_t pattern, uint64_t size)
{
    uint32_t block[1024];
    for (size_t i = 0; i < ARRAY_SIZE(block); i++)
        block[i] = pattern;
    enum {
        STEP = sizeof block - sizeof pattern
    };

    for (uint64_t done = 0, piece; (piece = size - done); done += piece) {
        uint8_t *host = reach(queue, address + done, MEMORY_WRITE, &piece);
        if (!host)
            return false;
        for (uint64_t i = 0; i < piece; i += STEP)
            memcpy(host + i, (uint8_t *)block + done % sizeof pattern, min_u64(STEP, piece - i));
    }
    return true;
}

static void *reach_word(struct queue *queue, uint64_t address, unsigned size,
                        enum memory_access access)
{
    uint64_t whole = size;
    return reach(queue, address & -whole, access, &whole);
}

static uint64_t load(void *word, unsigned size)
{
    return size == 8 ? atomic_load((_Atomic uint64_t *)word)
                     : atomic_load((_Atomic uint32_t *)word);
}

bool queue_load(struct queue *queue, uint64_t address, unsigned size, uint64_t *value)
{
    void *word = reach_word(queue, address, size, MEMORY_READ);
    if (word)
        *value = load(word, size);
    return word;
}

bool queue_store(struct queue *queue, uint64_t address, unsigned size, uint64_t value)
{
    void *word = reach_word(queue, address, size, MEMORY_WRITE);
    if (word && size == 8)
        atomic_store((_Atomic uint64_t *)word, value);
    else if (word)
        atomic_store((_Atomic uint32_t *)word, (uint32_t)value);
    return word;
}

static bool replace(void *word, unsigned size, uint64_t old, uint64_t new)
{
    uint32_t narrow = (uint32_t)old;
    return size == 8
               ? atomic_compare_exchange_strong((_Atomic uint64_t *)word, &old, new)
               : atomic_compare_exchange_strong((_Atomic uint32_t *)word, &narrow, (uint32_t) new);
}

/* Bit 5 of an operation makes it 64 bits wide, and bit 6 drops its result. */
enum atomic_operation {
    SWAP = 7,
    COMPARE_SWAP = 8,
    ADD = 15,
    SUBTRACT,
    SIGNED_MIN,
    UNSIGNED_MIN,
    SIGNED_MAX,
    UNSIGNED_MAX,
    AND,
    OR,
    XOR,
    INCREMENT,
    DECREMENT,
};

static uint64_t apply(enum atomic_operation operation, uint64_t old, uint64_t data,
                      uint64_t compare, uint64_t sign_bit)
{
    switch (operation) {
    case SWAP:
        return data;
    case COMPARE_SWAP:
        return old == compare ? data : old;
    case ADD:
        return old + data;
    case SUBTRACT:
        return old - data;
    case SIGNED_MIN:
        return min_u64(old ^ sign_bit, data ^ sign_bit) ^ sign_bit;
    case UNSIGNED_MIN:
        return min_u64(old, data);
    case SIGNED_MAX:
        return max_u64(old ^ sign_bit, data ^ sign_bit) ^ sign_bit;
    case UNSIGNED_MAX:
        return max_u64(old, data);
    case AND:
        return old & data;
    case OR:
        return old | data;
    case XOR:
        return old ^ data;
    case INCREMENT:
        return old >= data ? 0 : old + 1;
    default:
        return old == 0 || old > data ? data : old - 1;
    }
}

bool queue_atomic(struct queue *queue, struct memory_atomic atomic, uint64_t *previous)
{
    enum atomic_operation operation = bits(atomic.operation, 4, 0);
    if (operation != SWAP && operation != COMPARE_SWAP &&
        (operation < ADD || operation > DECREMENT))
        return queue_fail(queue, QUEUE_BAD_PACKET, "atomic operation %u is not implemented",
                          atomic.operation);
    unsigned size = bits(atomic.operation, 5, 5) ? 8 : 4;
    uint64_t sign_bit = (uint64_t)1 << (8 * size - 1);
    uint64_t data = atomic.data & (2 * sign_bit - 1);
    uint64_t compare = atomic.compare & (2 * sign_bit - 1);

    uint64_t since = 0;
    do {
        void *word = reach_word(queue, atomic.address, size, MEMORY_WRITE);
        if (!word)
            return false;
        do {
            *previous = load(word, size);
        } while (
            !replace(word, size, *previous, apply(operation, *previous, data, compare, sign_bit)));
        if (!atomic.loop || *previous == compare)
            return true;
    } while (queue_wait(queue, &since));
    return false;
}

bool queue_poll(struct queue *queue, struct memory_poll poll)
{
    enum {
        LESS = 1,
        EQUAL = 2,
        GREATER = 4
    };
    static const uint8_t accepted[8] = {
        LESS | EQUAL | GREATER, LESS,   LESS | EQUAL, EQUAL, LESS | GREATER,
        GREATER | EQUAL,        GREATER};
    if (!accepted[poll.function])
        return queue_fail(queue, QUEUE_BAD_PACKET, "there is no comparison %u", poll.function);

    uint64_t since = 0;
    do {
        uint64_t value;
        if (!queue_load(queue, poll.address, poll.size, &value))
            return false;
        value &= poll.mask;
        unsigned order = value < poll.reference ? LESS : value > poll.reference ? GREATER : EQUAL;
        if (accepted[poll.function] & order || (poll.retries && --poll.retries == 0))
            return true;
    } while (queue_wait(queue, &since));
    return false;
}
