/*
 * A thread runs one workgroup to its end and claims the next. When its workgroups wait for others,
 * there are two cases. At a barrier across the grid, they wait for later ones, so the thread takes
 * on more, as a GPU would have them all resident. In a chain, they wait for earlier ones, whose
 * thread may have no CPU: so this thread parks its own for that one to find, and naps.
 */
#include "kmd/shader/exec/schedule.h"

#include <fenv.h>
#include <sched.h>

#include "kmd/base/host_fault.h"
#include "kmd/base/wait.h"
#include "kmd/shader/exec/engine.h"

enum {
    WORTH_SHARING = 1 << 14, /* instructions left that repay waking a thread */
    /* After so many instructions with no workgroup ending, the workgroups count as waiting. */
    STALL_INSTRUCTIONS = 1 << 24,
    ROUNDS_BEFORE_PARKING = 8,
    EAGER_ROUNDS = 64, /* of fruitless waiting, before the thread starts to sleep */
};
#define FIRST_NAP (100 * MICROSECOND)
#define LONGEST_NAP (8 * MILLISECOND)

struct schedule {
    struct shader_dispatch *dispatch;
    struct engine *engine;
    recruiter *recruit;
    void *context;
    struct workgroup *resident; /* oldest first */
    struct workgroup **resident_end;
    unsigned resident_count;
    uint64_t finished; /* workgroups */
    struct workgroup_length longest;
    uint64_t last_progress; /* the engine's instruction count */
    bool has_had_turn, shuffles, has_synchronized;
    unsigned idle_rounds;
    uint64_t nap;
};

/* Moves the rest of a resident workgroup's batch to a workgroup of its own. */
static bool split_batch(struct schedule *schedule, struct workgroup *vacant)
{
    struct shader_dispatch *dispatch = schedule->dispatch;
    for (struct workgroup *each = schedule->resident; each; each = each->next) {
        if (each->index + 1 < each->batch_end) {
            vacant->batch_end = each->batch_end;
            each->batch_end = each->index + 1;
            place_workgroup(vacant, &dispatch->grid, &dispatch->launch, each->batch_end);
            return true;
        }
    }
    return false;
}

static struct workgroup *start_another(struct schedule *schedule)
{
    struct shader_dispatch *dispatch = schedule->dispatch;
    struct workgroup *workgroup = dispatch_take_vacant(dispatch);
    if (!workgroup || split_batch(schedule, workgroup) || dispatch_claim(dispatch, workgroup))
        return workgroup;
    dispatch_vacate(dispatch, workgroup);
    return NULL;
}

/* Makes one more workgroup resident. False if there is none, or no slot for it. */
static bool admit(struct schedule *schedule)
{
    struct workgroup *workgroup = dispatch_unpark(schedule->dispatch);
    if (workgroup)
        engine_adopt(schedule->engine, workgroup);
    else if (!(workgroup = start_another(schedule)))
        return false;
    workgroup->next = NULL;
    *schedule->resident_end = workgroup;
    schedule->resident_end = &workgroup->next;
    schedule->resident_count++;
    return true;
}

/* Of equals the first in the grid is kept, whichever thread ran it. */
static void keep_longer(struct workgroup_length *kept, struct workgroup_length other)
{
    if (other.instructions > kept->instructions ||
        (other.instructions == kept->instructions && other.index < kept->index))
        *kept = other;
}

/* Gives a workgroup that has ended its next place in the grid. False if it is to be given up. */
static bool reuse(struct schedule *schedule, struct workgroup *workgroup)
{
    struct shader_dispatch *dispatch = schedule->dispatch;
    keep_longer(&schedule->longest,
                (struct workgroup_length){workgroup->index, workgroup->instructions});
    schedule->has_synchronized |= workgroup->has_synchronized;
    if (schedule->finished++ == 0)
        atomic_store(&dispatch->has_finished_any, true);
    if (workgroup->index + 1 < workgroup->batch_end) {
        place_next_workgroup(workgroup, &dispatch->grid, &dispatch->launch);
        return true;
    }
    return schedule->resident_count == 1 && !atomic_load(&dispatch->has_parked) &&
           dispatch_claim(dispatch, workgroup);
}

