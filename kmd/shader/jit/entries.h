/*
 * An entry is a way into machine code: a place in a block, and the rows that are affine on arrival.
 * One place can have several, so what is affine stays known from one trace to the next.
 */
#pragma once

#include "kmd/shader/jit/liveness.h"
#include "kmd/shader/wave/affine_rows.h"

enum {
    MAX_AFFINE_ROWS = 64
};

struct position {
    struct block *block; /* an analysed one */
    size_t step;         /* the first of an instruction */
};

struct entry {
    _Atomic(const void *) code; /* machine code jumps through this, with the entry in a register */
    struct step step;           /* the way in for steps, and the way out while there is no code */
    struct position position;
    const struct affine_rows *affine;
    unsigned version; /* how many traces from this entry a wave has failed to get here */
    atomic_uint runs_until_hot;
    struct entry *next; /* of its block */
};

/* Affine rows that are being put together. */
struct affine_list {
    size_t count;
    struct affine_row rows[MAX_AFFINE_ROWS];
};

struct entry_maker {
    struct code_arena *arena;
    const void *no_code; /* leaves machine code for the entry's step */
    step_function *run;
    uint32_t hot_after;
};

/* Finds or adds one. It may know less than wanted, once the place has many. NULL if memory is
 * short. */
struct entry *find_entry(const struct entry_maker *maker, struct position position,
                         struct affine_list *wanted);

/* Adds the one for waves that fail a guard of entry's code. */
struct entry *add_next_version(const struct entry_maker *maker, const struct entry *entry);

/* What affine says of row, or NULL. */
const struct affine_row *find_affine_row(const struct affine_row rows[], size_t count,
                                         unsigned row);
