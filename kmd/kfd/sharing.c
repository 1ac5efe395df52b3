/* The ioctls that pass buffers between processes and APIs: dma-bufs and IPC handles. */
#include "kmd/base/user_memory.h"
#include "kmd/gpu/memory/share.h"
#include "kmd/kfd/memory.h"

#include <amdgpu_drm.h>
#include <errno.h>

static uint32_t domain_flag(const struct buffer *buffer)
{
    return buffer->kind == BUFFER_VRAM ? KFD_MEM_VRAM : KFD_MEM_GTT;
}

static int add_imported(struct kfd_gpu *gpu, struct buffer *buffer, uint64_t address,
                        uint64_t *handle)
{
    uint32_t flags = domain_flag(buffer) | KFD_MEM_WRITABLE | KFD_MEM_EXECUTABLE;
    return allocation_add(gpu, buffer, address, flags, handle);
}

/* Tells importers what the buffer's flags would on real hardware. */
static int prepare_export(const struct allocation *allocation)
{
    if (!allocation)
        return -EINVAL;
    struct buffer_description *description = buffer_describe(allocation->buffer);
    if (!description)
        return -ENOMEM;
    if (allocation->flags & KFD_MEM_PUBLIC)
        description->gem_flags |= AMDGPU_GEM_CREATE_CPU_ACCESS_REQUIRED;
    return 0;
}

int kfd_export_dmabuf(struct kfd_process *process, struct kfd_export_dmabuf *args)
{
    struct allocation *allocation = allocation_find(process, args->handle);
    int error = prepare_export(allocation);
    int fd = error ? error : share_export_fd(allocation->buffer, (int)args->flags);
    if (fd < 0)
        return fd;
    args->dmabuf_fd = (uint32_t)fd;
    return 0;
}

int kfd_import_dmabuf(struct kfd_process *process, struct kfd_import_dmabuf *args)
{
    struct kfd_gpu *gpu = kfd_gpu_by_id(process, args->gpu_id);
    if (!gpu || !gpu->drm)
        return gpu ? -ENODEV : -EINVAL;
    struct buffer *buffer;
    int error = share_import_fd(&process->system->memory, (int)args->dmabuf_fd, &buffer);
    return error ? error : add_imported(gpu, buffer, args->va_addr, &args->handle);
}

int kfd_get_dmabuf_info(struct kfd_process *process, struct kfd_get_dmabuf_info *args)
{
    struct buffer *buffer;
    int error = share_import_fd(&process->system->memory, (int)args->dmabuf_fd, &buffer);
    if (error)
        return error;
    const struct buffer_description *description = buffer->description;
    uint32_t capacity = args->metadata_size;
    args->size = buffer->size;
    args->gpu_id = buffer->gpu->info->gpu_id;
    args->metadata_size = description->metadata_size;
    args->flags = domain_flag(buffer);
    if (description->gem_flags & AMDGPU_GEM_CREATE_CPU_ACCESS_REQUIRED)
        args->flags |= KFD_MEM_PUBLIC;

    if (args->metadata_ptr) {
        bool fits =
            args->metadata_size <= capacity && args->metadata_size <= BUFFER_METADATA_CAPACITY;
        error = fits ? copy_to_user(args->metadata_ptr, description->metadata, args->metadata_size)
                     : -EINVAL;
    }
    buffer_put(buffer);
    return error;
}

int kfd_ipc_export_handle(struct kfd_process *process, struct kfd_ipc_export_handle *args)
{
    struct allocation *allocation = allocation_find(process, args->handle);
    int error = kfd_gpu_by_id(process, args->gpu_id) ? prepare_export(allocation) : -EINVAL;
    if (error)
        return error;
    allocation->buffer->description->ipc_flags = args->flags;
    return share_export_handle(allocation->buffer, args->share_handle);
}

int kfd_ipc_import_handle(struct kfd_process *process, struct kfd_ipc_import_handle *args)
{
    struct kfd_gpu *gpu = kfd_bound_gpu(process, args->gpu_id);
    struct buffer *buffer;
    int error =
        gpu ? share_import_handle(&process->system->memory, args->share_handle, &buffer) : -EINVAL;
    if (error)
        return error;
    args->flags = buffer->description->ipc_flags;
    args->mmap_offset = buffer->mmap_offset.start;
    return add_imported(gpu, buffer, args->va_addr, &args->handle);
}
