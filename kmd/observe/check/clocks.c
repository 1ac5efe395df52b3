#include "kmd/observe/check/clocks.h"

#include "kmd/observe/check/state.h"

#define LAST_CLOCK ((1U << CLOCK_BITS) - 1)

static struct dispatch_clocks *shared_clocks(const struct checked_wave *checked)
{
    return &checked->dispatch->races->clocks;
}

void clocks_begin_wave(struct checked_wave *checked)
{
    const struct workgroup *workgroup = checked->wave->workgroup;
    uint64_t id = workgroup->index * checked->dispatch->waves_per_workgroup + checked->index;
    checked->clock = (struct wave_clock){.id = bits(id, WAVE_ID_BITS - 1, 0), .clock = 1};
    if (checked->index == 0)
        checked->group->clocks =
            (struct workgroup_clocks){.passed_phase = barrier_phase(workgroup) - 1};
}

static void learn(struct knowledge *restrict to, const struct knowledge *restrict from)
{
    for (unsigned i = 0; i < MAX_WORKGROUP_WAVES; i++)
        to->clocks[i] = to->clocks[i] > from->clocks[i] ? to->clocks[i] : from->clocks[i];
    to->time = (uint32_t)max_u64(to->time, from->time);
}

static void tick(struct wave_clock *clock)
{
    clock->clock += clock->clock < LAST_CLOCK;
}

uint32_t clock_of_access(struct wave_clock *clock)
{
    if (clock->clock == clock->published)
        tick(clock);
    return clock->clock;
}

/* A store that is still on its way is not released, nor is anything after it. */
static uint32_t releasable_clock(const struct wave_clock *clock)
{
    return clock->unwaited_since && clock->clock < LAST_CLOCK ? clock->unwaited_since - 1
                                                              : clock->clock;
}

/* An atomic is itself part of what it releases. */
uint32_t clock_of_atomic(struct wave_clock *clock, bool is_global)
{
    return is_global ? releasable_clock(clock) : clock->clock;
}

static void publish_to(struct checked_wave *checked, struct knowledge *knowledge)
{
    struct wave_clock *clock = &checked->clock;
    clock->known.clocks[checked->index] = clock->published = clock->synchronised = clock->clock;
    learn(knowledge, &clock->known);
}

static void learn_from_workgroup(struct checked_wave *checked, const struct knowledge *knowledge)
{
    learn(&checked->clock.known, knowledge);
    checked->clock.knows_more = true;
}

/* Later releases must have a later time, or this acquire would cover them. */
static void acquire_until(struct checked_wave *checked, uint32_t time)
{
    atomic_uint *now = &shared_clocks(checked)->now;
    if (time <= checked->clock.known.time)
        return;
    checked->clock.known.time = time;
    if (time % 2 && *now == time)
        atomic_compare_exchange_strong(now, &time, time + 1);
}

bool clocks_catch_up(struct checked_wave *checked)
{
    struct wave_clock *clock = &checked->clock;
    struct workgroup_clocks *group = &checked->group->clocks;
    if (unlikely(clock->has_passed_global_sync))
        acquire_until(checked, shared_clocks(checked)->now);
    clock->has_passed_global_sync = false;
    if (!clock->has_passed_barrier)
        return false;
    clock->has_passed_barrier = false;
    learn_from_workgroup(checked, &group->arrived[clock->phase % 2]);
    bool is_first = (int)(clock->phase - group->passed_phase) > 0;
    if (is_first)
        group->passed_phase = clock->phase;
    return is_first;
}

void clocks_signal_barrier(struct checked_wave *checked)
{
    publish_to(checked,
               &checked->group->clocks.arrived[barrier_phase(checked->wave->workgroup) % 2]);
    tick(&checked->clock);
    /* A workgroup's stores go one way, so a release by any of its waves pushes them all. */
    checked->clock.unwaited_since = 0;
}

void clocks_await_barrier(struct checked_wave *checked)
{
    checked->clock.has_passed_barrier = true;
    checked->clock.phase = checked->wave->barrier_phase;
}

