#include "kmd/drm/gem.h"

#include "kmd/base/host_pages.h"
#include "kmd/base/log.h"
#include "kmd/base/user_memory.h"
#include "kmd/base/util.h"
#include "kmd/drm/mappable.h"
#include "kmd/drm/syncobj.h"
#include "kmd/gpu/memory/share.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define ADDRESS_HOLE_START ((uint64_t)1 << 47)
#define RESERVED_AT_TOP (4 * MIB + 64 * KIB)

struct gem_handle {
    struct range key; /* the buffer's address, in drm_file.handle_of */
    struct buffer *buffer;
    uint32_t number;
    bool read_only;
    struct range mapped; /* covers every address that GEM_VA has given it */
};

static struct gem_handle *find(const struct drm_file *file, uint32_t number)
{
    return handle_table_get(&file->buffers, number - 1);
}

/* Takes over the reference. A buffer has one handle in a file however often it is imported. */
static int add(struct drm_file *file, struct buffer *buffer, uint32_t *number)
{
    struct gem_handle *handle =
        (struct gem_handle *)range_map_find(&file->handle_of, (uintptr_t)buffer, 1);
    if (handle) {
        *number = handle->number;
        buffer_put(buffer);
        return 0;
    }
    handle = buffer_describe(buffer) ? malloc(sizeof *handle) : NULL;
    int slot = handle ? handle_table_add(&file->buffers, handle, INT32_MAX) : -ENOMEM;
    if (slot >= 0) {
        *number = (uint32_t)slot + 1;
        *handle =
            (struct gem_handle){.key = {(uintptr_t)buffer, 1}, .buffer = buffer, .number = *number};
        if (mappable_allow(file, buffer) == 0) {
            if (range_map_insert(&file->handle_of, &handle->key) == 0)
                return 0;
            mappable_revoke(file, buffer);
        }
        handle_table_take(&file->buffers, (uint32_t)slot);
    }
    free(handle);
    buffer_put(buffer);
    return -ENOMEM;
}

static void unmap_everywhere(struct drm_file *file, const struct gem_handle *handle)
{
    uint64_t end = range_end(&handle->mapped);
    struct mapping *mapping;
    for (uint64_t address = handle->mapped.start;
         address < end && (mapping = vm_find(&file->vm, address, end - address));) {
        address = range_end(&mapping->addresses);
        if (mapping->buffer == handle->buffer)
            vm_unmap(&file->vm, mapping);
    }
}

static void discard(struct drm_file *file, struct gem_handle *handle)
{
    handle_table_take(&file->buffers, handle->number - 1);
    range_map_remove(&file->handle_of, &handle->key);
    mappable_revoke(file, handle->buffer);
    buffer_put(handle->buffer);
    free(handle);
}

int drm_gem_close(struct drm_file *file, struct drm_gem_close *args)
{
    struct gem_handle *handle = find(file, args->handle);
    if (!handle)
        return -EINVAL;
    unmap_everywhere(file, handle);
    discard(file, handle);
    return 0;
}

/* Linux 7.2 lets a render node ask, and has turned the ioctl off as unsafe. */
int drm_gem_change_handle(struct drm_file *file, struct gem_change_handle *args)
{
    (void)file;
    (void)args;
    return -EINVAL;
}

void gem_close_all(struct drm_file *file)
{
    while (file->handle_of.root)
        discard(file, (struct gem_handle *)range_map_find(&file->handle_of, 0, UINT64_MAX));
    handle_table_free(&file->buffers);
}

int drm_gem_create(struct drm_file *file, union drm_amdgpu_gem_create *args)
{
    enum {
        MEMORY = AMDGPU_GEM_DOMAIN_CPU | AMDGPU_GEM_DOMAIN_GTT | AMDGPU_GEM_DOMAIN_VRAM
    };
    struct drm_amdgpu_gem_create_in in = args->in;
    if (in.domains & ~(uint64_t)MEMORY || in.domain_flags >> 32 ||
        in.domain_flags & AMDGPU_GEM_CREATE_ENCRYPTED)
        return -EINVAL;

    /* What does not fit in VRAM goes to system memory. */
    struct buffer *buffer;
    int error = in.domains & AMDGPU_GEM_DOMAIN_VRAM
                    ? buffer_create(file->vm.gpu, BUFFER_VRAM, in.bo_size, &buffer)
                    : -ENOMEM;
    if (error == -ENOMEM)
        error = buffer_create(file->vm.gpu, BUFFER_GTT, in.bo_size, &buffer);
    if (error)
        return error;
    memset(args, 0, sizeof *args);
    error = add(file, buffer, &args->out.handle);
    if (!error)
        buffer->description->gem_flags = in.domain_flags;
    return error;
}

