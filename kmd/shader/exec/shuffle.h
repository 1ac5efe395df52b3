/* A seeded random order for workgroups and waves, and garbage for what they start with. */
#pragma once

#include "kmd/shader/exec/grid.h"

enum {
    SHUFFLE_WINDOW = 256,  /* workgroups */
    SHUFFLED_RESIDENTS = 8 /* workgroups that take turns */
};

struct shuffle {
    uint64_t random;
    uint8_t order[SHUFFLE_WINDOW];
};

/* The workgroup that starts at this position. Positions must be asked for in order. */
uint64_t shuffled_workgroup(struct shuffle *shuffle, const struct grid *grid, uint64_t position);

/* One that can run, with the length of its turn set; or NULL. */
struct wave *choose_wave(struct shuffle *shuffle, struct workgroup *workgroup);

/* For a wave that has just been started. The first of a workgroup also fills its LDS. */
void fill_with_garbage(struct shuffle *shuffle, struct wave *wave, const struct grid *grid);
