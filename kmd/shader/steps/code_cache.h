/* Translated blocks, which all threads and dispatches of a GPU share. Any thread may call these. */
#pragma once

#include "kmd/shader/steps/observer.h"
#include "kmd/shader/translate/start.h"

struct block_key {
    uint64_t pc;
    uint32_t mode;
    uint32_t lanes;
    uint64_t start; /* zero, or what tells one struct wave_start from the others */
};

struct block {
    struct block_key key;
    struct block *next_in_bucket;
    atomic_uint runs_until_hot;
    step_function *when_hot;
    _Atomic(struct compiled_block *) compiled; /* whatever when_hot makes of it */
    size_t step_count;
    struct step steps[]; /* the first only counts the block's runs */
};

struct code_cache_config {
    const struct isa *isa;
    enum lane_width width;
    bool exact_arithmetic;
    struct observer_list observers;
    bool shuffles;
    /* Runs in the place of a block's first step, from its hot_after-th run on. It may be NULL. */
    step_function *when_hot;
    uint32_t hot_after;
};

/* NULL if memory is short. */
struct code_cache *code_cache_create(const struct code_cache_config *config);
void code_cache_destroy(struct code_cache *cache);

/* Forgets all blocks. No thread may be using it. */
void code_cache_clear(struct code_cache *cache);

size_t code_cache_size(struct code_cache *cache);

/* Finds or translates a block, with start's IR first if key.start is set. NULL with failure filled
 * in. */
struct block *find_block(struct code_cache *cache, struct span_cache *spans, struct block_key key,
                         const struct wave_start *start, struct shader_result *failure);

/* The block at pc, for the wave's size and mode. NULL once the wave has failed for want of it. */
struct block *find_block_for(struct wave *wave, uint64_t pc);
