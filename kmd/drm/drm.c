/* The device file: open, the ioctl table and mmap. */
#include "kmd/drm/drm.h"

#include "kmd/base/ioctl.h"
#include "kmd/base/log.h"
#include "kmd/base/util.h"
#include "kmd/drm/gem.h"
#include "kmd/drm/mappable.h"
#include "kmd/drm/syncobj.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* What the driver says on a device whose rings are closed to DRM clients. */
static int absent(void *file, struct ioctl_call *call)
{
    (void)file;
    log_error("%s: only KFD queues are emulated, not command submission through DRM", call->name);
    return -EINVAL;
}

#define DRM_IOCTL(name, request, type, handler, ...)                                               \
    static int call_##handler(void *file, struct ioctl_call *call)                                 \
    {                                                                                              \
        return drm_##handler(file, call->arguments);                                               \
    }
#define DRM_ABSENT(...)
#include "kmd/abi/drm_ioctls.def"

static const struct ioctl_entry ioctls[] = {
#define ROW(name, request, type, handler, ...)                                                     \
    [_IOC_NR(request)] = {name, request, handler, {TRACED_FIELDS(type, __VA_ARGS__)}},
#define DRM_IOCTL(name, request, type, handler, ...)                                               \
    ROW(#name, request, type, call_##handler, __VA_ARGS__)
#define DRM_ABSENT(name, request, type, ...) ROW(#name, request, type, absent, __VA_ARGS__)
#include "kmd/abi/drm_ioctls.def"
};

static const struct device_operations operations;

static struct drm_file *drm_file_of(struct device_file *file)
{
    return CONTAINER_OF(file, struct drm_file, base);
}

/*
 * Takes the system lock. After fork, what the file held is the parent's, and must not be freed or
 * changed from here: the child's copy starts again, empty.
 */
static int lock_file(struct drm_file *file, struct gpu_system **system)
{
    struct gpu *gpu = file->vm.gpu;
    int error = gpu_system_open(gpu->system->machine, system);
    if (error)
        return error;
    gpu_system_lock(*system);
    if (file->vm.gpu->system != *system) {
        file->buffers = file->syncobjs = (struct handle_table){0};
        file->handle_of = file->mappable = (struct range_map){0};
        vm_init(&file->vm, &(*system)->gpus[gpu->info->index]);
    }
    return 0;
}

static int drm_ioctl(struct device_file *base, unsigned request, uint64_t argument)
{
    unsigned number = _IOC_NR(request);
    if (_IOC_TYPE(request) != DRM_IOCTL_BASE)
        return ioctl_refuse("drm", request, -ENOTTY);
    if (number >= ARRAY_SIZE(ioctls) || !ioctls[number].handler) {
        /* The rest of the core's ioctls are for displays, which a render node refuses. */
        bool is_core = number < DRM_COMMAND_BASE || number >= DRM_COMMAND_END;
        return ioctl_refuse("drm", request,
                            is_core && drm_file_of(base)->render_node ? -EACCES : -EINVAL);
    }
    struct gpu_system *system;
    int result = lock_file(drm_file_of(base), &system);
    if (result)
        return result;
    /* Data moves only in the directions that both the caller and the driver name. */
    request &= ioctls[number].request | ~IOC_INOUT;
    result = ioctl_dispatch("drm", &ioctls[number], drm_file_of(base), &system->settings.faults,
                            request, argument);
    gpu_system_unlock(system);
    return result;
}

static int drm_mmap(struct device_file *base, struct map_request *request)
{
    struct gpu_system *system;
    int result = lock_file(drm_file_of(base), &system);
    if (result)
        return result;
    result = mappable_map(drm_file_of(base), request);
    gpu_system_unlock(system);
    return result;
}

static void destroy(struct drm_file *file)
{
    vm_destroy(&file->vm);
    gem_close_all(file);
    syncobj_close_all(file);
    free(file);
}

static void drm_release(struct device_file *base)
{
    struct gpu_system *system = drm_file_of(base)->vm.gpu->system;
    if (system != gpu_system_current())
        return;
    gpu_system_lock(system);
    destroy(drm_file_of(base));
    gpu_system_unlock(system);
}

static const struct device_operations operations = {drm_ioctl, drm_mmap, drm_release};

struct drm_file *drm_file_get(int fd)
{
    struct device_file *file = descriptor_get_kind(fd, &operations);
    return file ? drm_file_of(file) : NULL;
}

void drm_file_put(struct drm_file *file)
{
    if (atomic_fetch_sub(&file->base.references, 1) == 1 &&
        file->vm.gpu->system == gpu_system_current())
        destroy(file);
}

int drm_open(const struct machine *machine, const struct machine_gpu *gpu, bool render_node,
             struct device_file **result)
{
    struct gpu_system *system;
    int error = gpu_system_open(machine, &system);
    if (error)
        return error;
    char name[32];
    snprintf(name, sizeof name, render_node ? "renderD%u" : "card%u",
             render_node ? gpu->drm_render_minor : gpu->drm_card_minor);
    if (faults_deny(&system->settings.faults, name))
        return -EACCES;

    struct drm_file *file = malloc(sizeof *file);
    if (!file)
        return -ENOMEM;
    *file = (struct drm_file){.base = {.operations = &operations, .references = 1},
                              .render_node = render_node};
    vm_init(&file->vm, &system->gpus[gpu->index]);
    *result = &file->base;
    return 0;
}
