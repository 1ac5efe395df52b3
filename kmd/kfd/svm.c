/* The SVM ioctl: the attributes of ranges of the process's own memory. */
#include "kmd/base/host_pages.h"
#include "kmd/base/user_memory.h"
#include "kmd/base/util.h"
#include "kmd/base/wait.h"
#include "kmd/kfd/process.h"
#include "kmd/kfd/smi.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define CAPABILITY_SVM (1u << 27)
#define MAX_GRANULARITY 0x3f

struct request {
    struct kfd_process *process;
    const struct kfd_svm *args;
    bool narrows; /* whether some GPU may lose access that it had */
};

/* 0 if no GPU with SVM has that id. */
static uint64_t gpu_bit(struct kfd_process *process, uint32_t gpu_id)
{
    const struct gpu *gpu = gpu_by_id(process->system, gpu_id);
    return gpu && gpu->info->capability & CAPABILITY_SVM ? (uint64_t)1 << gpu->info->index : 0;
}

static bool can_set(struct kfd_process *process, struct kfd_svm_attribute attribute)
{
    bool is_location = attribute.type <= KFD_SVM_PREFETCH_LOCATION;
    if ((is_location && attribute.value == KFD_SVM_IN_SYSTEM_MEMORY) ||
        (attribute.type == KFD_SVM_PREFERRED_LOCATION && attribute.value == KFD_SVM_ANYWHERE))
        return true;
    return attribute.type <= KFD_SVM_NO_ACCESS ? gpu_bit(process, attribute.value) != 0
                                               : attribute.type <= KFD_SVM_GRANULARITY;
}

static int check_pages(struct kfd_process *process, struct range pages)
{
    /* The driver takes no tag off these addresses, though madvise would. */
    if (untagged_address(pages.start) != pages.start ||
        !user_range_is_mapped(pages.start, pages.size) ||
        device_mappings_overlap(&process->svm->device_mappings, pages))
        return -EFAULT;
    for (unsigned i = 0; i < process->system->machine->gpu_count; i++) {
        const struct drm_file *drm = process->gpus[i].drm;
        if (drm && vm_find(&drm->vm, pages.start, pages.size))
            return -EADDRINUSE;
    }
    return 0;
}

static void set_one(struct request *request, struct svm_attributes *range,
                    struct kfd_svm_attribute attribute)
{
    uint64_t gpu = gpu_bit(request->process, attribute.value);
    switch (attribute.type) {
    case KFD_SVM_PREFERRED_LOCATION:
        range->preferred_location = attribute.value;
        break;
    case KFD_SVM_PREFETCH_LOCATION:
        range->prefetch_location = attribute.value;
        break;
    case KFD_SVM_SET_FLAGS:
        range->flags |= attribute.value;
        request->narrows |= (attribute.value & KFD_SVM_GPU_READ_ONLY) != 0;
        break;
    case KFD_SVM_CLEAR_FLAGS:
        range->flags &= ~attribute.value;
        request->narrows |= (attribute.value & KFD_SVM_GPU_EXECUTE) != 0;
        break;
    case KFD_SVM_GRANULARITY:
        range->granularity = (uint32_t)min_u64(attribute.value, MAX_GRANULARITY);
        break;
    default:
        range->access = (range->access & ~gpu) | (attribute.type == KFD_SVM_ACCESS ? gpu : 0);
        range->access_in_place =
            (range->access_in_place & ~gpu) | (attribute.type == KFD_SVM_ACCESS_IN_PLACE ? gpu : 0);
        request->narrows |= attribute.type == KFD_SVM_NO_ACCESS;
    }
}

static void set_all(struct svm_attributes *range, void *context)
{
    struct request *request = context;
    for (uint32_t i = 0; i < request->args->nattr; i++)
        set_one(request, range, request->args->attrs[i]);
}

static void flush_address_spaces(struct kfd_process *process)
{
    for (unsigned i = 0; i < process->system->machine->gpu_count; i++) {
        if (process->gpus[i].drm)
            vm_flush(&process->gpus[i].drm->vm);
    }
}

/* What holds for every range that a query covers. */
struct summary {
    struct svm_attributes common;
    uint32_t flags_anywhere;
    bool started;
};

static void summarise(struct svm_attributes *range, void *context)
{
    struct summary *summary = context;
    struct svm_attributes *common = &summary->common;
    if (!summary->started)
        *common = *range;
    summary->started = true;

    if (common->preferred_location != range->preferred_location)
        common->preferred_location = KFD_SVM_ANYWHERE;
    if (common->prefetch_location != range->prefetch_location)
        common->prefetch_location = KFD_SVM_ANYWHERE;
    common->granularity = (uint32_t)min_u64(common->granularity, range->granularity);
    common->access &= range->access;
    common->access_in_place &= range->access_in_place;
    common->flags &= range->flags;
    summary->flags_anywhere |= range->flags;
}

