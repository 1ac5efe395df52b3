#include "kmd/kfd/memory.h"

#include "kmd/base/host_pages.h"
#include "kmd/base/user_memory.h"
#include "kmd/base/util.h"
#include "kmd/drm/mappable.h"

#include <errno.h>
#include <stdlib.h>

#define AVAILABLE_MEMORY_GRANULE (2 * MIB)

/* A handle is a GPU's id and a number on that GPU. */
static struct kfd_gpu *gpu_of_handle(struct kfd_process *process, uint64_t handle)
{
    return kfd_gpu_by_id(process, (uint32_t)(handle >> 32));
}

struct allocation *allocation_find(struct kfd_process *process, uint64_t handle)
{
    struct kfd_gpu *gpu = gpu_of_handle(process, handle);
    return gpu ? handle_table_get(&gpu->allocations, (uint32_t)handle) : NULL;
}

int allocation_add(struct kfd_gpu *gpu, struct buffer *buffer, uint64_t address, uint32_t flags,
                   uint64_t *handle)
{
    struct allocation *allocation = malloc(sizeof *allocation);
    int number = allocation ? handle_table_add(&gpu->allocations, allocation, INT32_MAX) : -ENOMEM;
    if (number < 0 || mappable_allow(gpu->drm, buffer)) {
        handle_table_take(&gpu->allocations, (uint32_t)number);
        free(allocation);
        buffer_put(buffer);
        return -ENOMEM;
    }
    *allocation = (struct allocation){buffer, address, flags, 0};
    *handle = join_u64((uint32_t)number, gpu->gpu->info->gpu_id);
    return 0;
}

static int share_register_page(struct buffer *page, uint64_t size, struct buffer **buffer)
{
    if (!page)
        return -ENOMEM;
    if (size != page->size)
        return -EINVAL;
    *buffer = buffer_get(page);
    return 0;
}

static int create_buffer(struct kfd_gpu *gpu, const struct kfd_alloc_memory_of_gpu *args,
                         struct buffer **buffer)
{
    /* The ring of an AQL queue can be mapped twice in a row, so that it wraps by itself. */
    uint64_t size = args->flags & KFD_MEM_AQL_QUEUE ? args->size / 2 : args->size;
    if (args->flags & KFD_MEM_VRAM)
        return buffer_create(gpu->gpu, BUFFER_VRAM, size, buffer);
    if (args->flags & KFD_MEM_GTT)
        return buffer_create(gpu->gpu, BUFFER_GTT, size, buffer);
    if (args->flags & KFD_MEM_USERPTR)
        return buffer_wrap_user_pages(gpu->gpu, args->mmap_offset, size, true, buffer);
    if (args->flags & KFD_MEM_DOORBELL)
        return share_register_page(kfd_doorbells(gpu), size, buffer);
    if (args->flags & KFD_MEM_MMIO && !kfd_has_mmio_page())
        return size == host_page_size() ? -ENOMEM : -EINVAL;
    if (args->flags & KFD_MEM_MMIO)
        return share_register_page(kfd_mmio_page(gpu), size, buffer);
    return -EINVAL;
}

static bool overlaps_svm(struct kfd_process *process, uint64_t address, uint64_t size)
{
    return address && address < GPU_ADDRESS_LIMIT &&
           svm_is_in_use(process->svm,
                         (struct range){address, min_u64(size, GPU_ADDRESS_LIMIT - address)});
}

int kfd_alloc_memory_of_gpu(struct kfd_process *process, struct kfd_alloc_memory_of_gpu *args)
{
    struct kfd_gpu *gpu = kfd_gpu_by_id(process, args->gpu_id);
    if (!args->size || !gpu)
        return -EINVAL;
    if (args->flags & KFD_MEM_USERPTR && kfd_is_secondary(process))
        return -EOPNOTSUPP;
    if (overlaps_svm(process, args->va_addr, args->size) ||
        (args->flags & KFD_MEM_USERPTR && overlaps_svm(process, args->mmap_offset, args->size)))
        return -EADDRINUSE;
    const struct machine_gpu *info = gpu->gpu->info;
    if (args->flags & KFD_MEM_VRAM && args->flags & KFD_MEM_PUBLIC &&
        info->visible_vram_size < info->vram_size && !info->is_apu)
        return -EINVAL;
    if (!gpu->drm)
        return -ENODEV;

    struct buffer *buffer;
    int error = create_buffer(gpu, args, &buffer);
    if (error)
        return error;
    /* Any SVM attributes here are taken to be left from pages that free() has unmapped. */
    if (args->va_addr < GPU_ADDRESS_LIMIT)
        svm_forget(process->svm, (struct range){args->va_addr & -host_page_size(), buffer->size});
    args->mmap_offset = args->flags & KFD_MEM_MMIO ? kfd_mmap_offset(KFD_MMAP_MMIO, args->gpu_id)
                                                   : buffer->mmap_offset.start;
    return allocation_add(gpu, buffer, args->va_addr, args->flags, &args->handle);
}

