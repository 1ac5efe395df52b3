/* The ioctls that describe or configure the process as a whole. */
#include "kmd/kfd/process.h"

#include "kmd/base/user_memory.h"
#include "kmd/base/util.h"
#include "kmd/base/wait.h"
#include "kmd/observe/report/code_objects.h"

#include <errno.h>

#define APERTURE_SIZE (4 * GIB)
#define HIGHEST_USER_ADDRESS (((uint64_t)1 << 47) - 1)

struct kfd_gpu *kfd_gpu_by_id(struct kfd_process *process, uint32_t gpu_id)
{
    struct gpu *gpu = gpu_by_id(process->system, gpu_id);
    return gpu ? &process->gpus[gpu->info->index] : NULL;
}

struct kfd_gpu *kfd_bound_gpu(struct kfd_process *process, uint32_t gpu_id)
{
    struct kfd_gpu *gpu = kfd_gpu_by_id(process, gpu_id);
    return gpu && gpu->drm ? gpu : NULL;
}

static struct buffer *register_page(struct gpu *gpu, struct buffer **page, uint64_t size)
{
    if (!*page)
        buffer_create(gpu, BUFFER_REGISTERS, size, page);
    return *page;
}

struct buffer *kfd_doorbells(struct kfd_gpu *gpu)
{
    return register_page(gpu->gpu, &gpu->doorbells, DOORBELL_PAGE_SIZE);
}

struct buffer *kfd_mmio_page(struct kfd_gpu *gpu)
{
    return register_page(gpu->gpu, &gpu->mmio, GPU_PAGE_SIZE);
}

int kfd_get_version(struct kfd_process *process, struct kfd_get_version *args)
{
    *args =
        (struct kfd_get_version){KFD_MAJOR_VERSION, process->system->machine->kfd_minor_version};
    return 0;
}

int kfd_get_clock_counters(struct kfd_process *process, struct kfd_get_clock_counters *args)
{
    struct gpu *gpu = gpu_by_id(process->system, args->gpu_id);
    struct clock_pair pair = gpu ? gpu_clock_correlate(&gpu->clock)
                                 : (struct clock_pair){0, clock_nanoseconds(CLOCK_BOOTTIME)};
    args->gpu_clock_counter = pair.ticks;
    args->cpu_clock_counter = clock_nanoseconds(CLOCK_MONOTONIC_RAW);
    args->system_clock_counter = pair.nanoseconds;
    args->system_clock_freq = SECOND;
    return 0;
}

/* Returns how many it filled in. */
static uint32_t list_apertures(const struct machine *machine, struct kfd_apertures *list,
                               uint64_t capacity)
{
    uint32_t count = (uint32_t)min_u64(machine->gpu_count, capacity);
    for (uint32_t i = 0; i < count; i++) {
        list[i] = (struct kfd_apertures){
            .lds_base = LDS_APERTURE,
            .lds_limit = LDS_APERTURE + APERTURE_SIZE - 1,
            .scratch_base = SCRATCH_APERTURE,
            .scratch_limit = SCRATCH_APERTURE + APERTURE_SIZE - 1,
            .gpuvm_base = LOWEST_GPU_ADDRESS,
            .gpuvm_limit = HIGHEST_USER_ADDRESS,
            .gpu_id = machine->gpus[i].gpu_id,
        };
    }
    return count;
}

int kfd_get_process_apertures(struct kfd_process *process, struct kfd_get_process_apertures *args)
{
    args->num_of_nodes = list_apertures(process->system->machine, args->process_apertures,
                                        ARRAY_SIZE(args->process_apertures));
    return 0;
}

int kfd_get_process_apertures_new(struct kfd_process *process,
                                  struct kfd_get_process_apertures_new *args)
{
    const struct machine *machine = process->system->machine;
    if (args->num_of_nodes == 0) {
        args->num_of_nodes = machine->gpu_count;
        return 0;
    }
    if (args->num_of_nodes > machine->cpu_node_count + machine->gpu_count)
        return -EINVAL;
    struct kfd_apertures list[MACHINE_MAX_GPUS];
    args->num_of_nodes = list_apertures(machine, list, args->num_of_nodes);
    return copy_to_user(args->kfd_process_device_apertures_ptr, list,
                        args->num_of_nodes * sizeof *list);
}

