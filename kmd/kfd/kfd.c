/* The device file: open, the ioctl table and mmap. */
#include "kmd/kfd/kfd.h"

#include "kmd/base/host_pages.h"
#include "kmd/base/ioctl.h"
#include "kmd/base/log.h"
#include "kmd/base/util.h"
#include "kmd/kfd/process.h"
#include "kmd/kfd/status.h"
#include "kmd/observe/checker.h"
#include "kmd/observe/coverage/coverage.h"
#include "kmd/observe/report/code_objects.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct kfd_file {
    struct device_file base;
    struct kfd_process *_Atomic process; /* NULL if inherited across exec */
};

/* SVM's attributes follow its struct, and the caller's size must cover them. */
static bool is_complete(const struct ioctl_call *call, unsigned number)
{
    const struct kfd_svm *svm = call->arguments;
    return number != _IOC_NR(KFD_REQUEST(SVM)) ||
           call->caller_size >= sizeof *svm + svm->nattr * sizeof *svm->attrs;
}

/* What a driver built without the feature says. */
static int absent(void *context, struct ioctl_call *call)
{
    const struct kfd_file *file = context;
    bool is_debug_trap = strcmp(call->name, "DBG_TRAP") == 0;
    if (is_debug_trap && kfd_is_secondary(file->process))
        return -EOPNOTSUPP;
    /* ROCr tries to debug itself after each GPU exception, and says so when it cannot. */
    const struct kfd_debug_trap *debug = call->arguments;
    if (!is_debug_trap || debug->pid != (uint32_t)getpid())
        log_error("%s: the debugger and checkpoint interfaces are not emulated", call->name);
    return -EPERM;
}

static int call_create_process(void *context, struct ioctl_call *call)
{
    (void)call;
    struct kfd_file *file = context;
    if (kfd_is_secondary(file->process))
        return -EINVAL;
    struct kfd_process *secondary = kfd_process_create(file->process->system);
    if (!secondary)
        return -ENOMEM;
    file->process = secondary;
    return 0;
}

#define KFD_IOCTL(name, direction, number, type, handler, ...)                                     \
    static int call_##handler(void *context, struct ioctl_call *call)                              \
    {                                                                                              \
        const struct kfd_file *file = context;                                                     \
        return is_complete(call, number) ? kfd_##handler(file->process, call->arguments)           \
                                         : -EINVAL;                                                \
    }
#define KFD_ABSENT(...)
#define FILE_IOCTL(...)
#include "kmd/abi/kfd_ioctls.def"

static const struct {
    struct ioctl_entry entry;
    uint32_t first_minor_version;
} ioctls[] = {
#define ROW(name, number, type, handler, version, ...)                                             \
    [number] = {{#name, KFD_REQUEST(name), handler, {TRACED_FIELDS(struct type, __VA_ARGS__)}},    \
                version},
#define KFD_IOCTL(name, direction, number, type, handler, ...)                                     \
    ROW(name, number, type, call_##handler, __VA_ARGS__)
#define KFD_ABSENT(name, direction, number, type, ...) ROW(name, number, type, absent, __VA_ARGS__)
#include "kmd/abi/kfd_ioctls.def"
};

/* A descriptor from before fork or exec belongs to another process. */
static struct kfd_process *own_process(struct device_file *file)
{
    struct kfd_process *process = CONTAINER_OF(file, struct kfd_file, base)->process;
    return process && process->system == gpu_system_current() ? process : NULL;
}

static int kfd_ioctl(struct device_file *file, unsigned request, uint64_t argument)
{
    unsigned number = _IOC_NR(request);
    if (number >= ARRAY_SIZE(ioctls) || !ioctls[number].entry.handler)
        return ioctl_refuse("kfd", request, -ENOTTY);
    struct kfd_process *process = own_process(file);
    if (!process)
        return ioctl_refuse("kfd", request, -EBADF);
    struct gpu_system *system = process->system;
    if (ioctls[number].first_minor_version > system->machine->kfd_minor_version)
        return ioctl_refuse("kfd", request, -ENOTTY);

    /* The driver takes the size from the caller and the directions from its own table. */
    const struct ioctl_entry *entry = &ioctls[number].entry;
    request = (entry->request & ~IOCSIZE_MASK) | (request & IOCSIZE_MASK);

    scheduler_kick(&system->scheduler);
    trace_new_code_objects();
    coverage_poll();
    gpu_system_lock(system);
    kfd_forget_unmapped_pages(system->kfd);
    int result = ioctl_dispatch("kfd", entry, CONTAINER_OF(file, struct kfd_file, base),
                                &system->settings.faults, request, argument);
    kfd_status_publish(system->kfd);
    gpu_system_unlock(system);
    return result;
}

static int map_whole(struct buffer *buffer, struct map_request *request)
{
    if (!buffer)
        return -ENOMEM;
    bool is_whole = round_up_to_host_page(request->length) == buffer->size;
    return is_whole ? buffer_map(buffer, request) : -EINVAL;
}

static int map_by_kind(struct kfd_process *process, struct map_request *request)
{
    enum kfd_mmap_kind kind = request->offset >> KFD_MMAP_KIND_SHIFT;
    if (kind == KFD_MMAP_EVENTS)
        return events_map_page(&process->events, request);
    if (kind == KFD_MMAP_RESERVED)
        return -EINVAL;

    /* The offset has room for 16 bits of an id, which is all that the real driver's ids have. */
    uint16_t short_id = (uint16_t)(request->offset >> KFD_MMAP_GPU_SHIFT);
    for (unsigned i = 0; i < process->system->machine->gpu_count; i++) {
        struct kfd_gpu *gpu = &process->gpus[i];
        if ((uint16_t)gpu->gpu->info->gpu_id != short_id)
            continue;
        if (kind != KFD_MMAP_MMIO)
            return map_whole(kfd_doorbells(gpu), request);
        return kfd_has_mmio_page() ? map_whole(kfd_mmio_page(gpu), request) : -EINVAL;
    }
    return -ENODEV;
}

static int kfd_mmap(struct device_file *file, struct map_request *request)
{
    struct kfd_process *process = own_process(file);
    if (!process)
        return -EBADF;
    gpu_system_lock(process->system);
    int result = map_by_kind(process, request);
    gpu_system_unlock(process->system);
    return result;
}

static void kfd_release(struct device_file *file)
{
    struct kfd_process *process = own_process(file);
    if (process && kfd_is_secondary(process)) {
        struct gpu_system *system = process->system;
        gpu_system_lock(system);
        kfd_process_destroy(process);
        gpu_system_unlock(system);
    }
    free(CONTAINER_OF(file, struct kfd_file, base));
}

static int create_file(struct kfd_process *process, struct device_file **result)
{
    static const struct device_operations operations = {kfd_ioctl, kfd_mmap, kfd_release};
    struct kfd_file *file = malloc(sizeof *file);
    if (!file)
        return -ENOMEM;
    *file = (struct kfd_file){{.operations = &operations, .references = 1}, process};
    *result = &file->base;
    return 0;
}

int kfd_open(const struct machine *machine, struct device_file **file)
{
    struct gpu_system *system;
    int error = gpu_system_open(machine, &system);
    if (error)
        return error;
    if (faults_deny(&system->settings.faults, "kfd"))
        return -EACCES;
    checker_load_hsa_tool();

    gpu_system_lock(system);
    if (!system->kfd)
        system->kfd = kfd_process_create(system);
    error = system->kfd ? create_file(system->kfd, file) : -ENOMEM;
    gpu_system_unlock(system);
    return error;
}

int kfd_open_inherited(struct device_file **file)
{
    return create_file(NULL, file);
}
