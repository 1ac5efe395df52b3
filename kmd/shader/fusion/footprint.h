/* Which of a wave's registers a step reads and writes. */
#pragma once

#include "kmd/shader/wave.h"

#define WORD_AT(index) ((uint32_t)(offsetof(struct wave, scalar) + (index) * sizeof(uint32_t)))

/* Bytes of a wave. */
struct extent {
    uint32_t start, size;
};

struct footprint {
    bool is_known; /* or else it may read and write anything */
    struct extent reads[7];
    struct extent rows, words; /* that it writes; of rows, perhaps only some lanes */
};

static inline bool extent_holds(struct extent extent, uint32_t offset)
{
    return offset - extent.start < extent.size;
}

static inline struct extent words_at(unsigned index, unsigned count)
{
    return (struct extent){WORD_AT(index), count * (uint32_t)sizeof(uint32_t)};
}

/* That of a scalar operation leaves out what it writes, and may have more than it reads. */
struct footprint footprint_of(const struct step *step, unsigned lanes);

bool footprint_reads(const struct footprint *footprint, uint32_t offset);
bool footprint_writes(const struct footprint *footprint, uint32_t offset);
