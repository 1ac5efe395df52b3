/* One engine's translated blocks, by address and mode. */
#pragma once

#include "kmd/shader/wave.h"

struct code_cache {
    struct block *blocks; /* an open-addressed table */
    size_t capacity, count;
    size_t bytes;
    uint64_t generation;
    struct translator *translator;
    struct fuser *fuser;
};

/* The block at pc for the wave's size and mode. NULL once the wave has failed for want of it. */
struct step *find_block(struct wave *wave, uint64_t pc);

/* The name and encoding of the instruction at pc, for an error message. */
void describe_instruction(struct engine *engine, uint64_t pc, char *text, size_t size);

/* Drops all blocks if the code may have changed or they take too much memory; true if it did. */
bool code_cache_refresh(struct code_cache *cache, uint64_t generation);

void code_cache_destroy(struct code_cache *cache);
