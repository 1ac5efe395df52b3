/* Allocations that are freed together. An empty pool is a NULL pointer. */
#pragma once

#include "kmd/profile/profile.h"

#include <stddef.h>

struct pool;

/* These return NULL with error filled when memory runs out. New memory is zero. */
void *pool_allocate(struct pool **pool, size_t size, struct profile_error *error);
char *pool_copy(struct pool **pool, const char *text, struct profile_error *error);

void pool_free(struct pool *pool);
