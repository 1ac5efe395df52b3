#include "kmd/gpu/queue/access.h"

#include "kmd/base/fence.h"
#include "kmd/base/host_fault.h"
#include "kmd/base/user_memory.h"
#include "kmd/base/util.h"
#include "kmd/observe/check/transfers.h"

#include <stdlib.h>
#include <string.h>

/* A long copy or fill can be preempted after each piece. */
#define LONGEST_PIECE (2 * MIB)
#define SHORTEST_PREFAULT (256 * KIB)

/* GPU addresses that are contiguous on the host, and what is to be done to them. */
struct extent {
    uint64_t address, size;
    enum memory_access access;
    uint8_t *host;
};

/* Translates as much of the start of the range as is contiguous. */
static bool translate(struct queue *queue, uint64_t address, uint64_t size,
                      enum memory_access access, struct extent *extent)
{
    struct memory_span span;
    if (!queue->vm->memory.resolve(&queue->vm->memory, address, access, &span)) {
        queue_memory_fault(queue, address, access, NULL);
        return false;
    }
    uint64_t offset = address - span.start;
    *extent =
        (struct extent){address, min_u64(size, span.size - offset), access, span.host + offset};
    return true;
}

/* For the next piece of a copy or fill. New pages come much faster together than one by one. */
static bool translate_target(struct queue *queue, uint64_t address, uint64_t size,
                             struct extent *extent)
{
    if (!translate(queue, address, min_u64(size, LONGEST_PIECE), MEMORY_WRITE, extent))
        return false;
    if (extent->size >= SHORTEST_PREFAULT)
        user_range_prefault((uintptr_t)extent->host, extent->size);
    return true;
}

static bool holds(const struct extent *extent, uintptr_t host_address)
{
    return host_address - (uintptr_t)extent->host < extent->size;
}

/* Calls run, which touches the extent, and the source if there is one. Their pages may be gone. */
static bool touch(struct queue *queue, void (*run)(void *), void *context,
                  const struct extent *extent, const struct extent *source)
{
    /* Any write may be the flag that a client polls to learn that earlier packets are done. */
    if (extent->access == MEMORY_WRITE)
        host_fence(memory_order_release);
    struct host_fault fault;
    if (guard_host_memory(run, context, &fault))
        return true;
    if (source && holds(source, fault.address) && !(fault.is_write && holds(extent, fault.address)))
        extent = source;
    if (!holds(extent, fault.address))
        abort(); /* the library's own memory, so no fault of the GPU's */
    uint64_t address = extent->address + (fault.address - (uintptr_t)extent->host);
    return queue_memory_fault(queue, address, extent->access, NULL);
}

static bool checks_init(const struct queue *queue)
{
    return queue->scheduler->settings->checking.checks >> CHECK_INIT & 1;
}

struct move {
    void *to;
    const void *from;
    size_t size;
};

static void move_bytes(void *context)
{
    const struct move *move = context;
    memmove(move->to, move->from, move->size);
}

bool queue_read(struct queue *queue, uint64_t address, void *data, size_t size)
{
    struct extent from;
    for (uint64_t done = 0; done < size; done += from.size) {
        if (!translate(queue, address + done, size - done, MEMORY_READ, &from) ||
            !touch(queue, move_bytes, &(struct move){(uint8_t *)data + done, from.host, from.size},
                   &from, NULL))
            return false;
    }
    return true;
}

bool queue_write(struct queue *queue, uint64_t address, const void *data, size_t size)
{
    struct extent to;
    if (checks_init(queue))
        check_write(address, size);
    for (uint64_t done = 0; done < size; done += to.size) {
        if (!translate(queue, address + done, size - done, MEMORY_WRITE, &to) ||
            !touch(queue, move_bytes,
                   &(struct move){to.host, (const uint8_t *)data + done, to.size}, &to, NULL))
            return false;
    }
    return true;
}

