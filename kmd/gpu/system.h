/*
 * The GPUs as one process sees them. A forked child leaves its parent's system behind, locks and
 * all, and starts its own at its next open.
 *
 * Locks, outermost first: system.lock; scheduler.lock; an address space's lock; the SVM table's,
 * the events', the clocks' and the heap files' locks, which are leaves. The library's threads never
 * take system.lock, and a resident queue never takes scheduler.lock, so both may be held while
 * waiting for a queue to leave.
 */
#pragma once

#include "kmd/gpu/memory/manager.h"
#include "kmd/gpu/queue/scheduler.h"
#include "kmd/gpu/settings.h"

#include <pthread.h>

struct gpu_system {
    const struct machine *machine;
    struct settings settings;
    struct scheduler scheduler;
    struct gpu gpus[MACHINE_MAX_GPUS];

    /* Held by every ioctl except while it waits. Guards the rest, and all buffers and files. */
    pthread_mutex_t lock;
    struct memory_manager memory;
    struct kfd_process *kfd;

    struct gpu_system *inherited; /* only so that leak checkers can reach it */
};

/* This process's system, made on first use. -ENODEV, after one line, if a setting is bad. */
int gpu_system_open(const struct machine *machine, struct gpu_system **system);

/*
 * For a raw child, which must not allocate: a stand-in with the settings, and the memory that its
 * parent had in use. Only queries may use it. Fails like gpu_system_open.
 */
int gpu_system_stand_in(const struct machine *machine, struct gpu_system *stand_in);

/* NULL if there is none yet. */
struct gpu_system *gpu_system_current(void);

/* Leaves the current system behind, as a forked child does. */
void gpu_system_abandon(void);

void gpu_system_lock(struct gpu_system *system);
void gpu_system_unlock(struct gpu_system *system);

/* For munmap, before the pages go. It does what the driver's MMU notifier does. */
void gpu_system_note_unmap(struct gpu_system *system, struct range pages);

/* NULL if no GPU has that id. */
struct gpu *gpu_by_id(struct gpu_system *system, uint32_t gpu_id);
