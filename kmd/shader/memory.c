#include "kmd/shader/memory.h"

#include <string.h>

const struct memory_span *search_spans(struct engine *engine, uint64_t address,
                                       enum memory_access access, uint8_t *hint)
{
    for (unsigned i = 0; i < CACHED_SPANS; i++) {
        const struct memory_span *span = &engine->spans[i];
        if (address - span->start < span->size && (span->access & access) == access) {
            *hint = (uint8_t)i;
            return span;
        }
    }
    struct shader_memory *memory = engine->core->config.memory;
    struct memory_span span;
    if (!memory->resolve(memory, address, access, &span))
        return NULL;
    /* The address space must see each first fetch, to know which mappings hold code. */
    if (access != MEMORY_EXECUTE)
        span.access &= ~(unsigned)MEMORY_EXECUTE;
    *hint = (uint8_t)(engine->next_span++ % CACHED_SPANS);
    engine->spans[*hint] = span;
    return &engine->spans[*hint];
}

struct step *memory_fault(struct wave *wave, const struct step *step, uint64_t address,
                          enum memory_access access)
{
    uint64_t top = address >> 48;
    bool in_aperture = top == 0 || top == 0xffff;
    return wave_fail(wave, step,
                     (struct shader_result){
                         .status = in_aperture ? SHADER_MEMORY_FAULT : SHADER_APERTURE_VIOLATION,
                         .fault_address = address,
                         .fault_access = access,
                     });
}

bool copy_memory(struct wave *wave, struct step *step, uint64_t address, void *bytes, size_t size,
                 enum memory_access access)
{
    for (uint8_t *next = bytes; size;) {
        const struct memory_span *span =
            find_span(wave->engine, address, access, &step->access.span_hint);
        if (!span) {
            memory_fault(wave, step, address, access);
            return false;
        }
        uint8_t *host = span->host + (address - span->start);
        size_t part = min_u64(size, span->size - (address - span->start));
        memcpy(access == MEMORY_WRITE ? host : next, access == MEMORY_WRITE ? next : host, part);
        address += part;
        next += part;
        size -= part;
    }
    return true;
}

void *atomic_address(struct wave *wave, struct step *step, uint64_t address, size_t size)
{
    uint8_t *host = NULL;
    if ((address & (size - 1)) == 0)
        host = host_address(wave->engine, address, size, MEMORY_WRITE, &step->access.span_hint);
    if (!host)
        memory_fault(wave, step, address, MEMORY_WRITE);
    return host;
}