bool queue_copy(struct queue *queue, uint64_t to, uint64_t from, uint64_t size)
{
    struct extent source, target;
    if (checks_init(queue))
        check_copy(to, from, size);
    for (uint64_t done = 0; done < size; done += target.size) {
        if (!queue_may_continue(queue) ||
            !translate(queue, from + done, size - done, MEMORY_READ, &source) ||
            !translate_target(queue, to + done, source.size, &target) ||
            !touch(queue, move_bytes, &(struct move){target.host, source.host, target.size},
                   &target, &source))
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

#define FILL_STEP 4096

struct fill {
    struct extent target;
    const uint8_t *block; /* FILL_STEP bytes to repeat */
};

static void fill_bytes(void *context)
{
    const struct fill *fill = context;
    for (uint64_t done = 0; done < fill->target.size; done += FILL_STEP)
        memcpy(fill->target.host + done, fill->block, min_u64(FILL_STEP, fill->target.size - done));
}

bool queue_fill(struct queue *queue, uint64_t address, uint32_t pattern, uint64_t size)
{
    /* One word more, as a piece may start in the middle of the pattern. */
    uint32_t words[FILL_STEP / sizeof pattern + 1];
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        words[i] = pattern;

    if (checks_init(queue))
        check_write(address, size);
    struct fill fill;
    for (uint64_t done = 0; done < size; done += fill.target.size) {
        fill.block = (uint8_t *)words + done % sizeof pattern;
        if (!queue_may_continue(queue) ||
            !translate_target(queue, address + done, size - done, &fill.target) ||
            !touch(queue, fill_bytes, &fill, &fill.target, NULL))
            return false;
    }
    return true;
}

/* An atomic access to 4 or 8 bytes. */
struct word {
    struct extent extent;
    uint64_t value;
};

static bool touch_word(struct queue *queue, uint64_t address, unsigned size,
                       enum memory_access access, void (*run)(void *), struct word *word)
{
    if (access == MEMORY_WRITE && checks_init(queue))
        check_write(address & -(uint64_t)size, size);
    return translate(queue, address & -(uint64_t)size, size, access, &word->extent) &&
           touch(queue, run, word, &word->extent, NULL);
}

static void load(void *context)
{
    struct word *word = context;
    void *host = word->extent.host;
    word->value = word->extent.size == 8 ? atomic_load((_Atomic uint64_t *)host)
                                         : atomic_load((_Atomic uint32_t *)host);
}

static void store(void *context)
{
    const struct word *word = context;
    void *host = word->extent.host;
    if (word->extent.size == 8)
        atomic_store((_Atomic uint64_t *)host, word->value);
    else
        atomic_store((_Atomic uint32_t *)host, (uint32_t)word->value);
}

/* False if the word no longer has the value that was loaded. */
static bool replace(struct word *word, uint64_t new)
{
    void *host = word->extent.host;
    uint32_t narrow = (uint32_t)word->value;
    return word->extent.size == 8
               ? atomic_compare_exchange_strong((_Atomic uint64_t *)host, &word->value, new)
               : atomic_compare_exchange_strong((_Atomic uint32_t *)host, &narrow, (uint32_t) new);
}

bool queue_load(struct queue *queue, uint64_t address, unsigned size, uint64_t *value)
{
    struct word word;
    if (!touch_word(queue, address, size, MEMORY_READ, load, &word))
        return false;
    *value = word.value;
    return true;
}

bool queue_store(struct queue *queue, uint64_t address, unsigned size, uint64_t value)
{
    return touch_word(queue, address, size, MEMORY_WRITE, store, &(struct word){.value = value});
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

struct update {
    struct word word; /* ends up with the previous value */
    enum atomic_operation operation;
    uint64_t data, compare, sign_bit;
};

static uint64_t updated_value(const struct update *update)
{
    uint64_t old = update->word.value, data = update->data, sign_bit = update->sign_bit;
    switch (update->operation) {
    case SWAP:
        return data;
    case COMPARE_SWAP:
        return old == update->compare ? data : old;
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

static void update_word(void *context)
{
    struct update *update = CONTAINER_OF(context, struct update, word);
    do {
        load(&update->word);
    } while (!replace(&update->word, updated_value(update)));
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
    uint64_t mask = 2 * sign_bit - 1;
    struct update update = {.operation = operation,
                            .data = atomic.data & mask,
                            .compare = atomic.compare & mask,
                            .sign_bit = sign_bit};

    uint64_t since = 0;
    do {
        if (!touch_word(queue, atomic.address, size, MEMORY_WRITE, update_word, &update.word))
            return false;
        *previous = update.word.value;
        if (!atomic.loop || *previous == update.compare)
            return true;
    } while (queue_wait(queue, &since));
    return false;
}

static bool satisfies(uint64_t value, enum poll_function function, uint64_t reference)
{
    const bool outcomes[] = {
        [POLL_ALWAYS] = true,
        [POLL_LESS] = (value < reference),
        [POLL_LESS_OR_EQUAL] = (value <= reference),
        [POLL_EQUAL] = (value == reference),
        [POLL_NOT_EQUAL] = (value != reference),
        [POLL_GREATER_OR_EQUAL] = (value >= reference),
        [POLL_GREATER] = (value > reference),
    };
    return outcomes[function];
}

bool queue_poll(struct queue *queue, struct memory_poll poll)
{
    if (poll.function > POLL_GREATER)
        return queue_fail(queue, QUEUE_BAD_PACKET, "there is no comparison %u", poll.function);

    uint64_t since = 0;
    do {
        uint64_t value;
        if (!queue_load(queue, poll.address, poll.size, &value))
            return false;
        bool gives_up = poll.retries && --poll.retries == 0;
        queue_clock_catch_up(queue);
        if (satisfies(value & poll.mask, poll.function, poll.reference) || gives_up)
            return true;
    } while (queue_wait(queue, &since));
    return false;
}
