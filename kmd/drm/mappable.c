#include "kmd/drm/mappable.h"

#include <errno.h>
#include <stdlib.h>

struct permission {
    struct range key; /* the buffer's address, in drm_file.mappable */
    unsigned handles;
};

static struct permission *find(const struct drm_file *file, const struct buffer *buffer)
{
    return (struct permission *)range_map_find(&file->mappable, (uintptr_t)buffer, 1);
}

int mappable_allow(struct drm_file *file, const struct buffer *buffer)
{
    struct permission *permission = find(file, buffer);
    if (permission) {
        permission->handles++;
        return 0;
    }
    permission = malloc(sizeof *permission);
    if (!permission)
        return -ENOMEM;
    *permission = (struct permission){{(uintptr_t)buffer, 1}, 1};
    int error = range_map_insert(&file->mappable, &permission->key);
    if (error)
        free(permission);
    return error;
}

void mappable_revoke(struct drm_file *file, const struct buffer *buffer)
{
    struct permission *permission = find(file, buffer);
    if (--permission->handles)
        return;
    range_map_remove(&file->mappable, &permission->key);
    free(permission);
}

int mappable_map(struct drm_file *file, struct map_request *request)
{
    const struct gpu *gpu = file->vm.gpu;
    struct buffer *buffer = buffer_at_offset(gpu->memory, request->offset);
    if (!buffer)
        return -EINVAL;
    if (find(file, buffer))
        return buffer_map(buffer, request);
    /* Each card has offsets of its own, so another's name nothing. */
    return buffer->gpu->info->card_index == gpu->info->card_index ? -EACCES : -EINVAL;
}
