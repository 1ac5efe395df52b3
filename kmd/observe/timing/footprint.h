/*
 * How much memory a whole grid touches, judged from a few of its workgroups. With the first and
 * the last among them, the addresses of an instruction span about what the grid reaches with it.
 * If the workgroups together touch more than that, they share it.
 */
#pragma once

#include "kmd/base/range_map.h"
#include "kmd/shader/shader.h"

enum {
    MAX_EXTENTS = 512
};

struct extent_of_access {
    uint64_t pc;
    struct range allocation;
    uint64_t low, high;
    uint64_t bytes; /* that were new to a workgroup, in all of the sample */
    enum memory_place place;
    bool is_atomic;
};

struct grid_footprint {
    struct shader_memory *memory;
    unsigned count;
    struct extent_of_access extents[MAX_EXTENTS];
};

/* Adds the lines between low and high that one access was the first of its workgroup to touch. */
void footprint_add(struct grid_footprint *footprint, uint64_t pc, struct range reach,
                   uint64_t bytes, bool is_atomic);

/* Extents that overlap. */
struct array_use {
    double touched;  /* the bytes of each workgroup, summed over the grid */
    double distinct; /* the same, with those that workgroups share counted once */
    enum memory_place place;
    bool is_atomic;
};

/*
 * watched is what the grid's workgroups touch for as long as the sample's were watched, and whole
 * what they touch up to their end. Returns the number of arrays.
 */
unsigned footprint_find_arrays(const struct grid_footprint *footprint, double watched, double whole,
                               struct array_use arrays[MAX_EXTENTS]);
