#include "kmd/kfd/queues.h"

#include "kmd/base/log.h"
#include "kmd/base/user_memory.h"
#include "kmd/base/util.h"
#include "kmd/gpu/packets/aql.h"
#include "kmd/gpu/packets/pm4.h"
#include "kmd/gpu/packets/sdma.h"
#include "kmd/gpu/queue/preemption.h"
#include "kmd/kfd/queue_buffers.h"

#include <errno.h>
#include <stdlib.h>

#define MAX_QUEUES_PER_PROCESS 1024
#define MAX_CU_MASK_BITS 1024
#define EVEN_BITS 0x55555555
#define LINUX_ADDRESSES ((uint64_t)1 << 63) /* access_ok refuses these */
#define FIRST_VERSION_WITH_METADATA_RING 22
#define LINUX_ENOTSUPP 524 /* not meant for programs, so errno.h lacks it */

static const struct packet_processor *const processors[] = {
    [QUEUE_AQL] = &aql_processor,
    [QUEUE_PM4] = &pm4_processor,
    [QUEUE_SDMA] = &sdma_processor,
};

static int check_ring(uint64_t address, uint32_t *size, uint32_t percentage, uint32_t priority)
{
    if (bits(percentage, 7, 0) > KFD_QUEUE_PERCENTAGE_MAX || priority > KFD_QUEUE_PRIORITY_MAX)
        return -EINVAL;
    if (address >= LINUX_ADDRESSES)
        return -EFAULT;
    if (*size & (*size - 1))
        return -EINVAL;
    *size = (uint32_t)max_u64(*size, KFD_RING_SIZE_MIN);
    return 0;
}

static unsigned queues_on_engine(const struct kfd_gpu *gpu, uint32_t engine)
{
    unsigned count = 0;
    for (uint32_t slot = 0; slot < gpu->doorbell_slots.count; slot++) {
        const struct kfd_queue *queue = handle_table_get(&gpu->doorbell_slots, slot);
        count += queue && queue->base.kind == QUEUE_SDMA && queue->sdma_engine == engine;
    }
    return count;
}

/* Takes the least used of the engines that the request allows. */
static int choose_sdma_engine(struct kfd_queue *queue, const struct kfd_create_queue *args)
{
    const struct kfd_gpu *gpu = queue->gpu;
    const struct machine_gpu *info = gpu->gpu->info;
    uint32_t first = 0;
    uint32_t end = info->num_sdma_engines;
    uint32_t all = info->num_sdma_engines + info->num_sdma_xgmi_engines;
    if (args->queue_type == KFD_QUEUE_SDMA_XGMI) {
        first = end;
        end = all;
    } else if (args->queue_type == KFD_QUEUE_SDMA_BY_ENGINE) {
        if (args->sdma_engine_id >= all)
            return -EINVAL;
        first = args->sdma_engine_id;
        end = first + 1;
    }
    unsigned least = info->num_sdma_queues_per_engine;
    for (uint32_t engine = first; engine < end; engine++) {
        unsigned count = queues_on_engine(gpu, engine);
        if (count < least) {
            least = count;
            queue->sdma_engine = engine;
        }
    }
    return least < info->num_sdma_queues_per_engine ? 0 : -ENOMEM;
}

static uint32_t max_queues(const struct machine_gpu *info)
{
    return info->gfx_target_version >= 90400 && info->gfx_target_version < 100000 ? 255 : 127;
}

static int start(struct kfd_queue *queue)
{
    struct kfd_process *process = queue->process;
    struct kfd_gpu *gpu = queue->gpu;
    int slot = handle_table_add(&gpu->doorbell_slots, queue, max_queues(gpu->gpu->info));
    if (slot < 0)
        return slot;
    int id = handle_table_add(&process->queues, queue, MAX_QUEUES_PER_PROCESS);
    queue->doorbell_slot = (uint32_t)slot;
    queue->base.id = (uint32_t)id;
    queue->base.doorbell = (_Atomic uint64_t *)gpu->doorbells->host + slot;

    int error = id < 0 ? -ENOMEM : scheduler_start_queue(&process->system->scheduler, &queue->base);
    if (error) {
        handle_table_take(&process->queues, queue->base.id);
        handle_table_take(&gpu->doorbell_slots, queue->doorbell_slot);
        return error;
    }
    process->queue_count++;
    queue_buffers_pin(queue);
    return 0;
}

