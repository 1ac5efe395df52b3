/*
 * Which accesses are ordered before a wave's next one.
 *
 * Within a workgroup that is a vector clock. Between workgroups, of which there may be millions, it
 * is one time for the whole dispatch: each wave logs when it released its accesses, and an acquire
 * learns all that any wave had released by the last release on its address. That is more than the
 * memory model gives, so it can hide a race and cannot invent one.
 */
#pragma once

#include "kmd/shader/wave/workgroup.h"

enum {
    WAVE_ID_BITS = 26,
    CLOCK_BITS = 19, /* a clock stops at its largest value, and then counts as ordered */
    SYNC_OBJECTS = 4096,
};

struct release_log {
    atomic_uint clock, time; /* of the last release that had something new */
    atomic_uint previous_clock, first_time;
};

struct dispatch_clocks {
    alignas(64) atomic_uint objects[SYNC_OBJECTS]; /* by a hash of the address: its last release */
    atomic_uint now;          /* odd once a release has happened at this time */
    struct release_log *logs; /* by wave id */
};

/* All that some wave knows to have happened. */
struct knowledge {
    uint32_t clocks[MAX_WORKGROUP_WAVES];
    uint32_t time;
};

struct workgroup_clocks {
    struct knowledge arrived[2]; /* at a barrier, by the parity of its phase */
    struct knowledge released;   /* through atomics */
    unsigned passed_phase;       /* the last that any wave has passed */
};

struct wave_clock {
    uint32_t id;
    uint32_t clock;
    uint32_t published;      /* the last value that another wave can come to know */
    uint32_t synchronised;   /* the same, leaving out stores that only might be flags */
    uint32_t unwaited_since; /* the clock of its first outstanding global store, or zero */
    uint64_t store_wait_pc;  /* of its last wait for all of them */
    bool knows_more;         /* of its workgroup than the log says */
    bool has_passed_barrier, has_passed_global_sync; /* and is yet to learn from it */
    unsigned phase;                                  /* of that barrier */
    struct knowledge known;
};

struct checked_wave;

void clocks_begin_wave(struct checked_wave *checked);

/* Before each access. Returns true for the first wave that has passed a barrier. */
bool clocks_catch_up(struct checked_wave *checked);

/* The clock to record an access with. */
uint32_t clock_of_access(struct wave_clock *clock);
uint32_t clock_of_atomic(struct wave_clock *clock, bool is_global);

bool is_released(const struct checked_wave *checked, uint32_t wave_id, uint32_t clock);

void clocks_signal_barrier(struct checked_wave *checked);
void clocks_await_barrier(struct checked_wave *checked);
void clocks_global_sync(struct checked_wave *checked);
void clocks_end_wave(struct checked_wave *checked);

/* Any plain store to global memory may be a flag, as older generations have no other kind. */
void release_before_store(struct checked_wave *checked);

void release_in_workgroup(struct checked_wave *checked);
void acquire_in_workgroup(struct checked_wave *checked);

/* Returns the time to give release_on. */
uint32_t release_to_all(struct checked_wave *checked);
void release_on(struct checked_wave *checked, uint64_t address, uint32_t time);
void acquire_on(struct checked_wave *checked, uint64_t address);

/* For a flag that this wave has set with a plain store. */
void acquire_from(struct checked_wave *checked, uint32_t wave_id);
