/* Memory that is all freed at once. Its owner does the locking. */
#pragma once

#include <stddef.h>

struct code_arena {
    struct arena_chunk *chunks;
    size_t room; /* left in the first */
    size_t size; /* of all that it has given out */
};

/* Zeroed, or NULL. */
void *code_arena_allocate(struct code_arena *arena, size_t size);
void code_arena_free(struct code_arena *arena);