int drm_gem_userptr(struct drm_file *file, struct drm_amdgpu_gem_userptr *args)
{
    enum {
        KNOWN = AMDGPU_GEM_USERPTR_READONLY | AMDGPU_GEM_USERPTR_ANONONLY |
                AMDGPU_GEM_USERPTR_VALIDATE | AMDGPU_GEM_USERPTR_REGISTER
    };
    bool read_only = args->flags & AMDGPU_GEM_USERPTR_READONLY;
    if (args->size % host_page_size() || args->flags & ~KNOWN)
        return -EINVAL;
    if (!read_only && !(args->flags & AMDGPU_GEM_USERPTR_REGISTER))
        return -EACCES;
    struct buffer *buffer;
    int error = buffer_wrap_user_pages(file->vm.gpu, args->addr, args->size, !read_only, &buffer);
    if (!error)
        error = add(file, buffer, &args->handle);
    if (!error)
        find(file, args->handle)->read_only = read_only;
    return error;
}

int drm_gem_mmap(struct drm_file *file, union drm_amdgpu_gem_mmap *args)
{
    const struct gem_handle *handle = find(file, args->in.handle);
    memset(args, 0, sizeof *args);
    if (!handle)
        return -ENOENT;
    const struct buffer *buffer = handle->buffer;
    if (buffer->kind == BUFFER_USER_PAGES ||
        buffer->description->gem_flags & AMDGPU_GEM_CREATE_NO_CPU_ACCESS)
        return -EPERM;
    args->out.addr_ptr = buffer->mmap_offset.start;
    return 0;
}

static uint32_t domain_of(const struct buffer *buffer)
{
    return buffer->kind == BUFFER_VRAM ? AMDGPU_GEM_DOMAIN_VRAM : AMDGPU_GEM_DOMAIN_GTT;
}

/* KFD queues put no fences on buffers, so each is always idle. */
int drm_gem_wait_idle(struct drm_file *file, union drm_amdgpu_gem_wait_idle *args)
{
    if (!find(file, args->in.handle))
        return -ENOENT;
    memset(args, 0, sizeof *args);
    return 0;
}

int drm_gem_metadata(struct drm_file *file, struct drm_amdgpu_gem_metadata *args)
{
    const struct gem_handle *handle = find(file, args->handle);
    if (!handle)
        return -ENOENT;
    struct buffer_description *description = handle->buffer->description;
    if (args->op == AMDGPU_GEM_METADATA_OP_GET_METADATA) {
        args->data.flags = description->metadata_flags;
        args->data.tiling_info = description->tiling_info;
        args->data.data_size_bytes = description->metadata_size;
        memcpy(args->data.data, description->metadata, sizeof args->data.data);
    } else if (args->op == AMDGPU_GEM_METADATA_OP_SET_METADATA) {
        if (args->data.data_size_bytes > sizeof args->data.data)
            return -EINVAL;
        description->metadata_flags = args->data.flags;
        description->tiling_info = args->data.tiling_info;
        description->metadata_size = args->data.data_size_bytes;
        memcpy(description->metadata, args->data.data, args->data.data_size_bytes);
    }
    return 0;
}

int drm_gem_op(struct drm_file *file, struct drm_amdgpu_gem_op *args)
{
    const struct gem_handle *handle = find(file, args->handle);
    if (!handle)
        return -ENOENT;
    if (args->op != AMDGPU_GEM_OP_GET_GEM_CREATE_INFO)
        return -EINVAL;
    const struct buffer *buffer = handle->buffer;
    struct drm_amdgpu_gem_create_in info = {buffer->size, host_page_size(), domain_of(buffer),
                                            buffer->description->gem_flags};
    return copy_to_user(args->value, &info, sizeof info);
}

