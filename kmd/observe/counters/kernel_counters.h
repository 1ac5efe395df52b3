/* The counters of each kernel, summed over its launches. docs/guides/counters.md defines them. */
#pragma once

#include "kmd/observe/timing/measurement.h"

/* What JSON readers keep exactly. Sums stop there. */
#define MAX_COUNTER (((uint64_t)1 << 53) - 1)

/* The first of them are those of enum count, and then a time for each enum bound. */
enum {
    FIRST_BOUND_FIELD = COUNT_KINDS,
    FIELD_LAUNCHES = FIRST_BOUND_FIELD + BOUNDS,
    FIELD_SAMPLED_LAUNCHES,
    FIELD_WORKGROUPS,
    FIELD_INSTRUCTIONS,
    FIELD_TIME,
    FIELD_MEMORY_BYTES,
    /* These are not summed, but are those of the launch with the lowest occupancy. */
    FIRST_RESOURCE_FIELD,
    FIELD_RESIDENT_WAVES = FIRST_RESOURCE_FIELD,
    FIELD_WAVE_SLOTS,
    FIELD_OCCUPANCY_LIMIT,
    FIELD_VGPRS,
    FIELD_LDS_BYTES,
    FIELD_SCRATCH_BYTES,
    FIELD_KINDS
};

struct kernel_counters {
    char *symbol, *target;
    char *name; /* demangled */
    uint64_t of[FIELD_KINDS];
};

/* In the order of their symbols, and then of their targets. It starts as zero. */
struct kernel_list {
    size_t count;
    struct kernel_counters *items;
};

struct kernel_counters counters_of_launch(const struct hardware *hardware,
                                          const struct measurement *measurement);

/* Copies the texts that it needs. False if memory is short. */
bool kernel_list_add(struct kernel_list *list, const struct kernel_counters *kernel);

/* The one with the same symbol and target, or NULL. */
const struct kernel_counters *kernel_list_find(const struct kernel_list *list,
                                               const struct kernel_counters *kernel);
void kernel_list_clear(struct kernel_list *list);

enum bound bound_of(const struct kernel_counters *kernel);
