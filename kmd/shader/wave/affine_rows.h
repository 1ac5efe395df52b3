/*
 * An affine row is one word, its base, plus an offset for each lane that is known when code is
 * compiled. Machine code keeps only the base, and leaves the row itself unwritten.
 */
#pragma once

#include "kmd/shader/wave/operands.h"

struct lane_pattern {
    uint32_t offsets[MAX_LANES]; /* the least is zero */
    uint32_t range;              /* the greatest */
};

/* In the order of their rows. */
struct affine_rows {
    size_t count;
    struct affine_row {
        uint16_t row;
        bool is_constant; /* or else its base is in the wave */
        uint32_t base;
        const struct lane_pattern *pattern;
    } rows[];
};

static inline uint32_t affine_base(const struct wave *wave, const struct affine_row *affine)
{
    return affine->is_constant ? affine->base : wave->affine_bases[affine->row - ROW_VGPR];
}

/* Makes every row hold its value, as steps and inspectors expect. */
static inline void write_affine_rows(struct wave *wave)
{
    const struct affine_rows *unwritten = wave->unwritten;
    for (size_t i = 0; unwritten && i < unwritten->count; i++) {
        const struct affine_row *affine = &unwritten->rows[i];
        const uint32_t *restrict offsets = affine->pattern->offsets;
        uint32_t *restrict row = row_at(wave, affine->row);
        uint32_t base = affine_base(wave, affine);
        for (size_t half = 0; half < wave->lanes; half += HALF_LANES)
            for (size_t lane = 0; lane < HALF_LANES; lane++)
                row[half + lane] = base + offsets[half + lane];
    }
    wave->unwritten = NULL;
}