int drm_prime_handle_to_fd(struct drm_file *file, struct drm_prime_handle *args)
{
    if (args->flags & ~(uint32_t)(DRM_CLOEXEC | DRM_RDWR))
        return -EINVAL;
    const struct gem_handle *handle = find(file, args->handle);
    int fd = handle ? share_export_fd(handle->buffer, (int)args->flags) : -ENOENT;
    if (fd < 0)
        return fd;
    args->fd = fd;
    return 0;
}

int drm_prime_fd_to_handle(struct drm_file *file, struct drm_prime_handle *args)
{
    struct buffer *buffer;
    int error = share_import_fd(file->vm.gpu->memory, args->fd, &buffer);
    return error ? error : add(file, buffer, &args->handle);
}

static int map(struct drm_file *file, struct gem_handle *handle, struct range addresses,
               const struct amdgpu_gem_va *args)
{
    bool writable = args->flags & AMDGPU_VM_PAGE_WRITEABLE && !handle->read_only;
    unsigned access = (args->flags & AMDGPU_VM_PAGE_READABLE ? MEMORY_READ : 0) |
                      (writable ? MEMORY_WRITE : 0) |
                      (args->flags & AMDGPU_VM_PAGE_EXECUTABLE ? MEMORY_EXECUTE : 0);
    int error = vm_map(&file->vm, addresses, handle->buffer, args->offset_in_bo, access);
    if (!error) {
        uint64_t start =
            handle->mapped.size ? min_u64(handle->mapped.start, addresses.start) : addresses.start;
        uint64_t end = max_u64(range_end(&handle->mapped), range_end(&addresses));
        handle->mapped = (struct range){start, end - start};
    }
    return error;
}

static int change_mapping(struct drm_file *file, struct range addresses,
                          const struct amdgpu_gem_va *args)
{
    if (args->operation == AMDGPU_VA_OP_CLEAR)
        return vm_clear(&file->vm, addresses);
    if (args->flags & AMDGPU_VM_PAGE_PRT) {
        log_error("AMDGPU_GEM_VA: partially resident mappings are not emulated");
        return -EINVAL;
    }
    struct gem_handle *handle = find(file, args->handle);
    if (!handle)
        return -ENOENT;

    if (args->operation == AMDGPU_VA_OP_UNMAP) {
        struct mapping *mapping = vm_find(&file->vm, addresses.start, 1);
        if (!mapping || mapping->addresses.start != addresses.start ||
            mapping->buffer != handle->buffer)
            return -ENOENT;
        vm_unmap(&file->vm, mapping);
        return 0;
    }
    if (!vm_fits(addresses, handle->buffer, args->offset_in_bo))
        return -EINVAL;
    int error = args->operation == AMDGPU_VA_OP_REPLACE ? vm_clear(&file->vm, addresses) : 0;
    return error ? error : map(file, handle, addresses, args);
}

int drm_gem_va(struct drm_file *file, struct amdgpu_gem_va *args)
{
    enum {
        KNOWN = AMDGPU_VM_DELAY_UPDATE | AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_WRITEABLE |
                AMDGPU_VM_PAGE_EXECUTABLE | AMDGPU_VM_PAGE_PRT | AMDGPU_VM_MTYPE_MASK |
                AMDGPU_GEM_VA_NO_ALLOC
    };
    const uint64_t limit = GPU_ADDRESS_LIMIT - RESERVED_AT_TOP;
    struct range addresses = {args->va_address % GPU_ADDRESS_LIMIT, args->map_size};
    if (args->va_address < LOWEST_GPU_ADDRESS ||
        (args->va_address >= ADDRESS_HOLE_START && args->va_address < -ADDRESS_HOLE_START) ||
        addresses.start > limit || addresses.size > limit - addresses.start ||
        args->flags & ~KNOWN || args->operation < AMDGPU_VA_OP_MAP ||
        args->operation > AMDGPU_VA_OP_REPLACE ||
        (args->flags & AMDGPU_VM_DELAY_UPDATE && args->vm_timeline_syncobj_out))
        return -EINVAL;

    struct syncobj *timeline = syncobj_find(file, args->vm_timeline_syncobj_out);
    if (args->vm_timeline_syncobj_out && !timeline)
        return -ENOENT;
    int error =
        syncobj_require_fences(file, args->input_fence_syncobj_handles, args->num_syncobj_handles);
    if (!error)
        error = change_mapping(file, addresses, args);
    if (!error && timeline)
        syncobj_signal_point(timeline, args->vm_timeline_point);
    return error;
}
