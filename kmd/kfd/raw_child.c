#include "kmd/kfd/raw_child.h"

#include "kmd/base/fork.h"
#include "kmd/base/ioctl.h"
#include "kmd/base/util.h"
#include "kmd/kfd/kfd.h"
#include "kmd/kfd/process.h"

#include <errno.h>
#include <sys/ioctl.h>

#define AVAILABLE_MEMORY_MINOR_VERSION 9

struct stand_in_file {
    struct device_file base;
    struct device_file *_Atomic real;
    struct kfd_process process;
    struct gpu_system system;
};

static int open_real(struct stand_in_file *file)
{
    if (file->real)
        return 0;
    struct device_file *opened;
    struct device_file *absent = NULL;
    int error = kfd_open(file->system.machine, &opened);
    if (!error && !atomic_compare_exchange_strong(&file->real, &absent, opened))
        device_file_put(opened);
    return error;
}

static int call_available_memory(void *process, struct ioctl_call *call)
{
    return kfd_available_memory(process, call->arguments);
}

static int stand_in_ioctl(struct device_file *base, unsigned request, uint64_t argument)
{
    static const struct ioctl_entry query = {
        .name = "AVAILABLE_MEMORY",
        .request = KFD_REQUEST(AVAILABLE_MEMORY),
        .handler = call_available_memory,
        .fields = {TRACED_FIELDS(struct kfd_available_memory, gpu_id, available)},
    };
    struct stand_in_file *file = CONTAINER_OF(base, struct stand_in_file, base);
    if (request == query.request && !gpu_system_current()) {
        if (file->system.machine->kfd_minor_version < AVAILABLE_MEMORY_MINOR_VERSION)
            return ioctl_refuse("kfd", request, -ENOTTY);
        return ioctl_dispatch("kfd", &query, &file->process, &file->system.settings.faults, request,
                              argument);
    }
    int error = open_real(file);
    return error ? error : file->real->operations->ioctl(file->real, request, argument);
}

static int stand_in_mmap(struct device_file *base, struct map_request *request)
{
    struct stand_in_file *file = CONTAINER_OF(base, struct stand_in_file, base);
    int error = open_real(file);
    return error ? error : file->real->operations->mmap(file->real, request);
}

static void stand_in_release(struct device_file *base)
{
    struct stand_in_file *file = CONTAINER_OF(base, struct stand_in_file, base);
    if (file->real)
        device_file_put(file->real);
}

int kfd_open_in_raw_child(const struct machine *machine, struct device_file **result)
{
    static const struct device_operations operations = {
        .ioctl = stand_in_ioctl, .mmap = stand_in_mmap, .release = stand_in_release};
    struct stand_in_file *file = raw_child_allocate(sizeof *file);
    int error = file ? gpu_system_stand_in(machine, &file->system) : -ENOMEM;
    if (error)
        return error;
    if (faults_deny(&file->system.settings.faults, "kfd"))
        return -EACCES;

    file->base = (struct device_file){.operations = &operations, .references = 1};
    file->process.system = &file->system;
    for (unsigned i = 0; i < machine->gpu_count; i++)
        file->process.gpus[i].gpu = &file->system.gpus[i];
    *result = &file->base;
    return 0;
}
