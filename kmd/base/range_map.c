#include "kmd/base/range_map.h"

#include "kmd/base/util.h"

#include <errno.h>
#include <search.h>
#include <stddef.h>

/* Overlapping ranges compare equal. */
static int compare(const void *left, const void *right)
{
    const struct range *a = left;
    const struct range *b = right;
    if (a->start < b->start)
        return b->start - a->start >= a->size ? -1 : 0;
    return a->start - b->start >= b->size;
}

int range_map_insert(struct range_map *map, struct range *range)
{
    struct range **node = tsearch(range, &map->root, compare);
    if (!node)
        return -ENOMEM;
    return *node == range ? 0 : -EEXIST;
}

void range_map_remove(struct range_map *map, struct range *range)
{
    tdelete(range, &map->root, compare);
}

/* Of the ranges that overlap, the one nearest the root; so a search that goes on halves the rest.
 */
static struct range *find_any(const struct range_map *map, uint64_t start, uint64_t size)
{
    struct range **node = size ? tfind(&(struct range){start, size}, &map->root, compare) : NULL;
    return node ? *node : NULL;
}

struct range *range_map_find(const struct range_map *map, uint64_t start, uint64_t size)
{
    struct range *lowest = NULL;
    for (struct range *found; (found = find_any(map, start, size));) {
        lowest = found;
        size = subtract_or_zero(found->start, start);
    }
    return lowest;
}

struct range range_map_gap(const struct range_map *map, uint64_t address, struct range window)
{
    uint64_t start = window.start;
    const struct range *above = range_map_find(map, address, range_end(&window) - address);
    for (const struct range *below; (below = find_any(map, start, address - start));)
        start = range_end(below);
    return (struct range){start, (above ? above->start : range_end(&window)) - start};
}

struct range range_intersection(struct range a, struct range b)
{
    uint64_t start = max_u64(a.start, b.start);
    return (struct range){start, min_u64(range_end(&a), range_end(&b)) - start};
}
