#include "kmd/shader/steps/arena.h"

#include <stdlib.h>
#include <string.h>

#include "kmd/base/util.h"

#define CHUNK_SIZE (96 * KIB)

struct arena_chunk {
    struct arena_chunk *next;
    max_align_t bytes[];
};

void *code_arena_allocate(struct code_arena *arena, size_t size)
{
    size = round_up(size, sizeof(max_align_t));
    if (!arena->chunks || size > arena->room) {
        size_t room = max_u64(size, CHUNK_SIZE);
        struct arena_chunk *chunk = malloc(sizeof(*chunk) + room);
        if (!chunk)
            return NULL;
        chunk->next = arena->chunks;
        arena->chunks = chunk;
        arena->room = room;
    }
    arena->room -= size;
    arena->size += size;
    return memset((char *)arena->chunks->bytes + arena->room, 0, size);
}

void code_arena_free(struct code_arena *arena)
{
    while (arena->chunks) {
        struct arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        free(chunk);
    }
    *arena = (struct code_arena){0};
}
