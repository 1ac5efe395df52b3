/* Making a process, and taking a secondary one apart. */
#include "kmd/base/util.h"
#include "kmd/kfd/memory.h"
#include "kmd/kfd/smi.h"

#include <stdlib.h>

struct secondary_process {
    struct kfd_process process;
    struct svm svm;
};

struct kfd_process *kfd_process_create(struct gpu_system *system)
{
    bool is_secondary = system->kfd;
    struct kfd_process *process =
        calloc(1, is_secondary ? sizeof(struct secondary_process) : sizeof *process);
    if (!process || !events_init(&process->events)) {
        free(process);
        return NULL;
    }
    process->system = system;
    process->svm = &system->memory.svm;
    if (is_secondary) {
        process->svm = &CONTAINER_OF(process, struct secondary_process, process)->svm;
        svm_init(process->svm, system->machine->xnack);
    }
    for (unsigned i = 0; i < system->machine->gpu_count; i++)
        process->gpus[i].gpu = &system->gpus[i];
    return process;
}

static void release_gpu(struct kfd_gpu *gpu)
{
    handle_table_free(&gpu->doorbell_slots);
    if (gpu->doorbells)
        buffer_put(gpu->doorbells);
    if (gpu->mmio)
        buffer_put(gpu->mmio);
    if (gpu->drm) {
        gpu->drm->vm.svm = NULL;
        drm_file_put(gpu->drm);
    }
}

void kfd_process_destroy(struct kfd_process *process)
{
    for (uint32_t id = 0; id < process->queues.count; id++)
        kfd_destroy_queue(process, &(struct kfd_destroy_queue){.queue_id = id});
    handle_table_free(&process->queues);
    smi_close_all(&process->events);
    events_destroy(&process->events);
    allocations_free_all(process);

    struct kfd_process *primary = process->system->kfd;
    for (unsigned i = 0; i < process->system->machine->gpu_count; i++) {
        release_gpu(&process->gpus[i]);
        if (primary->gpus[i].profiler == process)
            primary->gpus[i].profiler = NULL;
    }
    pthread_rwlock_destroy(&process->svm->lock);
    free(process);
}
