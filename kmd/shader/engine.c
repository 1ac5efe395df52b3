/*
 * Which workgroups a thread runs. It runs one to its end and claims the next, unless those it has
 * seem to wait for others: then it takes on more, as a GPU would have them all resident.
 */
#include "kmd/shader/engine.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum {
    WORTH_SHARING = 1 << 13, /* instructions left that repay waking a thread */
    PATIENCE = 1 << 24,      /* instructions with no workgroup ending, taken for a disguised wait */
    EAGER_ROUNDS = 64,       /* of fruitless waiting, before the thread starts to sleep */
    KEPT_WAVES = 2 * MAX_WORKGROUP_WAVES,
    KEPT_WORKGROUPS = 4,
};

struct schedule {
    struct engine *engine;
    struct dispatch *dispatch;
    struct workgroup *resident, **resident_end;
    unsigned resident_count;
    struct workgroup *vacant; /* these have a seat and no work */
    uint64_t next, end;       /* workgroups claimed and not yet started */
    uint64_t last_progress;   /* the engine's instruction count */
    unsigned idle_rounds;
};

/* Mapped, so that only the registers a kernel uses take memory. */
struct wave *wave_allocate(void)
{
    struct wave *wave =
        mmap(NULL, sizeof(*wave), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wave == MAP_FAILED)
        return NULL;
    set_scalar_pair(wave, SCALAR_ONES, UINT64_MAX);
    for (uint32_t lane = 0; lane < MAX_LANES; lane++) {
        wave->lane_ids[lane] = lane;
        wave->bit_shifts[0][lane] = 31 - lane;
        wave->bit_shifts[1][lane] = 63 - lane;
    }
    return wave;
}

static void trim_spares(struct engine *engine, unsigned waves, unsigned workgroups)
{
    for (; engine->spare_wave_count > waves; engine->spare_wave_count--) {
        struct wave *wave = engine->spare_waves;
        engine->spare_waves = wave->next_spare;
        munmap(wave, sizeof(*wave));
    }
    struct workgroup **link = &engine->spare_workgroups;
    for (; *link && workgroups; workgroups--)
        link = &(*link)->next;
    while (*link) {
        struct workgroup *workgroup = *link;
        *link = workgroup->next;
        free(workgroup->lds);
        free(workgroup);
    }
}

struct engine *engine_create(struct shader_core *core)
{
    struct engine *engine = aligned_alloc(alignof(struct engine), sizeof(*engine));
    if (engine)
        *engine = (struct engine){.core = core};
    return engine;
}

void engine_destroy(struct engine *engine)
{
    trim_spares(engine, 0, 0);
    code_cache_destroy(&engine->code);
    free(engine);
}

static void push(struct workgroup **list, struct workgroup *workgroup)
{
    workgroup->next = *list;
    *list = workgroup;
}

static struct workgroup *pop(struct workgroup **list)
{
    struct workgroup *workgroup = *list;
    *list = workgroup->next;
    return workgroup;
}

static bool reserve_lds(struct workgroup *workgroup, uint32_t size)
{
    if (size <= workgroup->lds_capacity)
        return true;
    size = (uint32_t)round_up(size, LDS_GRANULE);
    free(workgroup->lds);
    workgroup->lds = aligned_alloc(64, size);
    workgroup->lds_capacity = workgroup->lds ? size : 0;
    return workgroup->lds && memset(workgroup->lds, 0, size);
}

static bool add_seat(struct schedule *schedule)
{
    struct engine *engine = schedule->engine;
    struct dispatch *dispatch = schedule->dispatch;
    if (atomic_load(&dispatch->next_seat) >= dispatch->seats)
        return false;
    unsigned seat = atomic_fetch_add(&dispatch->next_seat, 1);
    if (seat >= dispatch->seats)
        return false;

    if (!engine->spare_workgroups)
        engine->spare_workgroups = calloc(1, sizeof(struct workgroup));
    if (!engine->spare_workgroups ||
        !reserve_lds(engine->spare_workgroups, dispatch->launch->lds_size)) {
        dispatch_stop(dispatch, &(struct shader_result){.status = SHADER_OUT_OF_HOST_MEMORY});
        return false;
    }
    push(&schedule->vacant, pop(&engine->spare_workgroups));
    schedule->vacant->seat = seat;
    return true;
}

static uint64_t unclaimed(const struct dispatch *dispatch)
{
    uint64_t next = atomic_load_explicit(&dispatch->next_workgroup, memory_order_relaxed);
    return dispatch->workgroup_count - min_u64(next, dispatch->workgroup_count);
}

