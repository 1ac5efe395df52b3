/* The ioctls that say what the driver and the device are. */
#include "kmd/base/user_memory.h"
#include "kmd/base/util.h"
#include "kmd/drm/file.h"
#include "kmd/drm/info.h"
#include "kmd/gpu/memory/share.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define DRIVER_MAJOR 3
#define DRIVER_MINOR 64

/* The caller learns the whole length, and gets as much as it has room for. */
static int copy_text(const char *text, char *to, __kernel_size_t *length)
{
    size_t size = to ? min_u64(*length, strlen(text)) : 0;
    *length = strlen(text);
    return copy_to_user((uintptr_t)to, text, size);
}

int drm_version(struct drm_file *file, struct drm_version *args)
{
    (void)file;
    args->version_major = DRIVER_MAJOR;
    args->version_minor = DRIVER_MINOR;
    args->version_patchlevel = 0;
    int error = copy_text("amdgpu", args->name, &args->name_len);
    if (!error)
        error = copy_text("0", args->date, &args->date_len);
    return error ? error : copy_text("AMD GPU", args->desc, &args->desc_len);
}

/* Empty until a display server asks for an interface version, which none can here. */
int drm_get_unique(struct drm_file *file, struct drm_unique *args)
{
    if (file->render_node)
        return -EACCES;
    args->unique_len = 0;
    return 0;
}

int drm_get_magic(struct drm_file *file, struct drm_auth *args)
{
    if (file->render_node)
        return -EACCES;
    args->magic = 1;
    return 0;
}

/* With no display server, whoever opens the primary node is its master, and so authenticated. */
int drm_get_client(struct drm_file *file, struct drm_client *args)
{
    enum {
        OVERFLOW_UID = 65534
    };
    if (file->render_node)
        return -EACCES;
    if (args->idx)
        return -EINVAL;
    *args = (struct drm_client){.auth = 1, .pid = (unsigned long)getpid(), .uid = OVERFLOW_UID};
    return 0;
}

/* The name is checked and not kept: only fdinfo and debugfs would show it. */
int drm_set_client_name(struct drm_file *file, struct set_client_name *args)
{
    (void)file;
    unsigned char name[CLIENT_NAME_MAX_LENGTH];
    if (args->name_len > sizeof name)
        return -EINVAL;
    int error = copy_from_user(name, args->name, args->name_len);
    for (size_t i = 0; !error && i < args->name_len; i++) {
        if (name[i] <= ' ' || name[i] > '~')
            error = -EINVAL;
    }
    return error;
}

int drm_get_cap(struct drm_file *file, struct drm_get_cap *args)
{
    (void)file;
    args->value = 0;
    switch (args->capability) {
    case DRM_CAP_PRIME:
        args->value = DRM_PRIME_CAP_IMPORT | DRM_PRIME_CAP_EXPORT;
        return 0;
    case DRM_CAP_TIMESTAMP_MONOTONIC:
    case DRM_CAP_SYNCOBJ:
    case DRM_CAP_SYNCOBJ_TIMELINE:
        args->value = 1;
        return 0;
    default:
        return -EOPNOTSUPP; /* the others are about displays */
    }
}

int drm_info(struct drm_file *file, struct drm_amdgpu_info *args)
{
    struct gpu *gpu = file->vm.gpu;
    share_collect(gpu->memory);
    struct live_readings live = {gpu_memory_usage(gpu->info->index), gpu_clock_read(&gpu->clock),
                                 vm_last_fault(&file->vm)};
    return drm_answer_info(gpu->system->machine, gpu->info, &live, args);
}
