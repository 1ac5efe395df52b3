/*
 * KFD's state for one process. Every open of /dev/kfd shares the primary one, which lasts until
 * exit. CREATE_PROCESS gives one open a secondary of its own, which lasts until that is closed.
 */
#pragma once

#include "kmd/base/handle_table.h"
#include "kmd/base/host_pages.h"
#include "kmd/drm/file.h"
#include "kmd/kfd/events.h"

/* Room for 1,024 doorbells of 8 bytes. */
#define DOORBELL_PAGE_SIZE round_up_to_host_page(8192)

struct kfd_gpu {
    struct gpu *gpu;
    struct drm_file *drm; /* from ACQUIRE_VM; holds the address space */
    struct handle_table allocations;
    struct handle_table doorbell_slots;
    struct buffer *doorbells;
    struct buffer *mmio;
    struct kfd_queue *gws_owner;
    /* Who has locked the card's counters. Kept in the primary process, for its first partition. */
    const struct kfd_process *profiler;
};

/* Guarded by the system lock, apart from the events and what is atomic. */
struct kfd_process {
    struct gpu_system *system;
    struct svm *svm; /* the system's; a secondary has one with no ranges, for its XNACK mode */
    struct event_table events;
    struct handle_table queues;
    unsigned queue_count;
    atomic_bool runtime_enabled;

    struct kfd_gpu gpus[MACHINE_MAX_GPUS];
};

/* The first that a system gets is its primary. NULL if out of memory. */
struct kfd_process *kfd_process_create(struct gpu_system *system);

/* Frees a secondary process and all that it holds. */
void kfd_process_destroy(struct kfd_process *process);

static inline bool kfd_is_secondary(const struct kfd_process *process)
{
    return process != process->system->kfd;
}

/* NULL if no GPU has that id. */
struct kfd_gpu *kfd_gpu_by_id(struct kfd_process *process, uint32_t gpu_id);

/* The same, but also NULL until the GPU's address space has been acquired. */
struct kfd_gpu *kfd_bound_gpu(struct kfd_process *process, uint32_t gpu_id);

/* A larger page would hold other registers too, so the driver refuses it. Runtimes do without. */
static inline bool kfd_has_mmio_page(void)
{
    return host_page_size() == GPU_PAGE_SIZE;
}

/* These pages are made on first use. NULL if out of memory. */
struct buffer *kfd_doorbells(struct kfd_gpu *gpu);
struct buffer *kfd_mmio_page(struct kfd_gpu *gpu);

/* Does what the MMU notifier would have done at each munmap since the last call. */
void kfd_forget_unmapped_pages(struct kfd_process *process);

static inline uint64_t kfd_mmap_offset(enum kfd_mmap_kind kind, uint32_t gpu_id)
{
    return (uint64_t)kind << KFD_MMAP_KIND_SHIFT | (uint64_t)(uint16_t)gpu_id << KFD_MMAP_GPU_SHIFT;
}

/* The ioctl handlers. Each is called with the system lock and returns 0 or a negative errno. */
#define KFD_IOCTL(name, direction, number, type, handler, ...)                                     \
    int kfd_##handler(struct kfd_process *process, struct type *args);
#define KFD_ABSENT(...)
#define FILE_IOCTL(...)
#include "kmd/abi/kfd_ioctls.def"
