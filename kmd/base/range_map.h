/* A set of address ranges that do not overlap. The caller owns the ranges and the locking. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Never empty, and never past the end of the address space. */
struct range {
    uint64_t start;
    uint64_t size;
};

struct range_map {
    void *root;
};

static inline uint64_t range_end(const struct range *range)
{
    return range->start + range->size;
}

static inline bool range_holds(const struct range *range, uint64_t address)
{
    return address - range->start < range->size;
}

/* Returns 0, -EEXIST if it overlaps another, or -ENOMEM. */
int range_map_insert(struct range_map *map, struct range *range);
void range_map_remove(struct range_map *map, struct range *range);

/* The lowest range that overlaps the given one, or NULL. size may be 0. */
struct range *range_map_find(const struct range_map *map, uint64_t start, uint64_t size);

/* The part of window around address that no range covers. No range may hold address. */
struct range range_map_gap(const struct range_map *map, uint64_t address, struct range window);

/* The two must overlap. */
struct range range_intersection(struct range a, struct range b);
