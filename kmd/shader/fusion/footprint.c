#include "kmd/shader/fusion/footprint.h"

#include "kmd/shader/lanes/lanes.h"

static struct extent rows_at(uint32_t row, unsigned count, unsigned lanes)
{
    return (struct extent){row, count * lanes * (uint32_t)sizeof(uint32_t)};
}

static struct footprint of_access(const struct step *step, unsigned lanes)
{
    const struct access *access = &step->access;
    unsigned words = (unsigned)div_round_up(access->size, 4);
    struct footprint footprint = {
        true, .reads = {words_at(access->base, access->space == SPACE_BUFFER ? 4 : 2),
                        words_at(access->scalar_offset, 1)}};
    if (step->role == ROLE_SCALAR_LOAD) {
        footprint.words = words_at(step->dst, words);
        return footprint;
    }
    footprint.reads[2] = words_at(step->mask, 2);
    footprint.reads[3] = words_at(CODE_FLAT_SCRATCH, 2);
    footprint.reads[4] = rows_at(step->src[0], 1, lanes);
    footprint.reads[5] = rows_at(access->upper, 1, lanes);
    if (access->transfer == TRANSFER_STORE)
        footprint.reads[6] = rows_at(step->src[1], words, lanes);
    else
        footprint.rows = rows_at(step->dst, words, lanes);
    return footprint;
}

static struct footprint of_kernel(const struct step *step, unsigned lanes)
{
    const struct kernel_shape *shape = &kernel_shapes[step->role - ROLE_KERNEL];
    unsigned mask_words = lanes / HALF_LANES;
    struct footprint footprint = {
        true,
        .reads = {[3] = words_at(step->flag_in, mask_words), words_at(step->mask, mask_words)},
        .rows = rows_at(step->dst, shape->dst_words, lanes),
        .words = words_at(step->flag_out, mask_words),
    };
    for (unsigned n = 0; n < 3; n++)
        footprint.reads[n] = step->src[n] < SCALAR_COUNT
                                 ? words_at(step->src[n], shape->src_words[n])
                                 : rows_at(step->src[n], shape->src_words[n], lanes);
    return footprint;
}

struct footprint footprint_of(const struct step *step, unsigned lanes)
{
    if (step->role == ROLE_TRANSFER || step->role == ROLE_SCALAR_LOAD)
        return of_access(step, lanes);
    if (step->role >= ROLE_KERNEL && step->role < ROLE_WITH_DATA)
        return of_kernel(step, lanes);
    if (step->role >= ROLE_SCALAR && step->role < ROLE_KERNEL)
        return (struct footprint){true,
                                  .reads = {words_at(step->src[0], 2), words_at(step->src[1], 2),
                                            words_at(SCALAR_SCC, 1)}};
    return (struct footprint){0};
}

bool footprint_reads(const struct footprint *footprint, uint32_t offset)
{
    for (size_t n = 0; n < ARRAY_SIZE(footprint->reads); n++)
        if (extent_holds(footprint->reads[n], offset))
            return true;
    return false;
}

bool footprint_writes(const struct footprint *footprint, uint32_t offset)
{
    return extent_holds(footprint->rows, offset) || extent_holds(footprint->words, offset);
}