static bool is_asked_to_stop(const struct schedule *schedule)
{
    const struct shader_dispatch *dispatch = schedule->dispatch;
    const struct shader_launch *launch = &dispatch->launch;
    return (launch->stop && atomic_load(launch->stop)) || shader_launch_is_overdue(launch) ||
           (launch->instruction_limit &&
            atomic_load(&dispatch->instructions) + schedule->engine->instructions >=
                launch->instruction_limit);
}

/* Notices what has happened outside. False if the thread is to leave. */
static bool poll_outside(struct schedule *schedule)
{
    struct shader_dispatch *dispatch = schedule->dispatch;
    struct span_cache *spans = &schedule->engine->spans;
    span_cache_refresh(spans);
    /* Not before some work is done, or a dispatch that is often stopped might never end. */
    if (unlikely(is_asked_to_stop(schedule)) && schedule->has_had_turn)
        dispatch_stop(dispatch, &(struct shader_result){.status = SHADER_STOPPED});
    if (unlikely(atomic_load(&spans->memory->code_generation) != dispatch->code->generation))
        atomic_store(&dispatch->is_stopping, true);
    return !atomic_load(&dispatch->is_stopping);
}

/* Gives each resident workgroup a turn, and returns the best progress that any made. */
static enum progress run_round(struct schedule *schedule)
{
    enum progress best = PROGRESS_WAITING;
    struct workgroup **link = &schedule->resident;
    while (*link) {
        struct workgroup *workgroup = *link;
        if (!poll_outside(schedule))
            return PROGRESS_WORKING;
        enum progress progress = unlikely(schedule->shuffles)
                                     ? engine_run_random_wave(schedule->engine, workgroup)
                                     : engine_run_workgroup(schedule->engine, workgroup);
        schedule->has_had_turn = true;
        best = progress < best ? progress : best;
        if (progress != PROGRESS_FINISHED || reuse(schedule, workgroup)) {
            link = &workgroup->next;
            continue;
        }
        *link = workgroup->next;
        schedule->resident_count--;
        dispatch_vacate(schedule->dispatch, workgroup);
    }
    schedule->resident_end = link;
    return best;
}

/* Needs the dispatch's lock. */
static void park_all(struct schedule *schedule)
{
    while (schedule->resident) {
        struct workgroup *workgroup = schedule->resident;
        schedule->resident = workgroup->next;
        dispatch_park(schedule->dispatch, workgroup);
    }
    schedule->resident_end = &schedule->resident;
    schedule->resident_count = 0;
}

static void count_awake(struct shader_dispatch *dispatch)
{
    pthread_mutex_lock(&dispatch->lock);
    dispatch->awake_threads++;
    pthread_mutex_unlock(&dispatch->lock);
}

/* False if no other thread is awake to take the work. */
static bool park_and_nap(struct schedule *schedule)
{
    struct shader_dispatch *dispatch = schedule->dispatch;
    unsigned departures = atomic_load(&dispatch->departures);
    pthread_mutex_lock(&dispatch->lock);
    bool has_company = dispatch->awake_threads > 1;
    if (has_company) {
        park_all(schedule);
        dispatch->awake_threads--;
        dispatch->has_napped = true;
    }
    pthread_mutex_unlock(&dispatch->lock);
    if (!has_company)
        return false;
    schedule->nap = min_u64(max_u64(2 * schedule->nap, FIRST_NAP), LONGEST_NAP);
    wait_for_change(&dispatch->departures, departures, monotonic_now() + schedule->nap);
    count_awake(dispatch);
    return true;
}

/* At a barrier across the grid no workgroup ends. A thread that has taken on several stays with
 * them. */
