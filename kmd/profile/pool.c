#include "kmd/profile/pool.h"

#include <stdlib.h>
#include <string.h>

struct pool {
    struct pool *next;
    max_align_t data[];
};

void *pool_allocate(struct pool **pool, size_t size, struct profile_error *error)
{
    struct pool *block = calloc(1, sizeof *block + size);
    if (!block) {
        profile_error_set(error, "out of memory");
        return NULL;
    }
    block->next = *pool;
    *pool = block;
    return block->data;
}

char *pool_copy(struct pool **pool, const char *text, struct profile_error *error)
{
    size_t size = strlen(text) + 1;
    char *copy = pool_allocate(pool, size, error);
    return copy ? memcpy(copy, text, size) : NULL;
}

void pool_free(struct pool *pool)
{
    while (pool) {
        struct pool *next = pool->next;
        free(pool);
        pool = next;
    }
}
