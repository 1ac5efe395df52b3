/* The program's allocations, at the exact sizes that it asked its runtime for. Any thread. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "kmd/base/range_map.h"
#include "kmd/observe/tool_hooks.h"

struct allocation {
    struct range range; /* with the gap that follows it */
    uint64_t size;
    enum allocation_kind kind;
    atomic_bool is_freed, is_awaited;
    void *guard; /* addresses before it that are kept empty, or NULL */
    /* See definedness.h. */
    _Atomic uint64_t *defined_bits;
    _Atomic uint64_t defined_prefix; /* so many bytes at its start are known to be */
    atomic_bool is_tracked, was_written;
    uint64_t mark_seed;           /* see host_writes.h */
    _Atomic uint64_t last_writer; /* the serial of a dispatch: see may_skip_read */
    struct allocation *next_retired;
};

/* An allocation and its gap, or all that lies between two. */
struct zone {
    struct range range;
    struct allocation *allocation; /* or NULL */
};

/* Fills in the hooks that keep the list. */
void allocations_start(struct tool_hooks *hooks, bool tracks_definedness);

/* An allocation that is found between these two stays in memory until the second. */
void allocations_pin(void);
void allocations_unpin(void);

/* Changes whenever a zone does. */
uint64_t allocations_generation(void);

struct zone zone_at(uint64_t address);

/* As in "0 bytes after a 4000-byte allocation". False if none is near, alive or lately freed. */
bool describe_address(uint64_t address, char *text, size_t capacity);
