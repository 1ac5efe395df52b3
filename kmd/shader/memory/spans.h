/* From GPU addresses to host memory, through one thread's cache of the address space's spans. */
#pragma once

#include <stddef.h>

#include "kmd/shader/isa/hints.h"
#include "kmd/shader/shader.h"

enum {
    RECENT_SPANS = 64,
    SPAN_SITES = 512,
    HISTORY_WAVES = 32,
};

enum site_use {
    SITE_READS,
    SITE_WRITES,
    SITE_READS_AROUND, /* whole vectors, beyond what the lanes name */
    SITE_USES
};

/* An access's place in a span cache. */
struct site {
    uint16_t number;
    uint16_t use; /* enum site_use */
};

/*
 * Each access in the code has a site, which holds the span that served it last. Sites are shared
 * once there are more accesses than that, so each use has a table of its own.
 */
struct span_cache {
    struct memory_span sites[SITE_USES][SPAN_SITES];
    struct shader_memory *memory;
    uint64_t generation;
    uint64_t missed_address; /* these two are how machine code asks for a site to be filled */
    struct site missed_site;
    struct memory_span recent[RECENT_SPANS];
    unsigned recent_count; /* that were ever added */
    uint16_t filled[SITE_USES * SPAN_SITES];
    unsigned filled_count;
    /* The low word of where each wave of a workgroup last went, from which machine code foresees
     * the next. */
    uint32_t last_pointers[SPAN_SITES][HISTORY_WAVES];
};

void span_cache_clear(struct span_cache *cache);

/* Forgets everything if the mappings have changed. */
ALWAYS_INLINE void span_cache_refresh(struct span_cache *cache)
{
    if (unlikely(cache->generation != atomic_load(&cache->memory->mapping_generation)))
        span_cache_clear(cache);
}

/* The span that holds address and allows access, or NULL. It lasts until the next search. */
const struct memory_span *search_spans(struct span_cache *cache, uint64_t address,
                                       enum memory_access access);

/* The same, for what a site does. */
const struct memory_span *search_spans_for(struct span_cache *cache, uint64_t address,
                                           enum site_use use);

/* The same, and the site remembers it. */
const struct memory_span *fill_site(struct span_cache *cache, struct site site, uint64_t address);

ALWAYS_INLINE const struct memory_span *span_at(const struct span_cache *cache, struct site site)
{
    return &cache->sites[site.use][site.number];
}

ALWAYS_INLINE const struct memory_span *find_span(struct span_cache *cache, struct site site,
                                                  uint64_t address)
{
    const struct memory_span *span = span_at(cache, site);
    return likely(address - span->start < span->size) ? span : fill_site(cache, site, address);
}

/* NULL unless span, which holds address or is NULL, holds all size bytes. */
ALWAYS_INLINE uint8_t *host_address(const struct memory_span *span, uint64_t address, uint64_t size)
{
    if (!span || span->size - (address - span->start) < size)
        return NULL;
    return span->host + (address - span->start);
}

/* The way back. False if the cache has given out no such memory. */
bool find_gpu_address(const struct span_cache *cache, uintptr_t host, uint64_t *address);

/* What an access to address fails with. */
struct shader_result memory_fault(uint64_t address, enum memory_access access);
