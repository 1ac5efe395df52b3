#include "kmd/shader/memory/spans.h"

#include "kmd/base/util.h"

static struct memory_span *filled_span(const struct span_cache *cache, unsigned i)
{
    unsigned place = cache->filled[i];
    return (struct memory_span *)&cache->sites[place / SPAN_SITES][place % SPAN_SITES];
}

void span_cache_clear(struct span_cache *cache)
{
    cache->generation = atomic_load(&cache->memory->mapping_generation);
    for (unsigned i = 0; i < cache->filled_count; i++)
        filled_span(cache, i)->size = 0;
    cache->filled_count = cache->recent_count = 0;
}

const struct memory_span *search_spans(struct span_cache *cache, uint64_t address,
                                       enum memory_access access)
{
    for (size_t i = 0; i < min_u64(cache->recent_count, RECENT_SPANS); i++) {
        const struct memory_span *span = &cache->recent[i];
        if (address - span->start < span->size && span->access & access)
            return span;
    }
    struct memory_span span;
    if (!cache->memory->resolve(cache->memory, address, access, &span))
        return NULL;
    if (span.supersedes)
        span_cache_clear(cache);
    /* The address space must see each first fetch, to know which mappings hold code. */
    if (access != MEMORY_EXECUTE)
        span.access &= ~(unsigned)MEMORY_EXECUTE;
    struct memory_span *kept = &cache->recent[cache->recent_count++ % RECENT_SPANS];
    *kept = span;
    return kept;
}

const struct memory_span *search_spans_for(struct span_cache *cache, uint64_t address,
                                           enum site_use use)
{
    const struct memory_span *span =
        search_spans(cache, address, use == SITE_WRITES ? MEMORY_WRITE : MEMORY_READ);
    return span && (span->is_solid || use != SITE_READS_AROUND) ? span : NULL;
}

const struct memory_span *fill_site(struct span_cache *cache, struct site site, uint64_t address)
{
    const struct memory_span *span = search_spans_for(cache, address, site.use);
    if (!span)
        return NULL;
    struct memory_span *kept = &cache->sites[site.use][site.number];
    if (kept->size == 0)
        cache->filled[cache->filled_count++] = (uint16_t)(site.use * SPAN_SITES + site.number);
    *kept = *span;
    return kept;
}

bool find_gpu_address(const struct span_cache *cache, uintptr_t host, uint64_t *address)
{
    for (unsigned i = 0; i < cache->filled_count; i++) {
        const struct memory_span *span = filled_span(cache, i);
        *address = span->start + (host - (uintptr_t)span->host);
        if (host - (uintptr_t)span->host < span->size)
            return true;
    }
    return false;
}

struct shader_result memory_fault(uint64_t address, enum memory_access access)
{
    uint64_t top = address >> 48;
    bool in_aperture = top == 0 || top == 0xffff;
    return (struct shader_result){
        .status = in_aperture ? SHADER_MEMORY_FAULT : SHADER_APERTURE_VIOLATION,
        .fault_address = address,
        .fault_access = access,
    };
}
