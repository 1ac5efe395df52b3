#include "kmd/shader/memory/copy.h"

#include "kmd/shader/memory/untorn.h"

bool copy_memory(struct wave *wave, struct site site, uint64_t address, void *bytes, size_t size)
{
    bool writes = site.use == SITE_WRITES;
    for (uint8_t *next = bytes; size;) {
        const struct memory_span *span = find_span(wave->spans, site, address);
        if (!span) {
            wave_fail(wave, wave->pc, memory_fault(address, writes ? MEMORY_WRITE : MEMORY_READ));
            return false;
        }
        uint8_t *host = span->host + (address - span->start);
        size_t part = min_u64(size, span->size - (address - span->start));
        if (writes)
            store_untorn(host, next, part);
        else
            load_untorn(next, host, part);
        address += part;
        next += part;
        size -= part;
    }
    return true;
}

void *atomic_address(struct wave *wave, struct site site, uint64_t address, size_t size)
{
    uint8_t *host = NULL;
    if ((address & (size - 1)) == 0)
        host = host_address(find_span(wave->spans, site, address), address, size);
    if (!host)
        wave_fail(wave, wave->pc, memory_fault(address, MEMORY_WRITE));
    return host;
}
