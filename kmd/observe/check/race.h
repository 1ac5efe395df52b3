/* The race check: two accesses that conflict, with nothing to order them. */
#pragma once

#include "kmd/observe/check/history.h"
#include "kmd/shader/steps/step.h"

enum {
    STORE_COUNTERS = 64
};

/* For one dispatch at a time. */
struct race_tables {
    struct race_tables *next_unused;
    struct dispatch_clocks clocks;
    /* Stores that are recorded and not yet made, by a hash of their workgroup. */
    struct {
        alignas(64) atomic_uint count;
    } unfinished_stores[STORE_COUNTERS];
    struct global_history history;
    struct site_table sites;
};

/* NULL if memory is short. */
struct race_tables *race_tables_take(uint64_t wave_count);
void race_tables_return(struct race_tables *tables);
void race_tables_forget_parent(void);

/* Before any access, and any operation that synchronises. */
void races_catch_up(struct checked_wave *checked);

/* Around an access. */
void check_races(struct checked_wave *checked, const struct step *step);
void finish_races(struct checked_wave *checked, const struct step *step);