static bool seems_chained(const struct schedule *schedule)
{
    return schedule->resident_count == 1 && atomic_load(&schedule->dispatch->has_finished_any);
}

static bool admit_more(struct schedule *schedule)
{
    unsigned before = schedule->resident_count;
    while (schedule->resident_count <= before + before / 2 && admit(schedule))
        continue;
    return schedule->resident_count > before;
}

static void respond_to_waiting(struct schedule *schedule)
{
    bool is_chained = seems_chained(schedule);
    if (++schedule->idle_rounds < ROUNDS_BEFORE_PARKING && is_chained)
        return;
    if ((is_chained && park_and_nap(schedule)) || admit_more(schedule))
        schedule->idle_rounds = 0;
    else if (schedule->idle_rounds < EAGER_ROUNDS)
        sched_yield();
    else
        nanosleep(&(struct timespec){.tv_nsec = (long)min_u64(schedule->idle_rounds, 1000) * 200},
                  NULL);
}

static void respond_to(struct schedule *schedule, enum progress progress)
{
    uint64_t now = schedule->engine->instructions;
    if (progress == PROGRESS_WORKING && now - schedule->last_progress <= STALL_INSTRUCTIONS) {
        schedule->idle_rounds = 0;
        return;
    }
    schedule->last_progress = now;
    if (progress == PROGRESS_FINISHED)
        schedule->idle_rounds = 0;
    else if (progress == PROGRESS_WAITING)
        respond_to_waiting(schedule);
    else
        admit_more(schedule);
}

static bool worth_sharing(const struct schedule *schedule)
{
    const struct shader_dispatch *dispatch = schedule->dispatch;
    uint64_t each =
        schedule->engine->instructions / (schedule->finished + schedule->resident_count);
    uint64_t left = dispatch_unclaimed(dispatch) + atomic_load(&dispatch->has_parked);
    return min_u64(left, WORTH_SHARING) * each >= WORTH_SHARING;
}

static void run_rounds(void *context)
{
    struct schedule *schedule = context;
    while (schedule->resident || admit(schedule)) {
        while (schedule->shuffles && schedule->resident_count < SHUFFLED_RESIDENTS &&
               dispatch_unclaimed(schedule->dispatch) && admit(schedule))
            continue;
        enum progress progress = run_round(schedule);
        if (atomic_load(&schedule->dispatch->is_stopping))
            return;
        if (schedule->recruit && worth_sharing(schedule)) {
            schedule->recruit(schedule->dispatch, schedule->context);
            schedule->recruit = NULL;
        }
        respond_to(schedule, progress);
    }
}

void schedule_workgroups(struct shader_dispatch *dispatch, recruiter *recruit, void *context)
{
    struct engine *engine = core_take_engine(dispatch->core);
    if (!engine) {
        dispatch_stop(dispatch, &(struct shader_result){.status = SHADER_OUT_OF_HOST_MEMORY});
        return;
    }
    struct schedule schedule = {
        .dispatch = dispatch, .engine = engine, .recruit = recruit, .context = context};
    schedule.resident_end = &schedule.resident;
    schedule.shuffles = dispatch->core->config.shuffles;
    engine_begin(engine, dispatch);
    count_awake(dispatch);

    fenv_t environment;
    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);
    struct host_fault fault;
    if (!guard_host_memory(run_rounds, &schedule, &fault))
        engine_report_host_fault(engine, &fault);
    fesetenv(&environment);

    pthread_mutex_lock(&dispatch->lock);
    park_all(&schedule);
    keep_longer(&dispatch->longest, schedule.longest);
    dispatch->has_synchronized |= schedule.has_synchronized;
    dispatch->awake_threads--;
    bool others_nap = dispatch->has_napped;
    pthread_mutex_unlock(&dispatch->lock);
    if (others_nap)
        announce_change(&dispatch->departures);
    engine_end(engine);
    core_return_engine(dispatch->core, engine);
}
