#include "kmd/shader/jit/code_memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "kmd/base/host_pages.h"
#include "kmd/base/util.h"

#define REGION_SIZE MIB
#define CACHE_LINE 64

struct code_region {
    struct code_region *next;
    void *start;
    size_t size;
};

static int add_region(struct code_memory *memory, size_t size)
{
    struct code_region *region = malloc(sizeof(*region));
    void *start = region
                      ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                      : MAP_FAILED;
    if (start == MAP_FAILED) {
        free(region);
        return -1;
    }
    *region = (struct code_region){memory->regions, start, size};
    memory->regions = region;
    memory->next = start;
    memory->end = memory->next + size;
    return 0;
}

const uint8_t *install_code(struct code_memory *memory, const uint8_t *bytes, size_t size)
{
    /* UBSan reads the bytes before a function that is called by pointer. */
    size_t length = round_up(CACHE_LINE + size, host_page_size());
    if ((size_t)(memory->end - memory->next) < length &&
        add_region(memory, max_u64(length, REGION_SIZE)) != 0)
        return NULL;
    /* Pieces that all began with their page would crowd into a few sets of the CPU's caches. */
    size_t spare_lines = (length - size) / CACHE_LINE;
    uint8_t *pages = memory->next,
            *copy = pages + (1 + memory->pieces++ * (size_t)29 % spare_lines) * CACHE_LINE;
    memcpy(copy, bytes, size);
    __builtin___clear_cache((char *)copy, (char *)copy + size);
    if (mprotect(pages, length, PROT_READ | PROT_EXEC) != 0)
        return NULL;
    memory->next += length;
    memory->size += length;
    return copy;
}

void free_code_memory(struct code_memory *memory)
{
    while (memory->regions) {
        struct code_region *region = memory->regions;
        memory->regions = region->next;
        munmap(region->start, region->size);
        free(region);
    }
    *memory = (struct code_memory){0};
}
