/* Registers chosen at run time. Out of range, a read gives the first and a write is dropped. */
#include <string.h>

#include "kmd/shader/steps/functions.h"

static uint32_t *first_word(struct wave *wave, struct operand operand, uint64_t skip)
{
    unsigned index = operand.index + (unsigned)skip;
    return is_row(operand) ? row_at(wave, index) : &wave->scalar[index];
}

struct step *run_read_indexed(struct wave *wave, struct step *step)
{
    const struct ir_op *op = &step->op;
    uint64_t number = scalar_source_pair(wave, op, 1);
    bool in_range = number + op->dst.words <= op->src[0].words;
    memcpy(first_word(wave, op->dst, 0), first_word(wave, op->src[0], in_range ? number : 0),
           sizeof(uint32_t) * op->dst.words * (is_row(op->dst) ? wave->lanes : 1));
    return next_step(wave, step);
}

struct step *run_write_indexed(struct wave *wave, struct step *step)
{
    const struct ir_op *op = &step->op;
    uint64_t number = scalar_source_pair(wave, op, 1), words = op->src[0].words;
    for (uint64_t word = 0; word < words && number + words <= op->dst.words; word++) {
        FOR_EACH_LANE_IN (lane, is_row(op->dst) ? active_lanes(wave, op) : 1) {
            first_word(wave, op->dst, number + word)[lane] =
                first_word(wave, op->src[0], word)[lane];
        }
    }
    return next_step(wave, step);
}
