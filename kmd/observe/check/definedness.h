/* Which bytes of an allocation something has written: a bit for each. Any thread. */
#pragma once

#include "kmd/observe/check/allocations.h"

/* For a new allocation. One that stays untracked counts as written. */
void track_definedness(struct allocation *allocation);

/* The others take offsets, and ignore what lies past the allocation's end. */
static inline bool is_tracked(const struct allocation *allocation)
{
    return allocation && atomic_load_explicit(&allocation->is_tracked, memory_order_relaxed);
}

/* A quick look, which may say false of a long range that is defined. */
bool is_surely_defined(struct allocation *allocation, uint64_t offset, uint64_t size);

/* It first finds out what the host has written. */
bool has_undefined_bytes(struct allocation *allocation, uint64_t offset, uint64_t size);

void define_bytes(struct allocation *allocation, uint64_t offset, uint64_t size);

/* These two take a bit for each of at most 64 bytes, which is set if the byte is undefined. */
uint64_t undefined_bytes(const struct allocation *allocation, uint64_t offset, unsigned size);
void set_undefined_bytes(struct allocation *allocation, uint64_t offset, unsigned size,
                         uint64_t undefined);
