#include "kmd/observe/check/transfers.h"

#include "kmd/base/util.h"
#include "kmd/observe/check/definedness.h"
#include "kmd/observe/report/findings.h"

enum {
    STEP = 64 /* bytes */
};

void report_copy_of_unwritten(uint64_t allocation_size)
{
    report_finding(&(struct finding){.check = CHECK_INIT},
                   "copy to the host from a %lu-byte allocation that nothing has written",
                   allocation_size);
}

/* How much of size lies in the zone, from address on. */
static uint64_t size_in(const struct zone *zone, uint64_t address, uint64_t size)
{
    return min_u64(size, zone->range.size - (address - zone->range.start));
}

void check_write(uint64_t address, uint64_t size)
{
    allocations_pin();
    for (uint64_t part; size; address += part, size -= part) {
        struct zone zone = zone_at(address);
        part = size_in(&zone, address, size);
        if (is_tracked(zone.allocation))
            define_bytes(zone.allocation, address - zone.range.start, part);
    }
    allocations_unpin();
}

static void copy_definedness(struct allocation *target, uint64_t to, struct allocation *source,
                             uint64_t from, uint64_t size)
{
    if (!is_tracked(source) || !has_undefined_bytes(source, from, size)) {
        if (is_tracked(target))
            define_bytes(target, to, size);
    } else if (is_tracked(target)) {
        for (uint64_t done = 0; done < size; done += STEP) {
            unsigned part = (unsigned)min_u64(size - done, STEP);
            set_undefined_bytes(target, to + done, part,
                                undefined_bytes(source, from + done, part));
        }
    } else if (!source->was_written && (!target || target->kind != ALLOCATION_DEVICE)) {
        report_copy_of_unwritten(source->size);
    }
}

void check_copy(uint64_t to, uint64_t from, uint64_t size)
{
    allocations_pin();
    for (uint64_t part; size; to += part, from += part, size -= part) {
        struct zone target = zone_at(to), source = zone_at(from);
        part = size_in(&target, to, size_in(&source, from, size));
        copy_definedness(target.allocation, to - target.range.start, source.allocation,
                         from - source.range.start, part);
    }
    allocations_unpin();
}
