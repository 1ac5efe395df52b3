#include "kmd/observe/timing/footprint.h"

#include <math.h>

#include "kmd/base/util.h"

static void widen(struct extent_of_access *extent, const struct extent_of_access *other)
{
    extent->low = min_u64(extent->low, other->low);
    extent->high = max_u64(extent->high, other->high);
    extent->bytes += other->bytes;
    extent->is_atomic |= other->is_atomic;
}

/* With no room left, any instruction's extent in the allocation will do. */
static struct extent_of_access *find_extent(struct grid_footprint *footprint, uint64_t pc,
                                            uint64_t address)
{
    for (unsigned i = footprint->count; i--;) {
        struct extent_of_access *extent = &footprint->extents[i];
        if ((extent->pc == pc || footprint->count == MAX_EXTENTS) &&
            range_holds(&extent->allocation, address))
            return extent;
    }
    return NULL;
}

void footprint_add(struct grid_footprint *footprint, uint64_t pc, struct range reach,
                   uint64_t bytes, bool is_atomic)
{
    struct extent_of_access added = {.pc = pc,
                                     .low = reach.start,
                                     .high = range_end(&reach),
                                     .bytes = bytes,
                                     .is_atomic = is_atomic};
    struct extent_of_access *extent = find_extent(footprint, pc, reach.start);
    struct memory_span span;
    if (extent) {
        widen(extent, &added);
    } else if (footprint->count < MAX_EXTENTS &&
               footprint->memory->resolve(footprint->memory, reach.start, MEMORY_READ, &span)) {
        added.allocation = (struct range){span.start, span.size};
        added.place = span.place;
        footprint->extents[footprint->count++] = added;
    }
}

static bool overlap(const struct extent_of_access *a, const struct extent_of_access *b)
{
    return a->allocation.start == b->allocation.start && a->low < b->high && b->low < a->high;
}

/* Not by sorting: the order of addresses changes from run to run, and that of sums must not. */
static unsigned merge_extents(const struct grid_footprint *footprint,
                              struct extent_of_access *merged)
{
    unsigned count = 0;
    for (unsigned i = 0; i < footprint->count; i++) {
        struct extent_of_access extent = footprint->extents[i];
        for (unsigned other = count; other--;) {
            if (overlap(&extent, &merged[other])) {
                widen(&extent, &merged[other]);
                merged[other] = merged[--count];
            }
        }
        merged[count++] = extent;
    }
    return count;
}

unsigned footprint_find_arrays(const struct grid_footprint *footprint, double watched, double whole,
                               struct array_use arrays[MAX_EXTENTS])
{
    struct extent_of_access merged[MAX_EXTENTS];
    unsigned count = watched > 0 ? merge_extents(footprint, merged) : 0;
    uint64_t sampled = 0;
    for (unsigned i = 0; i < count; i++)
        sampled += merged[i].bytes;
    for (unsigned i = 0; i < count; i++) {
        const struct extent_of_access *extent = &merged[i];
        double share = (double)extent->bytes / (double)sampled;
        double reach = (double)(extent->high - extent->low);
        double distinct = fmin(share * watched, reach) * whole / watched;
        arrays[i] =
            (struct array_use){share * whole, fmin(distinct, (double)extent->allocation.size),
                               extent->place, extent->is_atomic};
    }
    return count;
}
