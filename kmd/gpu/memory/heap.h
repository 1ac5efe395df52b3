/*
 * The pages behind VRAM and GTT: sparse memfds, seen by the GPU through a few large views.
 *
 * Offsets are never reused, so a stale CPU mapping cannot alias a newer buffer. A block is freed
 * only once no address space maps it, and by then no queue has a pointer into it. Each function
 * needs the system lock.
 */
#pragma once

#include "kmd/base/descriptor.h"
#include "kmd/gpu/memory/heap_file.h"
#include "kmd/gpu/memory/memory_watch.h"

#include <stdbool.h>
#include <stdint.h>

/* The unit of GPU address spaces and of faults. Buffers are made of host pages, which may be
 * larger. */
#define GPU_PAGE_SIZE ((uint64_t)4096)

struct arena;

struct heap {
    struct heap_files files;
    struct arena *filling;
    uint64_t live_bytes; /* of its own blocks */
    bool has_reported_limit;
    struct memory_watch watch;
};

/* One more host page follows each block, for the record that describes it to other processes. */
struct heap_block {
    struct arena *arena;
    uint64_t offset; /* in the arena's file */
    uint64_t size;
    uint8_t *host;
};

void heap_init(struct heap *heap);

/*
 * Zeroed pages that cost nothing until touched. size is a multiple of the host's page size. The
 * live blocks together must fit the limit on file size (ulimit -f).
 */
int heap_allocate(struct heap *heap, uint64_t size, struct heap_block *block);

/* A block of another process's heap. Takes over fd. */
int heap_attach(struct heap *heap, int fd, uint64_t offset, uint64_t size,
                struct heap_block *block);

void heap_free(struct heap *heap, struct heap_block *block);

/* The descriptor of the file that holds block, which is then kept for it; or -1 if it is gone. */
int heap_block_fd(const struct heap_block *block);

/* Maps the start of block for the CPU. */
int heap_map(const struct heap_block *block, struct map_request *request);

static inline bool heap_is_marked(const struct stat *status)
{
    return heap_mode_is_marked(status->st_mode, status->st_nlink);
}
