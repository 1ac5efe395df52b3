/* The memory steps that go lane by lane, and so can do anything. */
#pragma once

#include "kmd/shader/memory/addressing.h"
#include "kmd/shader/memory/untorn.h"
#include "kmd/shader/steps/step.h"
#include "kmd/shader/wave/lockstep.h"

/* False if the wave must first give up its turn. */
ALWAYS_INLINE bool begin_access(struct wave *wave, const struct step *step)
{
    wave->pc = step->op.pc;
    return likely(lockstep_allows(wave, &step->op));
}

/* Does step's load or store for these lanes, and goes on. */
struct step *transfer_lanes(struct wave *wave, struct step *step, uint64_t lanes);

/* Stores a lane's registers to memory, or loads them from it. */
ALWAYS_INLINE void move_item(uint32_t *lane, size_t row_words, uint8_t *memory,
                             enum transfer transfer, size_t size)
{
    typedef uint16_t loose_u16 __attribute__((aligned(1), may_alias));
    uint32_t item[4];
    if (transfer == TRANSFER_STORE) {
        for (size_t word = 0; 4 * word < size; word++)
            item[word] = lane[word * row_words];
        if (size == 1)
            *memory = (uint8_t)item[0];
        else if (size == 2)
            *(loose_u16 *)memory = (uint16_t)item[0];
        else
            store_untorn(memory, item, size);
        return;
    }
    uint32_t sign = transfer == TRANSFER_LOAD_SIGNED ? 1U << (8 * size - 1) % 32 : 0;
    if (size < 4)
        item[0] = ((size == 1 ? *memory : *(const loose_u16 *)memory) ^ sign) - sign;
    else
        load_untorn(item, memory, size);
    for (size_t word = 0; 4 * word < size; word++)
        lane[word * row_words] = item[word];
}

ALWAYS_INLINE uint32_t *data_rows(struct wave *wave, const struct step *step,
                                  enum transfer transfer)
{
    return transfer == TRANSFER_STORE ? source_row(wave, &step->op, ACCESS_DATA)
                                      : result_row(wave, &step->op);
}
