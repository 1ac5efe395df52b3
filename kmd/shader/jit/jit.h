/* Machine code for hot blocks, which all threads and dispatches of a GPU share. */
#pragma once

#include "kmd/shader/steps/code_cache.h"

/* NULL if memory is short, or if there is no code generator for width. Every function that
 * takes a jit accepts NULL. */
struct jit *jit_create(enum lane_width width, uint32_t hot_after);
void jit_destroy(struct jit *jit);

/* Forgets all code, as its code cache does. No thread may be using it. */
void jit_clear(struct jit *jit);

size_t jit_size(struct jit *jit);

/* A code cache's when_hot. */
step_function jit_enter_block;

/* The entry of a block that starts waves, for struct next_wave. NULL until the block is hot. */
const struct entry *jit_start_entry(const struct block *block);

/* If the host's instruction is part of a compiled access, sets pc to that of the GPU's. */
void jit_find_access(struct jit *jit, uintptr_t instruction, uint64_t *pc);
