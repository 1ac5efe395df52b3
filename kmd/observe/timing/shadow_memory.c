#include "kmd/observe/timing/shadow_memory.h"

#include <stdlib.h>
#include <string.h>

#include "kmd/base/hash.h"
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

/* The program may have taken its own pages away. */
static bool read_span(const struct memory_span *span, struct range addresses, void *bytes)
{
    const uint8_t *host = span->host + (addresses.start - span->start);
    return span->is_solid ? memcpy(bytes, host, addresses.size) != NULL
                          : copy_from_user(bytes, (uintptr_t)host, addresses.size) == 0;
}

bool read_gpu_memory(struct shader_memory *memory, struct range addresses, void *bytes)
{
    struct memory_span span;
    return !addresses.size || (memory->resolve(memory, addresses.start, MEMORY_READ, &span) &&
                               span.size - (addresses.start - span.start) >= addresses.size &&
                               read_span(&span, addresses, bytes));
}

static struct range page_within(const struct memory_span *span, uint64_t address)
{
    return range_intersection((struct range){address & -(uint64_t)PAGE_BYTES, PAGE_BYTES},
                              (struct range){span->start, span->size});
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
    page->addresses = page_within(span, address);
    if (!read_span(span, page->addresses, page->bytes) ||
        range_map_insert(&shadow->pages, &page->addresses))
        return NULL;
    push_page(&shadow->used, pop_page(&shadow->spare));
    return page;
}

static bool overlap(struct range a, struct range b)
{
    return a.size && b.size && a.start < range_end(&b) && b.start < range_end(&a);
}

/* Makes the span one page of the filling. Returns whether a true range has a part in it. */
static bool turn_to_filling(struct shadow_memory *shadow, struct memory_span *span,
                            uint64_t address)
{
    struct range page = page_within(span, address);
    *span = (struct memory_span){page.start,
                                 page.size,
                                 shadow->fillings[shadow->filling] +
                                     page.start % (FILLING_BYTES - PAGE_BYTES),
                                 span->access,
                                 .is_solid = true,
                                 .place = span->place};
    return overlap(page, shadow->true_ranges[0]) || overlap(page, shadow->true_ranges[1]);
}

static bool restore_true_ranges(struct shadow_memory *shadow, struct shadow_page *page)
{
    for (size_t i = 0; i < ARRAY_SIZE(shadow->true_ranges); i++) {
        if (!overlap(page->addresses, shadow->true_ranges[i]))
            continue;
        struct range part = range_intersection(page->addresses, shadow->true_ranges[i]);
        if (!read_gpu_memory(shadow->real, part,
                             page->bytes + (part.start - page->addresses.start)))
            return false;
    }
    return true;
}

static bool resolve(struct shader_memory *memory, uint64_t address, enum memory_access access,
                    struct memory_span *span)
{
    struct shadow_memory *shadow = CONTAINER_OF(memory, struct shadow_memory, memory);
    if (!shadow->real->resolve(shadow->real, address, access, span))
        return false;
    struct shadow_page *page = (struct shadow_page *)range_map_find(&shadow->pages, address, 1);
    bool is_mixed = shadow->filling != NOT_FILLED && access != MEMORY_EXECUTE &&
                    turn_to_filling(shadow, span, address);
    if (!page && (access == MEMORY_WRITE || is_mixed)) {
        if (!(page = copy_page(shadow, span, address)) ||
            (is_mixed && !restore_true_ranges(shadow, page)))
            return false;
        span->supersedes = true;
    }
    struct range part =
        page ? page->addresses
             : range_map_gap(&shadow->pages, address, (struct range){span->start, span->size});
    span->host = page ? page->bytes : span->host + (part.start - span->start);
    span->access &= page ? ~0U : ~(unsigned)MEMORY_WRITE;
    if (access == MEMORY_EXECUTE) /* or loads might find it, where they are to read a filling */
        span->access = MEMORY_EXECUTE;
    span->start = part.start;
    span->size = part.size;
    return true;
}

void shadow_memory_init(struct shadow_memory *shadow, struct shader_memory *real)
{
    *shadow =
        (struct shadow_memory){.memory.resolve = resolve, .real = real, .filling = NOT_FILLED};
    for (size_t i = 0; i < FILLING_BYTES; i++)
        shadow->fillings[FILLED_WITH_NOISE][i] = (uint8_t)scramble(i + 1);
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
