/* What the checks keep for a dispatch, a workgroup and a wave. */
#pragma once

#include "kmd/observe/check/barriers.h"
#include "kmd/observe/check/clocks.h"
#include "kmd/observe/check/deferred_reads.h"
#include "kmd/observe/check/definedness.h"
#include "kmd/observe/check/init.h"
#include "kmd/observe/check/race.h"
#include "kmd/observe/check/waits.h"
#include "kmd/observe/report/findings.h"

struct checked_dispatch {
    const struct kernel_identity *kernel;
    const struct isa *isa;
    struct address_tools tools;
    uint64_t serial;   /* from 1, in the process */
    unsigned checks;   /* a bit for each enum check that reports on it */
    bool follows_init; /* even a kernel that is not checked writes memory */
    bool is_runtimes, is_opencl;
    uint32_t waves_per_workgroup;
    uint64_t wave_count; /* that have an id */
    struct register_set undeclared;
    struct race_tables *races;
};

enum {
    CACHED_ZONES = 16
};

struct checked_workgroup {
    struct checked_wave *waves[MAX_WORKGROUP_WAVES]; /* they outlast the waves themselves */
    struct workgroup_barrier barrier;
    struct workgroup_clocks clocks;
    struct workgroup_waits waits;
    struct lds_history lds_history;
    struct local_shadow lds_shadow;
    uint64_t zones_generation;
    struct zone zones[CACHED_ZONES];
    struct pieces pieces; /* of the access that is being checked */
    struct deferred_reads deferred_reads;
    uint64_t serial, input_reads; /* of the last dispatch that it served: see may_skip_read */
};

struct checked_wave {
    struct register_set pending;   /* see waits.h */
    struct register_set undefined; /* see twin.h */
    struct wave *wave;
    struct checked_workgroup *group;
    const struct checked_dispatch *dispatch;
    unsigned index;
    bool may_be_in_uniform_if; /* see barriers.c */
    struct call_stack stack;
    struct wave_clock clock;
    struct wave_waits waits;
    struct wave_init init;
};

static inline bool is_checked(const struct checked_wave *checked, enum check check)
{
    return checked->dispatch->checks >> check & 1;
}

/* hint spreads the accesses of a kernel over the cache. */
static inline const struct zone *cached_zone(struct checked_workgroup *group, unsigned hint,
                                             uint64_t address)
{
    struct zone *zone = &group->zones[hint % CACHED_ZONES];
    if (unlikely(!range_holds(&zone->range, address)))
        *zone = zone_at(address);
    return zone;
}

static inline struct finding finding_in_lane(const struct checked_wave *checked, enum check check,
                                             uint64_t pc, unsigned lane)
{
    return (struct finding){
        .check = check,
        .kernel = checked->dispatch->kernel,
        .place = {pc, &checked->stack, PLACE_OF_THREAD, wave_work_item(checked->wave, lane)},
    };
}

/* For what no one lane does: it names the first that is active. */
static inline struct finding finding_in_wave(const struct checked_wave *checked, enum check check,
                                             uint64_t pc)
{
    return finding_in_lane(checked, check, pc, first_active_lane(checked->wave));
}

static inline struct finding finding_in_access(const struct checked_wave *checked, enum check check,
                                               const struct ir_op *op, unsigned lane)
{
    return op->kind == IR_SCALAR_ACCESS ? finding_in_wave(checked, check, op->pc)
                                        : finding_in_lane(checked, check, op->pc, lane);
}

static inline const char *transfer_name(enum transfer transfer)
{
    return transfer == TRANSFER_ATOMIC ? "atomic" : transfer == TRANSFER_STORE ? "write" : "read";
}

static inline const char *region_name(enum region region)
{
    return region == REGION_LDS ? "LDS" : region == REGION_SCRATCH ? "scratch" : "global memory";
}

/* Whether it is among the waves that can be told apart. The others are checked only in LDS. */
static inline bool has_wave_id(const struct checked_wave *checked)
{
    return (checked->wave->workgroup->index + 1) * checked->dispatch->waves_per_workgroup <=
           checked->dispatch->wave_count;
}

/* At least waves_per_workgroup for a wave of another workgroup. */
static inline unsigned index_in_workgroup(const struct checked_wave *checked, uint32_t wave_id)
{
    return bits(wave_id - (checked->clock.id - checked->index), WAVE_ID_BITS - 1, 0);
}
