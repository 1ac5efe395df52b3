#include "kmd/observe/timing/shadow_memory.h"

#include <stdlib.h>
#include <string.h>

#include "kmd/base/user_memory.h"
#include "kmd/base/util.h"

enum {
    PAGE_BYTES = 4096,
    KEPT_PAGES = 1024,
};

struct shadow_page {
    struct range addresses;
    struct shadow_page *next;
    _Alignas(16) uint8_t bytes[PAGE_BYTES];
};

static struct shadow_page *pop_page(struct shadow_page **list)
{
    struct shadow_page *page = *list;
    *list = page->next;
    return page;
}

static void push_page(struct shadow_page **list, struct shadow_page *page)
{
    page->next = *list;
    *list = page;
}

/* NULL if memory is short, or the program has taken the page away. */
static struct shadow_page *copy_page(struct shadow_memory *shadow, const struct memory_span *span,
                                     uint64_t address)
{
    if (!shadow->spare) {
        struct shadow_page *added = malloc(sizeof(*added));
        if (!added)
            return NULL;
        push_page(&shadow->spare, added);
        shadow->page_count++;
    }
    struct shadow_page *page = shadow->spare;
    page->addresses =
        range_intersection((struct range){address & -(uint64_t)PAGE_BYTES, PAGE_BYTES},
                           (struct range){span->start, span->size});
    const uint8_t *original = span->host + (page->addresses.start - span->start);
    if (span->is_solid)
        memcpy(page->bytes, original, page->addresses.size);
    else if (copy_from_user(page->bytes, (uintptr_t)original, page->addresses.size))
        return NULL;
    if (range_map_insert(&shadow->pages, &page->addresses))
        return NULL;
    push_page(&shadow->used, pop_page(&shadow->spare));
    return page;
}

static bool resolve(struct shader_memory *memory, uint64_t address, enum memory_access access,
                    struct memory_span *span)
{
    struct shadow_memory *shadow = CONTAINER_OF(memory, struct shadow_memory, memory);
    if (!shadow->real->resolve(shadow->real, address, access, span))
        return false;
    struct shadow_page *page = (struct shadow_page *)range_map_find(&shadow->pages, address, 1);
    if (!page && access == MEMORY_WRITE) {
        if (!(page = copy_page(shadow, span, address)))
            return false;
        span->supersedes = true;
    }
    struct range part =
        page ? page->addresses
             : range_map_gap(&shadow->pages, address, (struct range){span->start, span->size});
    span->host = page ? page->bytes : span->host + (part.start - span->start);
    span->access &= page ? ~0U : ~(unsigned)MEMORY_WRITE;
    span->start = part.start;
    span->size = part.size;
    return true;
}

void shadow_memory_init(struct shadow_memory *shadow, struct shader_memory *real)
{
    *shadow = (struct shadow_memory){.memory.resolve = resolve, .real = real};
}

static void forget_writes(struct shadow_memory *shadow, unsigned kept_pages)
{
    while (shadow->used) {
        range_map_remove(&shadow->pages, &shadow->used->addresses);
        push_page(&shadow->spare, pop_page(&shadow->used));
    }
    for (; shadow->page_count > kept_pages; shadow->page_count--)
        free(pop_page(&shadow->spare));
}

void shadow_memory_destroy(struct shadow_memory *shadow)
{
    forget_writes(shadow, 0);
}

void shadow_memory_reset(struct shadow_memory *shadow)
{
    forget_writes(shadow, KEPT_PAGES);
    uint64_t generation = atomic_load(&shadow->real->code_generation);
    shadow->memory.code_generation += generation != shadow->real_code_generation;
    shadow->real_code_generation = generation;
}
