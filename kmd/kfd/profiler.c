/* The PROFILER ioctl. The lock is real, though the counters that it guards read as 0. */
#include "kmd/kfd/capabilities.h"
#include "kmd/kfd/process.h"

#include <errno.h>
#include <linux/capability.h>

#define CAPABILITY_PERFMON 38 /* newer than Linux 4.18's headers */

static int lock_counters(struct kfd_process *process, const struct kfd_profiler *args)
{
    if (!has_capability(CAPABILITY_PERFMON) && !has_capability(CAP_SYS_ADMIN))
        return -EPERM;
    const struct gpu *gpu = gpu_by_id(process->system, args->gpu_id);
    if (!gpu)
        return -EINVAL;
    struct kfd_gpu *card = &process->system->kfd->gpus[gpu->info->index - gpu->info->partition];
    bool locks = args->setting == 1;
    if (locks && card->profiler)
        return card->profiler == process ? -EALREADY : -EBUSY;
    if (!locks && (args->setting || card->profiler != process))
        return -EINVAL;
    card->profiler = locks ? process : NULL;
    return 0;
}

/* As on a card whose firmware has no peak TOPS limiter: only a request to disable it fails. */
static int set_peak_limiter(struct kfd_process *process, const struct kfd_profiler *args)
{
    if (!gpu_by_id(process->system, args->gpu_id))
        return -EINVAL;
    return args->setting ? 0 : -EOPNOTSUPP;
}

int kfd_profiler(struct kfd_process *process, struct kfd_profiler *args)
{
    switch (args->op) {
    case KFD_PROFILER_GET_VERSION:
        args->version = KFD_PROFILER_INTERFACE_VERSION;
        return 0;
    case KFD_PROFILER_LOCK_COUNTERS:
        return lock_counters(process, args);
    case KFD_PROFILER_SET_PEAK_LIMITER:
        return set_peak_limiter(process, args);
    default:
        return -EINVAL;
    }
}