int kfd_create_queue(struct kfd_process *process, struct kfd_create_queue *args)
{
    int error = check_ring(args->ring_base_address, &args->ring_size, args->queue_percentage,
                           args->queue_priority);
    if (error)
        return error;
    uint32_t metadata_size =
        process->system->machine->kfd_minor_version >= FIRST_VERSION_WITH_METADATA_RING
            ? args->metadata_ring_size
            : 0;
    if (metadata_size & (metadata_size - 1))
        return -EINVAL;
    if ((args->read_pointer_address | args->write_pointer_address | args->eop_buffer_address |
         args->ctx_save_restore_address) >= LINUX_ADDRESSES)
        return -EFAULT;
    if (args->queue_type > KFD_QUEUE_SDMA_BY_ENGINE)
        return -LINUX_ENOTSUPP;
    struct kfd_gpu *gpu = kfd_gpu_by_id(process, args->gpu_id);
    if (!gpu || !gpu->drm)
        return gpu ? -ESRCH : -EINVAL;

    enum queue_kind kind = args->queue_type == KFD_QUEUE_AQL   ? QUEUE_AQL
                           : args->queue_type == KFD_QUEUE_PM4 ? QUEUE_PM4
                                                               : QUEUE_SDMA;
    struct kfd_queue *queue = kfd_doorbells(gpu) ? malloc(sizeof *queue) : NULL;
    if (!queue)
        return -ENOMEM;
    *queue = (struct kfd_queue){
        .base = {.kind = kind,
                 .processor = processors[kind],
                 .vm = &gpu->drm->vm,
                 .interrupts = &kfd_queue_interrupts,
                 .read_pointer_address = args->read_pointer_address,
                 .write_pointer_address = args->write_pointer_address,
                 .ring_address = args->ring_base_address,
                 .ring_size = args->ring_size,
                 .enabled = args->ring_base_address && bits(args->queue_percentage, 7, 0)},
        .process = process,
        .gpu = gpu,
        .metadata_ring_size = kind == QUEUE_AQL ? metadata_size : 0,
        .eop_buffer_address = args->eop_buffer_address,
        .save_area_address = args->ctx_save_restore_address,
    };
    error = queue_buffers_are_valid(queue, args) ? 0 : -EINVAL;
    if (!error && kind == QUEUE_SDMA)
        error = choose_sdma_engine(queue, args);
    if (!error)
        error = start(queue);
    if (error) {
        free(queue);
        return error;
    }
    args->queue_id = queue->base.id;
    args->doorbell_offset =
        kfd_mmap_offset(KFD_MMAP_DOORBELLS, args->gpu_id) | queue->doorbell_slot * sizeof(uint64_t);
    return 0;
}

int kfd_destroy_queue(struct kfd_process *process, struct kfd_destroy_queue *args)
{
    struct kfd_queue *queue = handle_table_take(&process->queues, args->queue_id);
    if (!queue)
        return -EINVAL;
    scheduler_stop_queue(&process->system->scheduler, &queue->base);
    if (queue->base.stuck_in_packet) {
        log_error("queue %u is reset, as it was destroyed in the middle of a packet",
                  args->queue_id);
        queue_reset_card(&queue->base);
    }
    queue_buffers_unpin(queue);
    handle_table_take(&queue->gpu->doorbell_slots, queue->doorbell_slot);
    if (queue->gpu->gws_owner == queue)
        queue->gpu->gws_owner = NULL;
    process->queue_count--;
    free(queue);
    return 0;
}

int kfd_update_queue(struct kfd_process *process, struct kfd_update_queue *args)
{
    uint64_t ring = args->ring_base_address;
    int error = check_ring(ring, &args->ring_size, args->queue_percentage, args->queue_priority);
    if (error)
        return error;
    struct kfd_queue *queue = handle_table_get(&process->queues, args->queue_id);
    if (!queue || (ring && !queue_ring_is_valid(queue, ring, args->ring_size)))
        return -EFAULT;

    /* The driver takes a queue off the GPU for any update, and saves its waves. */
    queue->base.enabled = false;
    queue_preempt(&queue->base);
    if (ring) {
        queue_buffers_unpin(queue);
        queue->base.ring_address = ring;
        queue->base.ring_size = args->ring_size;
        queue_buffers_pin(queue);
    }
    queue->base.enabled = ring && bits(args->queue_percentage, 7, 0);
    scheduler_kick(&process->system->scheduler);
    return 0;
}

/* The mask is checked, and then all host threads serve the queue whichever CUs it names. */
int kfd_set_cu_mask(struct kfd_process *process, struct kfd_set_cu_mask *args)
{
    if (args->num_cu_mask == 0 || args->num_cu_mask % 32)
        return -EINVAL;
    uint32_t mask[MAX_CU_MASK_BITS / 32] = {0};
    const struct kfd_queue *queue = handle_table_get(&process->queues, args->queue_id);
    if (copy_from_user(mask, args->cu_mask_ptr, min_u64(args->num_cu_mask / 8, sizeof mask)) ||
        !queue)
        return -EFAULT;

    /* RDNA's CUs come in pairs, and a mask may not part them. */
    for (size_t i = 0; i < ARRAY_SIZE(mask) && gfx_major(queue->gpu->gpu) >= 10; i++) {
        uint32_t even_cus = mask[i] & EVEN_BITS, odd_cus = mask[i] >> 1 & EVEN_BITS;
        if (even_cus != odd_cus)
            return -EINVAL;
    }
    return 0;
}

/* The executor keeps a disabled queue's waves to itself, so the save area has none. */
int kfd_get_queue_wave_state(struct kfd_process *process, struct kfd_get_queue_wave_state *args)
{
    const struct kfd_queue *queue = handle_table_get(&process->queues, args->queue_id);
    if (!queue)
        return -EFAULT;
    if (queue->base.kind == QUEUE_SDMA || queue->base.enabled)
        return -EINVAL;
    args->ctl_stack_used_size = args->save_area_used_size = 0;
    return 0;
}

int kfd_alloc_queue_gws(struct kfd_process *process, struct kfd_alloc_queue_gws *args)
{
    struct kfd_queue *queue = handle_table_get(&process->queues, args->queue_id);
    if (!queue)
        return -EINVAL;
    struct kfd_gpu *gpu = queue->gpu;
    if (!gpu->gpu->info->num_gws)
        return -ENODEV;
    bool releases = args->num_gws == 0;
    if (releases && !gpu->gws_owner)
        return -EINVAL;
    if (!releases && gpu->gws_owner)
        return -EBUSY;
    gpu->gws_owner = releases ? NULL : queue;
    args->first_gws = 0;
    return 0;
}
