#include "kmd/observe/check/definedness.h"

#include <stdlib.h>

#include "kmd/base/util.h"
#include "kmd/observe/check/host_writes.h"

enum {
    WORD_BYTES = 64, /* that one word of bits describes */
    SHORT_RANGE = 1024,
};

void track_definedness(struct allocation *allocation)
{
    if (!watch_host_writes(allocation))
        return;
    allocation->defined_bits =
        calloc(div_round_up(allocation->size, WORD_BYTES), sizeof *allocation->defined_bits);
    allocation->is_tracked = allocation->defined_bits != NULL;
}

static uint64_t size_within(const struct allocation *allocation, uint64_t offset, uint64_t size)
{
    return min_u64(size, subtract_or_zero(allocation->size, offset));
}

/* A run of bytes that one word describes. */
struct part {
    _Atomic uint64_t *word;
    unsigned shift, size;
    uint64_t mask;
};

static inline struct part part_at(const struct allocation *allocation, uint64_t offset,
                                  uint64_t size)
{
    unsigned shift = offset % WORD_BYTES;
    size = min_u64(size, WORD_BYTES - shift);
    return (struct part){&allocation->defined_bits[offset / WORD_BYTES], shift, (unsigned)size,
                         low_mask(size) << shift};
}

#define FOR_EACH_PART(part, done, allocation, offset, size)                                        \
    for (uint64_t done = 0, part##_total = size_within(allocation, offset, size);                  \
         done < part##_total &&                                                                    \
         ((part) = part_at(allocation, (offset) + done, part##_total - done), true);               \
         done += (part).size)

static inline uint64_t missing_bits(struct part part)
{
    return ~atomic_load_explicit(part.word, memory_order_relaxed) & part.mask;
}

static inline void define_bits(struct part part, uint64_t bits_to_set)
{
    if (bits_to_set == UINT64_MAX)
        atomic_store_explicit(part.word, UINT64_MAX, memory_order_relaxed);
    else if (missing_bits(part) & bits_to_set)
        atomic_fetch_or(part.word, bits_to_set);
}

static void note_write(struct allocation *allocation)
{
    if (!atomic_load_explicit(&allocation->was_written, memory_order_relaxed))
        allocation->was_written = true;
}

void define_bytes(struct allocation *allocation, uint64_t offset, uint64_t size)
{
    struct part part;
    note_write(allocation);
    FOR_EACH_PART (part, done, allocation, offset, size) {
        define_bits(part, part.mask);
    }
}

uint64_t undefined_bytes(const struct allocation *allocation, uint64_t offset, unsigned size)
{
    uint64_t undefined = 0;
    struct part part;
    FOR_EACH_PART (part, done, allocation, offset, size) {
        undefined |= missing_bits(part) >> part.shift << done;
    }
    return undefined;
}

void set_undefined_bytes(struct allocation *allocation, uint64_t offset, unsigned size,
                         uint64_t undefined)
{
    struct part part;
    if (~undefined & low_mask(size))
        note_write(allocation);
    FOR_EACH_PART (part, done, allocation, offset, size) {
        uint64_t cleared = undefined >> done << part.shift & part.mask;
        define_bits(part, part.mask & ~cleared);
        if (cleared & ~missing_bits(part))
            atomic_fetch_and(part.word, ~cleared);
        if (cleared && offset < allocation->defined_prefix)
            allocation->defined_prefix = offset / WORD_BYTES * WORD_BYTES;
    }
}

static inline bool lacks_bits(const struct allocation *allocation, uint64_t offset, uint64_t size)
{
    struct part part;
    FOR_EACH_PART (part, done, allocation, offset, size) {
        if (missing_bits(part))
            return true;
    }
    return false;
}

static bool is_in_prefix(const struct allocation *allocation, uint64_t end)
{
    return end <= atomic_load_explicit(&allocation->defined_prefix, memory_order_relaxed);
}

bool is_surely_defined(struct allocation *allocation, uint64_t offset, uint64_t size)
{
    if (is_in_prefix(allocation, offset + size))
        return true;
    uint64_t known = allocation->defined_prefix, prefix = known;
    while (prefix < allocation->size && !lacks_bits(allocation, prefix, WORD_BYTES))
        prefix += WORD_BYTES;
    if (prefix != known)
        atomic_compare_exchange_strong(&allocation->defined_prefix, &known, prefix);
    return offset + size <= prefix ||
           (size <= SHORT_RANGE && !lacks_bits(allocation, offset, size));
}

bool has_undefined_bytes(struct allocation *allocation, uint64_t offset, uint64_t size)
{
    if (is_in_prefix(allocation, offset + size) || !lacks_bits(allocation, offset, size))
        return false;
    notice_host_writes(allocation, offset, size_within(allocation, offset, size));
    return lacks_bits(allocation, offset, size);
}
