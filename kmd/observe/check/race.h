/* The race check: two accesses that conflict, with nothing to order them. */
#pragma once

#include "kmd/observe/check/allocations.h"
#include "kmd/observe/check/history.h"
#include "kmd/observe/pieces.h"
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

/*
 * Whether a read needs no record. Recording all of a kernel's inputs would take most of the time,
 * so after many reads it leaves out those of allocations that the dispatch has not written yet.
 */
bool may_skip_read(struct checked_wave *checked, const struct ir_op *op,
                   const struct allocation *allocation);

/* For a read that was deferred. Its wave may have ended. */
void record_lds_read(struct checked_wave *reader, uint64_t pc, uint32_t clock,
                     const struct pieces *pieces);

/* Around an access. */
void check_races(struct checked_wave *checked, const struct step *step);
void finish_races(struct checked_wave *checked, const struct step *step);
