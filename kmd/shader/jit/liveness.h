/* Which registers a wave may still read. Machine code writes back no others. */
#pragma once

#include "kmd/shader/steps/arena.h"
#include "kmd/shader/steps/code_cache.h"

/*
 * A write under EXEC replaces only the active lanes, so a row is live or dead in those, and in the
 * others, by itself.
 */
struct live_set {
    uint64_t scalars[SCALAR_COUNT / 64];
    uint64_t active[VECTOR_REGISTERS / 64], inactive[VECTOR_REGISTERS / 64];
};

static inline bool has_bit(const uint64_t bits[], unsigned index)
{
    return bits[index / 64] >> index % 64 & 1;
}

/* What the compiler keeps for a block. All but from_steps is under its lock. */
struct compiled_block {
    _Atomic(struct entry *) from_steps;
    struct entry *entries;
    struct live_set live_in;
    struct block *successors[2]; /* of its branch and its jump; NULL if unknown */
    struct block *next_to_analyse, *previous_to_analyse;
};

struct code_reader {
    struct code_cache *cache;
    struct span_cache *spans;
    struct code_arena *arena;
};

/* The block's record, with its liveness and successors. NULL if memory is short. */
struct compiled_block *analyse_block(const struct code_reader *reader, struct block *block);

/* Fills in what is live before each of an analysed block's steps. */
void find_live_sets(const struct block *block, struct live_set before[]);
