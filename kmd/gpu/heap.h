/*
 * The pages behind VRAM and GTT: one sparse memfd, seen by the GPU through a few large views.
 *
 * Offsets are never reused, so a stale CPU mapping cannot alias a newer buffer, and a view is
 * unmapped only when no queue can still hold a pointer into it. All but heap_enter and heap_leave
 * need the system lock.
 */
#pragma once

#include "kmd/base/descriptor.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define GPU_PAGE_SIZE ((uint64_t)4096)

struct arena;

/* A memfd that the library keeps open. The program may close the number behind its back. */
struct backing_file {
    int fd;
    ino_t inode;
};

struct heap {
    struct backing_file file; /* inode is 0 until the first allocation */
    uint64_t file_size;
    struct arena *filling;

    atomic_uint epoch;
    atomic_uint users[2];
    struct arena *retired[2];
};

struct heap_block {
    struct arena *arena;
    uint64_t offset; /* in the arena's file */
    uint64_t size;
    uint8_t *host;
};

/* Zeroed pages that cost nothing until touched. size is a multiple of the page size. */
int heap_allocate(struct heap *heap, uint64_t size, struct heap_block *block);

/* A block of another process's heap. Takes over fd. */
int heap_attach(int fd, uint64_t offset, uint64_t size, struct heap_block *block);

void heap_free(struct heap *heap, struct heap_block *block);

/* The descriptor of the file that holds block, or -EBADF if the program has closed it. */
int heap_block_fd(const struct heap_block *block);

/* Maps the start of block for the CPU. */
int heap_map(const struct heap_block *block, struct map_request *request);

/* Whether a stat result is that of some process's heap. */
bool heap_is_marked(const struct stat *status);

/* Between these two, every pointer into the heap stays safe to use. */
unsigned heap_enter(struct heap *heap);
void heap_leave(struct heap *heap, unsigned ticket);

/* In a forked child, which must not keep its parent's memory alive. */
void heap_abandon(struct heap *heap);