int kfd_acquire_vm(struct kfd_process *process, struct kfd_acquire_vm *args)
{
    struct kfd_gpu *gpu = kfd_gpu_by_id(process, args->gpu_id);
    if (!gpu)
        return -EINVAL;
    struct drm_file *file = drm_file_get((int)args->drm_fd);
    if (!file)
        return -EINVAL;
    if (!gpu->drm && file->vm.gpu == gpu->gpu && !file->vm.is_acquired) {
        gpu->drm = file;
        file->vm.is_acquired = true;
        file->vm.svm = process->svm;
        return 0;
    }
    int result = !gpu->drm ? -EINVAL : gpu->drm == file ? 0 : -EBUSY;
    drm_file_put(file);
    return result;
}

/*
 * The next three are checked and then have nothing to configure: memory is always coherent,
 * scratch comes with each queue, and traps are reported without running a handler.
 */
static int check_binding(struct kfd_process *process, uint32_t gpu_id, int unbound_error)
{
    struct kfd_gpu *gpu = kfd_gpu_by_id(process, gpu_id);
    return !gpu ? -EINVAL : gpu->drm ? 0 : unbound_error;
}

int kfd_set_memory_policy(struct kfd_process *process, struct kfd_set_memory_policy *args)
{
    if (args->default_policy > KFD_CACHE_POLICY_LAST ||
        args->alternate_policy > KFD_CACHE_POLICY_LAST)
        return -EINVAL;
    return check_binding(process, args->gpu_id, -ESRCH);
}

int kfd_set_scratch_backing_va(struct kfd_process *process, struct kfd_set_scratch_backing_va *args)
{
    return check_binding(process, args->gpu_id, -ENODEV);
}

int kfd_set_trap_handler(struct kfd_process *process, struct kfd_set_trap_handler *args)
{
    return check_binding(process, args->gpu_id, -ESRCH);
}

/* Tiling tables ended with GFX8. */
int kfd_get_tile_config(struct kfd_process *process, struct kfd_get_tile_config *args)
{
    struct gpu *gpu = gpu_by_id(process->system, args->gpu_id);
    if (!gpu)
        return -EINVAL;
    static const uint32_t no_modes[32];
    args->gb_addr_config = gpu->info->gb_addr_config;
    args->num_banks = args->num_ranks = 0;
    args->num_tile_configs = (uint32_t)min_u64(args->num_tile_configs, 32);
    args->num_macro_tile_configs = (uint32_t)min_u64(args->num_macro_tile_configs, 16);
    int error =
        copy_to_user(args->tile_config_ptr, no_modes, args->num_tile_configs * sizeof *no_modes);
    return error ? error
                 : copy_to_user(args->macro_tile_config_ptr, no_modes,
                                args->num_macro_tile_configs * sizeof *no_modes);
}

/* CDNA 2 and later choose for each process; on the others it is fixed when the driver loads. */
static bool can_enable_xnack(const struct machine *machine)
{
    for (unsigned i = 0; i < machine->gpu_count; i++) {
        uint32_t target = machine->gpus[i].gfx_target_version;
        if (target != 90010 && (target < 90400 || target >= 100000))
            return machine->xnack;
    }
    return true;
}

int kfd_set_xnack_mode(struct kfd_process *process, struct kfd_set_xnack_mode *args)
{
    if (args->xnack_enabled < 0) {
        args->xnack_enabled = process->svm->xnack;
        return 0;
    }
    if (process->queue_count)
        return -EBUSY;
    if (args->xnack_enabled && !can_enable_xnack(process->system->machine))
        return -EPERM;
    process->svm->xnack = args->xnack_enabled;
    return 0;
}

int kfd_runtime_enable(struct kfd_process *process, struct kfd_runtime_enable *args)
{
    bool enables = args->mode_mask & KFD_RUNTIME_MODE_ENABLE;
    if (enables && process->runtime_enabled)
        return -EBUSY;
    if (enables && process->queue_count)
        return -EEXIST;
    process->runtime_enabled = enables;
    code_objects_set_list(enables ? args->r_debug : 0);
    return 0;
}
