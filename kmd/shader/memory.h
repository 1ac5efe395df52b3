/* How steps reach memory: through an engine's cache of spans. */
#pragma once

#include "kmd/shader/engine.h"

const struct memory_span *search_spans(struct engine *engine, uint64_t address,
                                       enum memory_access access, uint8_t *hint);

/* The span that holds address and allows access, or NULL. hint remembers it for the next time. */
ALWAYS_INLINE const struct memory_span *find_span(struct engine *engine, uint64_t address,
                                                  enum memory_access access, uint8_t *hint)
{
    const struct memory_span *span = &engine->spans[*hint];
    if (likely(address - span->start < span->size && (span->access & access) == access))
        return span;
    return search_spans(engine, address, access, hint);
}

/* NULL unless one span holds all size bytes. */
ALWAYS_INLINE uint8_t *host_address(struct engine *engine, uint64_t address, uint64_t size,
                                    enum memory_access access, uint8_t *hint)
{
    const struct memory_span *span = find_span(engine, address, access, hint);
    if (!span || span->size - (address - span->start) < size)
        return NULL;
    return span->host + (address - span->start);
}

struct step *memory_fault(struct wave *wave, const struct step *step, uint64_t address,
                          enum memory_access access);

/* Reads or writes GPU memory for a memory step. False once the wave has failed. */
bool copy_memory(struct wave *wave, struct step *step, uint64_t address, void *bytes, size_t size,
                 enum memory_access access);

/* Where an atomic of size bytes works. NULL once the wave has failed. */
void *atomic_address(struct wave *wave, struct step *step, uint64_t address, size_t size);