void clocks_global_sync(struct checked_wave *checked)
{
    release_to_all(checked);
    checked->clock.has_passed_global_sync = true;
}

/* The next barrier waits for it to end. */
void clocks_end_wave(struct checked_wave *checked)
{
    if (checked->wave->workgroup->live_waves > 1)
        clocks_signal_barrier(checked);
}

/* A reader takes these in the opposite order, and so never finds a time that is too late. */
static void log_release(struct release_log *log, uint32_t clock, uint32_t time)
{
    uint32_t previous = atomic_load_explicit(&log->clock, memory_order_relaxed);
    if (clock <= previous)
        return;
    if (!previous)
        atomic_store_explicit(&log->first_time, time, memory_order_release);
    atomic_store_explicit(&log->previous_clock, previous, memory_order_release);
    atomic_store_explicit(&log->time, time, memory_order_release);
    atomic_store_explicit(&log->clock, clock, memory_order_release);
}

bool is_released(const struct checked_wave *checked, uint32_t wave_id, uint32_t clock)
{
    if (wave_id >= checked->dispatch->wave_count)
        return false;
    const struct release_log *log = &shared_clocks(checked)->logs[wave_id];
    if (clock > log->clock)
        return false;
    uint32_t time = log->time;
    return (clock > log->previous_clock ? time : log->first_time) <= checked->clock.known.time;
}

static uint32_t log_releases(struct checked_wave *checked)
{
    struct dispatch_clocks *shared = shared_clocks(checked);
    struct wave_clock *clock = &checked->clock;
    uint32_t time = shared->now;
    if (time % 2 == 0)
        time = atomic_fetch_or(&shared->now, 1) | 1;
    if (!has_wave_id(checked))
        return time;
    struct release_log *logs = &shared->logs[clock->id - checked->index];
    for (unsigned i = 0; clock->knows_more && i < checked->dispatch->waves_per_workgroup; i++)
        if (i != checked->index)
            log_release(&logs[i], clock->known.clocks[i], time);
    clock->knows_more = false;
    log_release(&logs[checked->index], releasable_clock(clock), time);
    clock->published = (uint32_t)max_u64(clock->published, releasable_clock(clock));
    return time;
}

void release_before_store(struct checked_wave *checked)
{
    struct wave_clock *clock = &checked->clock;
    if (clock->unwaited_since && !clock->knows_more)
        return;
    log_releases(checked);
    if (!clock->unwaited_since)
        clock->unwaited_since = clock_of_access(clock);
}

uint32_t release_to_all(struct checked_wave *checked)
{
    release_in_workgroup(checked);
    return log_releases(checked);
}

void release_in_workgroup(struct checked_wave *checked)
{
    publish_to(checked, &checked->group->clocks.released);
}

void acquire_in_workgroup(struct checked_wave *checked)
{
    learn_from_workgroup(checked, &checked->group->clocks.released);
}

static atomic_uint *object_at(const struct checked_wave *checked, uint64_t address)
{
    return &shared_clocks(checked)->objects[(address / 4 ^ address >> 14) % SYNC_OBJECTS];
}

void release_on(struct checked_wave *checked, uint64_t address, uint32_t time)
{
    atomic_uint *object = object_at(checked, address);
    for (uint32_t seen = *object;
         seen < time && !atomic_compare_exchange_weak(object, &seen, time);)
        continue;
}

void acquire_on(struct checked_wave *checked, uint64_t address)
{
    acquire_until(checked, *object_at(checked, address));
}

void acquire_from(struct checked_wave *checked, uint32_t wave_id)
{
    unsigned index = index_in_workgroup(checked, wave_id);
    if (index >= checked->dispatch->waves_per_workgroup) {
        acquire_until(checked, shared_clocks(checked)->now);
    } else if (index != checked->index) {
        publish_to(checked->group->waves[index], &checked->clock.known);
        checked->clock.knows_more = true;
    }
}