/* Makes the next workgroup resident. False if there is none, or no seat for it. */
static bool admit(struct schedule *schedule)
{
    struct dispatch *dispatch = schedule->dispatch;
    bool must_claim = schedule->next >= schedule->end;
    if ((must_claim && !unclaimed(dispatch)) || (!schedule->vacant && !add_seat(schedule)))
        return false;
    if (must_claim) {
        schedule->next = atomic_fetch_add(&dispatch->next_workgroup, dispatch->batch);
        schedule->end = min_u64(schedule->next + dispatch->batch, dispatch->workgroup_count);
        if (schedule->next >= schedule->end)
            return false;
    }
    struct workgroup *workgroup = pop(&schedule->vacant);
    workgroup_place(workgroup, dispatch, schedule->next++);
    push(schedule->resident_end, workgroup);
    schedule->resident_end = &workgroup->next;
    schedule->resident_count++;
    return true;
}

/* Notices what has happened outside. False if the launch is over. */
static bool look_around(struct schedule *schedule)
{
    struct engine *engine = schedule->engine;
    struct dispatch *dispatch = schedule->dispatch;
    struct shader_memory *memory = engine->core->config.memory;

    uint64_t mapping_generation = atomic_load(&memory->mapping_generation);
    if (engine->mapping_generation != mapping_generation) {
        engine->mapping_generation = mapping_generation;
        memset(engine->spans, 0, sizeof(engine->spans));
    }
    if (code_cache_refresh(&engine->code, atomic_load(&memory->code_generation))) {
        engine->entry = NULL;
        for (struct workgroup *each = schedule->resident; each; each = each->next)
            for (unsigned i = 0; i < each->started_waves; i++)
                if (each->waves[i])
                    each->waves[i]->resume = NULL;
    }
    if (dispatch->launch->cancel && atomic_load(dispatch->launch->cancel))
        dispatch_stop(dispatch, &(struct shader_result){.status = SHADER_CANCELLED});
    return !atomic_load(&dispatch->stopped);
}

/* Gives each resident workgroup a turn, and returns the best progress that any made. */
static enum progress run_round(struct schedule *schedule)
{
    enum progress best = PROGRESS_WAITING;
    struct workgroup **link = &schedule->resident;
    while (*link) {
        if (!look_around(schedule))
            return PROGRESS_WORKING;
        enum progress progress = workgroup_run(schedule->engine, *link);
        best = progress < best ? progress : best;
        if (progress == PROGRESS_FINISHED) {
            push(&schedule->vacant, pop(link));
            schedule->resident_count--;
        } else {
            link = &(*link)->next;
        }
    }
    schedule->resident_end = link;
    return best;
}

static void respond_to(struct schedule *schedule, enum progress progress)
{
    uint64_t now = schedule->engine->instructions;
    bool admitted = false;
    if (progress == PROGRESS_FINISHED) {
        schedule->last_progress = now;
    } else if (progress == PROGRESS_WAITING || now - schedule->last_progress > PATIENCE) {
        schedule->last_progress = now;
        for (unsigned more = schedule->resident_count / 2 + 1; more && admit(schedule); more--)
            admitted = true;
    }

    if (progress != PROGRESS_WAITING || admitted)
        schedule->idle_rounds = 0;
    else if (++schedule->idle_rounds < EAGER_ROUNDS)
        sched_yield();
    else
        nanosleep(&(struct timespec){.tv_nsec = (long)min_u64(schedule->idle_rounds, 1000) * 200},
                  NULL);
}

static bool worth_sharing(const struct schedule *schedule)
{
    uint64_t each = schedule->engine->instructions / max_u64(schedule->next, 1);
    return min_u64(unclaimed(schedule->dispatch), WORTH_SHARING) * each >= WORTH_SHARING;
}

void engine_run(struct engine *engine, struct dispatch *dispatch, void (*recruit)(void *),
                void *context)
{
    struct schedule schedule = {.engine = engine, .dispatch = dispatch};
    schedule.resident_end = &schedule.resident;
    engine->dispatch = dispatch;
    engine->instructions = 0;
    engine->entry = NULL;
    memset(engine->spans, 0, sizeof(engine->spans));

    while (!atomic_load(&dispatch->stopped) && (schedule.resident || admit(&schedule))) {
        enum progress progress = run_round(&schedule);
        if (atomic_load(&dispatch->stopped))
            break;
        if (recruit && worth_sharing(&schedule)) {
            recruit(context);
            recruit = NULL;
        }
        respond_to(&schedule, progress);
    }

    while (schedule.resident) {
        workgroup_abandon(engine, schedule.resident);
        push(&engine->spare_workgroups, pop(&schedule.resident));
    }
    while (schedule.vacant)
        push(&engine->spare_workgroups, pop(&schedule.vacant));
    trim_spares(engine, KEPT_WAVES, KEPT_WORKGROUPS);
    atomic_fetch_add(&dispatch->instructions, engine->instructions);
}