static void free_allocation(struct kfd_gpu *gpu, uint32_t number)
{
    struct allocation *allocation = handle_table_take(&gpu->allocations, number);
    mappable_revoke(gpu->drm, allocation->buffer);
    buffer_put(allocation->buffer);
    free(allocation);
}

int kfd_free_memory_of_gpu(struct kfd_process *process, struct kfd_free_memory_of_gpu *args)
{
    struct allocation *allocation = allocation_find(process, args->handle);
    if (!allocation)
        return -EINVAL;
    if (args->handle == process->events.page_handle)
        return -EPERM;
    if (allocation->mapped_on)
        return -EBUSY;
    free_allocation(gpu_of_handle(process, args->handle), (uint32_t)args->handle);
    return 0;
}

static struct range addresses_of(const struct allocation *allocation)
{
    unsigned copies = allocation->flags & KFD_MEM_AQL_QUEUE ? 2 : 1;
    return (struct range){allocation->address, copies * allocation->buffer->size};
}

static int map_on(struct allocation *allocation, struct vm *vm)
{
    uint64_t gpu_bit = (uint64_t)1 << vm->gpu->info->index;
    if (allocation->mapped_on & gpu_bit)
        return 0;
    struct buffer *buffer = allocation->buffer;
    if (!allocation->address || !vm_can_reach(vm, buffer))
        return -EINVAL;

    unsigned access = MEMORY_READ | (allocation->flags & KFD_MEM_WRITABLE ? MEMORY_WRITE : 0) |
                      (allocation->flags & KFD_MEM_EXECUTABLE ? MEMORY_EXECUTE : 0);
    struct range first = {allocation->address, buffer->size};
    int error = vm_map(vm, first, buffer, 0, access);
    if (!error && allocation->flags & KFD_MEM_AQL_QUEUE) {
        error = vm_map(vm, (struct range){range_end(&first), first.size}, buffer, 0, access);
        if (error)
            vm_clear(vm, first);
    }
    if (!error)
        allocation->mapped_on |= gpu_bit;
    return error;
}

static int unmap_from(struct allocation *allocation, struct vm *vm)
{
    uint64_t gpu_bit = (uint64_t)1 << vm->gpu->info->index;
    if (!(allocation->mapped_on & gpu_bit))
        return -EINVAL;
    const struct mapping *mapping = vm_find(vm, allocation->address, 1);
    if (mapping && mapping->queue_count)
        return -EBUSY;
    allocation->mapped_on &= ~gpu_bit;
    return vm_clear(vm, addresses_of(allocation));
}

static void unmap_everywhere(struct kfd_process *process, const struct allocation *allocation)
{
    for (unsigned i = 0; i < process->system->machine->gpu_count; i++) {
        if (allocation->mapped_on >> i & 1)
            vm_clear(&process->gpus[i].drm->vm, addresses_of(allocation));
    }
}

void allocations_free_all(struct kfd_process *process)
{
    for (unsigned i = 0; i < process->system->machine->gpu_count; i++) {
        struct kfd_gpu *gpu = &process->gpus[i];
        for (uint32_t number = 0; number < gpu->allocations.count; number++) {
            const struct allocation *allocation = handle_table_get(&gpu->allocations, number);
            if (allocation) {
                unmap_everywhere(process, allocation);
                free_allocation(gpu, number);
            }
        }
        handle_table_free(&gpu->allocations);
    }
}

static int on_each_gpu(struct kfd_process *process, struct kfd_map_memory *args,
                       int (*action)(struct allocation *allocation, struct vm *vm))
{
    if (!args->n_devices || args->n_success > args->n_devices)
        return -EINVAL;
    uint32_t *gpu_ids;
    int error =
        duplicate_from_user(&gpu_ids, args->device_ids_array_ptr, args->n_devices, sizeof *gpu_ids);
    if (error)
        return error;

    struct allocation *allocation = allocation_find(process, args->handle);
    if (!allocation)
        error = gpu_of_handle(process, args->handle) ? -ENOMEM : -EINVAL;
    while (!error && args->n_success < args->n_devices) {
        struct kfd_gpu *gpu = kfd_gpu_by_id(process, gpu_ids[args->n_success]);
        error = !gpu ? -EINVAL : !gpu->drm ? -ENODEV : action(allocation, &gpu->drm->vm);
        args->n_success += !error;
    }
    free(gpu_ids);
    return error;
}

int kfd_map_memory_to_gpu(struct kfd_process *process, struct kfd_map_memory *args)
{
    return on_each_gpu(process, args, map_on);
}

int kfd_unmap_memory_from_gpu(struct kfd_process *process, struct kfd_map_memory *args)
{
    return on_each_gpu(process, args, unmap_from);
}

int kfd_available_memory(struct kfd_process *process, struct kfd_available_memory *args)
{
    struct gpu *gpu = gpu_by_id(process->system, args->gpu_id);
    if (!gpu)
        return -EINVAL;
    args->available =
        vram_available(gpu) & -(gpu->info->is_apu ? host_page_size() : AVAILABLE_MEMORY_GRANULE);
    return 0;
}