static struct summary summary_of(struct svm *svm, struct range pages)
{
    struct summary summary = {0};
    if (!svm_inspect(svm, pages, summarise, &summary)) {
        struct svm_attributes defaults = svm_defaults(svm);
        summarise(&defaults, &summary);
    }
    return summary;
}

/* Only a prefetch moves pages. The zeros in the two lines are its number as a trigger, and no
 * error. */
static void report_migration(struct kfd_process *process, struct range pages, uint32_t from)
{
    struct svm_attributes now = summary_of(process->svm, pages).common;
    uint32_t to = now.prefetch_location;
    from = from == KFD_SVM_ANYWHERE ? KFD_SVM_IN_SYSTEM_MEMORY : from;
    if (to == from || to == KFD_SVM_ANYWHERE)
        return;

    char details[SMI_DETAILS_SIZE];
    const struct gpu *gpu = gpu_by_id(process->system, to ? to : from);
    int length = snprintf(details, sizeof details, "%lu -%d @%lx(%lx) %x->%x ",
                          clock_nanoseconds(CLOCK_BOOTTIME), getpid(),
                          pages.start / host_page_size(), pages.size / host_page_size(), from, to);
    snprintf(details + length, sizeof details - length, "%x:%x 0", to, now.preferred_location);
    smi_report(&process->events, gpu, KFD_SMI_MIGRATE_START, details);
    snprintf(details + length, sizeof details - length, "0 0");
    smi_report(&process->events, gpu, KFD_SMI_MIGRATE_END, details);
}

static int set_attributes(struct kfd_process *process, const struct kfd_svm *args,
                          struct range pages)
{
    for (uint32_t i = 0; i < args->nattr; i++) {
        if (!can_set(process, args->attrs[i]))
            return -EINVAL;
    }
    struct request request = {process, args, false};
    int error = check_pages(process, pages);
    if (error)
        return error;
    uint32_t location = summary_of(process->svm, pages).common.prefetch_location;
    error = svm_update(process->svm, pages, set_all, &request);
    if (!error)
        report_migration(process, pages, location);
    if (request.narrows)
        flush_address_spaces(process);
    return error;
}

static int get_one(struct kfd_process *process, const struct summary *summary,
                   struct kfd_svm_attribute *attribute)
{
    const struct svm_attributes *common = &summary->common;
    const uint32_t values[] = {
        [KFD_SVM_PREFERRED_LOCATION] = common->preferred_location,
        [KFD_SVM_PREFETCH_LOCATION] = common->prefetch_location,
        [KFD_SVM_SET_FLAGS] = common->flags,
        [KFD_SVM_CLEAR_FLAGS] = ~summary->flags_anywhere,
        [KFD_SVM_GRANULARITY] = common->granularity,
    };
    if (attribute->type >= ARRAY_SIZE(values) || attribute->type == KFD_SVM_ACCESS_IN_PLACE ||
        attribute->type == KFD_SVM_NO_ACCESS)
        return -EINVAL;
    if (attribute->type != KFD_SVM_ACCESS) {
        attribute->value = values[attribute->type];
        return 0;
    }
    if (!gpu_by_id(process->system, attribute->value))
        return -EINVAL;
    uint64_t gpu = gpu_bit(process, attribute->value);
    if (!(common->access & gpu))
        attribute->type =
            common->access_in_place & gpu ? KFD_SVM_ACCESS_IN_PLACE : KFD_SVM_NO_ACCESS;
    return 0;
}

static int get_attributes(struct kfd_process *process, struct kfd_svm *args, struct range pages)
{
    int error = check_pages(process, pages);
    if (error)
        return error;
    struct summary summary = summary_of(process->svm, pages);
    for (uint32_t i = 0; !error && i < args->nattr; i++)
        error = get_one(process, &summary, &args->attrs[i]);
    return error;
}

int kfd_svm(struct kfd_process *process, struct kfd_svm *args)
{
    if (kfd_is_secondary(process))
        return -EOPNOTSUPP;
    struct range pages = {args->start_addr, args->size};
    if (!pages.start || !pages.size || (pages.start | pages.size) % host_page_size() ||
        args->op > KFD_SVM_GET)
        return -EINVAL;
    return args->op == KFD_SVM_SET ? set_attributes(process, args, pages)
                                   : get_attributes(process, args, pages);
}

void kfd_forget_unmapped_pages(struct kfd_process *process)
{
    if (svm_forget_unmapped(process->svm))
        flush_address_spaces(process);
}
