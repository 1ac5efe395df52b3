#include "kmd/kfd/queue_buffers.h"

#include "kmd/base/host_pages.h"
#include "kmd/base/util.h"

#define FIRST_VERSION_WITH_BUFFER_CHECKS 17
#define EOP_BUFFER_SIZE 4096

static bool checks_buffers(const struct kfd_queue *queue)
{
    return queue->process->system->machine->kfd_minor_version >= FIRST_VERSION_WITH_BUFFER_CHECKS;
}

/* Whether one mapping is exactly the host pages of the range. */
static bool is_own_mapping(const struct vm *vm, uint64_t address, uint64_t size)
{
    const struct mapping *mapping = vm_find(vm, address, 1);
    return mapping && mapping->addresses.start == (address & -GPU_PAGE_SIZE) &&
           mapping->addresses.size == round_up_to_host_page(size);
}

/*
 * ROCm 6.3 and 6.4 give gfx1151 256 KiB of registers for each CU, as the drivers of their day did,
 * and later ones 384 KiB. Nothing is saved there, so both are let through.
 */
static uint64_t least_save_area_size(const struct machine_gpu *info)
{
    uint64_t excess =
        info->gfx_target_version == 110501 ? info->simd_count / info->simd_per_cu * 128 * KIB : 0;
    return info->cwsr_size - min_u64(excess, info->cwsr_size);
}

/* Older drivers, and the runtimes of their day, round it up to a host page. Both are let through.
 */
static bool is_valid_control_stack_size(const struct machine_gpu *info, uint32_t size)
{
    uint64_t rounded = round_up_to_host_page(info->ctl_stack_size);
    if (info->gfx_target_version / 10000 == 10)
        rounded = min_u64(rounded, GFX10_CONTROL_STACK_LIMIT);
    return size == info->ctl_stack_size || (host_page_size() > GPU_PAGE_SIZE && size == rounded);
}

/* It is one whole buffer, or pages of the process that are never unmapped from the GPU. */
static bool is_valid_save_area(const struct vm *vm, const struct kfd_create_queue *args)
{
    const struct machine_gpu *info = vm->gpu->info;
    if (!is_valid_control_stack_size(info, args->ctl_stack_size) ||
        args->ctx_save_restore_size < least_save_area_size(info))
        return false;
    struct range pages = {args->ctx_save_restore_address & -GPU_PAGE_SIZE,
                          machine_whole_save_area_size(info, args->ctx_save_restore_size)};
    return is_own_mapping(vm, pages.start, pages.size) ||
           svm_is_always_mapped(vm->svm, info->index, pages);
}

static bool is_valid_eop_buffer(const struct vm *vm, const struct kfd_create_queue *args)
{
    return !args->eop_buffer_address ||
           (args->eop_buffer_size >= EOP_BUFFER_SIZE &&
            is_own_mapping(vm, args->eop_buffer_address, args->eop_buffer_size));
}

bool queue_ring_is_valid(const struct kfd_queue *queue, uint64_t address, uint32_t size)
{
    return !checks_buffers(queue) ||
           is_own_mapping(queue->base.vm, address, (uint64_t)size + queue->metadata_ring_size);
}

bool queue_buffers_are_valid(const struct kfd_queue *queue, const struct kfd_create_queue *args)
{
    const struct vm *vm = queue->base.vm;
    if (!checks_buffers(queue))
        return true;
    if (!is_own_mapping(vm, args->write_pointer_address, 1) ||
        !is_own_mapping(vm, args->read_pointer_address, 1) ||
        !queue_ring_is_valid(queue, args->ring_base_address, args->ring_size))
        return false;
    return queue->base.kind == QUEUE_SDMA ||
           (is_valid_eop_buffer(vm, args) && is_valid_save_area(vm, args));
}

void queue_buffers_pin(struct kfd_queue *queue)
{
    bool is_compute = queue->base.kind != QUEUE_SDMA;
    const uint64_t addresses[QUEUE_MAX_BUFFERS] = {
        queue->base.ring_address, queue->base.read_pointer_address,
        queue->base.write_pointer_address, is_compute ? queue->eop_buffer_address : 0,
        is_compute ? queue->save_area_address : 0};
    for (size_t i = 0; i < ARRAY_SIZE(addresses) && checks_buffers(queue); i++) {
        struct mapping *mapping = addresses[i] ? vm_find(queue->base.vm, addresses[i], 1) : NULL;
        queue->pinned[i] = mapping ? addresses[i] : 0;
        if (mapping)
            mapping->queue_count++;
    }
}

void queue_buffers_unpin(struct kfd_queue *queue)
{
    for (size_t i = 0; i < ARRAY_SIZE(queue->pinned); i++) {
        /* GEM_VA may have replaced the mapping, as it takes no notice of queues. */
        struct mapping *mapping =
            queue->pinned[i] ? vm_find(queue->base.vm, queue->pinned[i], 1) : NULL;
        if (mapping && mapping->queue_count)
            mapping->queue_count--;
    }
}
