/*
 * The program's latest calls of mmap and munmap. libc maps and unmaps malloc's pages unseen, so
 * only of a page that the program mapped itself can it be known that it is still the same page.
 */
#pragma once

#include "kmd/base/range_map.h"

#include <stdatomic.h>
#include <stdbool.h>

#define MMAP_LOG_SIZE 1024

struct mmap_log {
    _Atomic uint64_t length; /* counts every call; the entries wrap */
    _Atomic uint64_t entries[MMAP_LOG_SIZE];
};

enum mmap_log_call {
    MMAP_LOG_UNMAP,
    MMAP_LOG_MAP,
};

/* Takes no lock, as an allocator may be holding its own. */
void mmap_log_add(struct mmap_log *log, enum mmap_log_call call, struct range pages);

/* Whether the page was mapped before the log had that length, and left alone since. */
bool mmap_log_is_untouched(const struct mmap_log *log, uint64_t page, uint64_t length);
