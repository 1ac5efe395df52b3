#include "kmd/gpu/system.h"

#include "kmd/base/fork.h"
#include "kmd/base/thread.h"
#include "kmd/gpu/memory/usage.h"
#include "kmd/gpu/queue/preemption.h"
#include "kmd/observe/checker.h"
#include "kmd/observe/counters/file.h"
#include "kmd/observe/coverage/coverage.h"
#include "kmd/observe/timeline.h"

#include <errno.h>
#include <stdlib.h>

/* Where DRM starts handing out mmap offsets. */
#define FIRST_MMAP_OFFSET ((uint64_t)1 << 32)

static pthread_mutex_t creation_lock = PTHREAD_MUTEX_INITIALIZER;
static struct gpu_system *_Atomic current;
static struct gpu_system *abandoned;
static bool settings_refused;

static _Thread_local int cancel_state __attribute__((tls_model("initial-exec")));

void gpu_system_abandon(void)
{
    creation_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    settings_refused = false;
    struct gpu_system *system = atomic_exchange(&current, NULL);
    if (system) {
        /* A child must not keep its parent's memory alive, but a raw one may share descriptors. */
        if (!is_raw_child())
            heap_files_abandon(&system->memory.heap.files);
        system->inherited = abandoned;
        abandoned = system;
    }
}

static void link_parts(struct gpu_system *system, const struct machine *machine)
{
    system->machine = machine;
    system->memory.machine = machine;
    system->memory.faults = &system->settings.faults;
    system->memory.gpus = system->gpus;
    for (unsigned i = 0; i < machine->gpu_count; i++) {
        system->gpus[i].system = system;
        system->gpus[i].memory = &system->memory;
        system->gpus[i].info = &machine->gpus[i];
        struct hardware hardware = describe_hardware(&machine->gpus[i]);
        meter_init(&system->gpus[i].meter, &hardware);
        gpu_clock_init(&system->gpus[i].clock, machine->gpus[i].gpu_counter_khz,
                       system->settings.modelled_clock);
    }
}

static bool start_observers(const struct settings *settings)
{
    return checker_start(&settings->checking) &&
           (!settings->counters || counters_start(settings->counters)) &&
           (!settings->timeline || timeline_start(settings->timeline));
}

static int create_system(const struct machine *machine)
{
    struct gpu_system *system = calloc(1, sizeof *system);
    if (!system)
        return -ENOMEM;
    if (settings_refused || !settings_read(&system->settings) ||
        !start_observers(&system->settings) || !coverage_start(machine)) {
        settings_refused = true;
        free(system);
        return -ENODEV;
    }
    link_parts(system, machine);
    heap_init(&system->memory.heap);
    system->memory.next_mmap_offset = FIRST_MMAP_OFFSET;
    pthread_mutex_init(&system->lock, NULL);
    scheduler_init(&system->scheduler, &system->settings);
    svm_init(&system->memory.svm, machine->xnack);
    current = system;
    return 0;
}

int gpu_system_open(const struct machine *machine, struct gpu_system **system)
{
    fork_add_reset(gpu_system_abandon);
    pthread_mutex_lock(&creation_lock);
    int error = current ? 0 : create_system(machine);
    *system = current;
    pthread_mutex_unlock(&creation_lock);
    return error;
}

int gpu_system_stand_in(const struct machine *machine, struct gpu_system *stand_in)
{
    fork_catch_up();
    bool inherits = abandoned && abandoned->machine == machine;
    *stand_in = inherits ? *abandoned : (struct gpu_system){0};
    stand_in->memory.lingering = NULL; /* these are the parent's to free */
    bool has_settings = inherits || settings_read(&stand_in->settings);
    link_parts(stand_in, machine);
    return has_settings ? 0 : -ENODEV;
}

struct gpu_system *gpu_system_current(void)
{
    fork_catch_up();
    return current;
}

void gpu_system_lock(struct gpu_system *system)
{
    /* A thread cannot be cancelled in a real ioctl, and here that would leave the lock held. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&system->lock);
}

void gpu_system_unlock(struct gpu_system *system)
{
    pthread_mutex_unlock(&system->lock);
    pthread_setcancelstate(cancel_state, NULL);
}

void gpu_system_note_unmap(struct gpu_system *system, struct range pages)
{
    /* The library's own pages can have only a range left over from a free(). */
    if (svm_note_unmap(&system->memory.svm, pages) && !is_library_thread())
        flush_all_with_timeout(&system->scheduler);
}

struct gpu *gpu_by_id(struct gpu_system *system, uint32_t gpu_id)
{
    return gpu_find(system->machine, system->gpus, gpu_id);
}

struct memory_usage gpu_memory_usage(unsigned gpu_index)
{
    struct gpu_system *system = gpu_system_current();
    if (!system)
        return (struct memory_usage){0};
    return (struct memory_usage){system->gpus[gpu_index].vram_used,
                                 system->gpus[gpu_index].gtt_used};
}
