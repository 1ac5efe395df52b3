/*
 * Sequences of ioctls. Each starts as a sensible call, of which the input then changes some words.
 * Afterwards everything is released, and no memory may be left accounted for.
 */
#include "kmd/gpu/memory/share.h"
#include "kmd/kfd/process.h"
#include "tests/fuzz/input.h"
#include "tests/unit/driver/ring.h"

#include <fcntl.h>

#define ARGUMENT_SIZE 512
#define MAX_CALLS 64

/* All of the process that the driver may write to. Any other address is a bad pointer. */
static struct user {
    uint64_t argument[ARGUMENT_SIZE / 8];
    uint32_t gpu_ids[2], numbers[8];
    uint64_t points[8];
    struct kfd_wait_entry entries[2];
    _Alignas(LARGEST_HOST_PAGE) uint8_t pages[4 * LARGEST_HOST_PAGE];
} * user;

int __real_copy_to_user(uint64_t to, const void *from, size_t size);
bool __real_user_range_populate(uint64_t start, uint64_t size, bool for_writing);

static bool is_fuzzing;

static bool is_allowed(uint64_t start, uint64_t size)
{
    uint64_t offset = start - (uintptr_t)user;
    return !is_fuzzing || !size || (offset < sizeof *user && size <= sizeof *user - offset);
}

int __wrap_copy_to_user(uint64_t to, const void *from, size_t size)
{
    return is_allowed(to, size) ? __real_copy_to_user(to, from, size) : -EFAULT;
}

bool __wrap_user_range_populate(uint64_t start, uint64_t size, bool for_writing)
{
    return is_allowed(start, size) && __real_user_range_populate(start, size, for_writing);
}

static struct call {
    unsigned request;
    uint64_t argument[ARGUMENT_SIZE / 8];
} calls[256];
static size_t call_count;

static void add_call(unsigned request, const void *argument)
{
    calls[call_count] = (struct call){request, {0}};
    memcpy(calls[call_count++].argument, argument, _IOC_SIZE(request));
}

#define ADD_KFD(name, ...) add_call(KFD_REQUEST(name), &(kfd_##name##_arguments){__VA_ARGS__})
#define ADD_DRM(name, ...) add_call(DRM_REQUEST_##name, &(drm_##name##_arguments){__VA_ARGS__})
#define USER(field) (uintptr_t) user->field

static int first_new_fd;

static void list_memory_calls(void)
{
    const uint32_t gpu = rig.gpu_id;
    const uint32_t kinds[] = {WRITABLE_VRAM, WRITABLE_GTT | KFD_MEM_AQL_QUEUE, KFD_MEM_USERPTR,
                              KFD_MEM_DOORBELL};
    for (uint32_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        uint64_t handle = join_u64(i + 1, gpu);
        ADD_KFD(ALLOC_MEMORY_OF_GPU, MIB + i * 2 * PAGE, 2 * PAGE, 0, USER(pages), gpu, kinds[i]);
        ADD_KFD(MAP_MEMORY_TO_GPU, handle, USER(gpu_ids), 2, 0);
        ADD_KFD(UNMAP_MEMORY_FROM_GPU, handle, USER(gpu_ids), 1, 0);
        ADD_KFD(FREE_MEMORY_OF_GPU, handle);
        ADD_KFD(EXPORT_DMABUF, .handle = handle);
        ADD_KFD(IPC_EXPORT_HANDLE, handle, .gpu_id = gpu);
    }
    ADD_KFD(IMPORT_DMABUF, 2 * MIB, 0, gpu, first_new_fd);
    ADD_KFD(GET_DMABUF_INFO, 0, USER(pages), 64, .dmabuf_fd = first_new_fd);
    ADD_DRM(AMDGPU_GEM_CREATE, .in = {4 * PAGE, 0, AMDGPU_GEM_DOMAIN_VRAM, 0});
    ADD_DRM(AMDGPU_GEM_USERPTR, USER(pages), PAGE, AMDGPU_GEM_USERPTR_REGISTER, 0);
    ADD_DRM(AMDGPU_GEM_METADATA, 1, AMDGPU_GEM_METADATA_OP_SET_METADATA, {.data_size_bytes = 8});
    ADD_DRM(AMDGPU_GEM_OP, 1, .value = USER(pages));
    ADD_DRM(PRIME_HANDLE_TO_FD, .handle = 1);
    ADD_DRM(PRIME_FD_TO_HANDLE, .fd = first_new_fd);
    for (uint32_t operation = AMDGPU_VA_OP_MAP; operation <= AMDGPU_VA_OP_REPLACE; operation++) {
        ADD_DRM(AMDGPU_GEM_VA, 1, 0, operation, .va_address = MIB, .map_size = 4 * PAGE);
        ADD_DRM(AMDGPU_GEM_VA, 1, 0, operation, .va_address = MIB + PAGE, .map_size = PAGE);
    }
    for (uint32_t type = 0; type <= KFD_SVM_GRANULARITY; type++) {
        const uint64_t svm[] = {USER(pages) + type % 2 * PAGE, 2 * PAGE, join_u64(KFD_SVM_SET, 1),
                                join_u64(type, gpu)};
        add_call(KFD_REQUEST(SVM) + (sizeof(struct kfd_svm_attribute) << _IOC_SIZESHIFT), svm);
    }
}

static void list_calls(void)
{
    static const uint64_t zeros[ARGUMENT_SIZE / 8];
#define KFD_IOCTL(name, ...) add_call(KFD_REQUEST(name), zeros);
#define DRM_IOCTL(name, ...) add_call(DRM_REQUEST_##name, zeros);
#define FILE_IOCTL(...) /* a secondary process could not be undone for the next input */
#define KFD_ABSENT KFD_IOCTL
#define DRM_ABSENT DRM_IOCTL
#include "kmd/abi/drm_ioctls.def"
#include "kmd/abi/kfd_ioctls.def"

    list_memory_calls();
    for (uint32_t type = 0; type <= KFD_QUEUE_SDMA_BY_ENGINE; type++) {
        ADD_KFD(CREATE_QUEUE, GIB, GIB, GIB, 0, PAGE, rig.gpu_id, type, 100,
                .ctx_save_restore_address = 2 * GIB, rig.gpu->cwsr_size, rig.gpu->ctl_stack_size);
    }
    ADD_KFD(PROFILER, KFD_PROFILER_LOCK_COUNTERS, {rig.gpu_id}, .setting = 1);
    ADD_KFD(UPDATE_QUEUE, GIB, 0, PAGE, 100, 0);
    ADD_KFD(SET_CU_MASK, 0, 64, USER(numbers));
    ADD_KFD(WAIT_EVENTS, USER(entries), .num_events = 2);
    ADD_KFD(GET_PROCESS_APERTURES_NEW, USER(pages), .num_of_nodes = 1);
    ADD_KFD(GET_TILE_CONFIG, USER(pages), USER(pages), 1, 1, .gpu_id = rig.gpu_id);
    ADD_DRM(AMDGPU_INFO, USER(pages), .return_size = 64);
    ADD_DRM(SYNCOBJ_SIGNAL, USER(numbers), .count_handles = 1);
    ADD_DRM(SYNCOBJ_RESET, USER(numbers), .count_handles = 1);
    ADD_DRM(SYNCOBJ_TIMELINE_SIGNAL, USER(numbers), USER(points), .count_handles = 2);
    ADD_DRM(SYNCOBJ_QUERY, USER(numbers), USER(points), .count_handles = 2);
    ADD_DRM(SYNCOBJ_TIMELINE_WAIT, USER(numbers), USER(points), .count_handles = 2);
}

/* The last call's argument is a source of values, as it holds what that call made. */
static uint64_t take_value(struct input *input, const struct call *last)
{
    const uint64_t known[] = {user->gpu_ids[0], user->gpu_ids[1], (uint64_t)rig.drm, USER(pages),
                              USER(numbers),    MIB + PAGE,       first_new_fd};
    switch (take(input, 1) % 6) {
    case 0:
        return take(input, 1);
    case 1:
        return (uint64_t)1 << take(input, 1) % 64;
    case 2:
        return -((uint64_t)1 << take(input, 1) % 64);
    case 3:
        return TAKE_ONE_OF(input, known);
    case 4:
        return last->argument[take(input, 1) % 8] >> take(input, 1) % 2 * 32;
    default:
        return take(input, 8);
    }
}

static void shorten_wait(unsigned request)
{
    void *argument = user->argument;
    if (_IOC_NR(request) == _IOC_NR(KFD_REQUEST(WAIT_EVENTS)) && _IOC_TYPE(request) == 'K')
        ((struct kfd_wait_events *)argument)->timeout = 0;
    if (_IOC_NR(request) == _IOC_NR(DRM_IOCTL_SYNCOBJ_WAIT))
        ((struct drm_syncobj_wait *)argument)->timeout_nsec %= SECOND;
    if (_IOC_NR(request) == _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT))
        ((struct drm_syncobj_timeline_wait *)argument)->timeout_nsec %= SECOND;
}

static void make_call(struct input *input, struct call *last)
{
    struct call call = calls[take(input, 1) % call_count];
    uint8_t options = take(input, 1);
    for (unsigned changes = bits(options, 1, 0); changes; changes--) {
        uint8_t place = take(input, 1);
        uint64_t value = take_value(input, last);
        memcpy((uint32_t *)call.argument + place / 2 % (_IOC_SIZE(call.request) / 4), &value,
               place % 2 ? 8 : 4);
    }
    if (bits(options, 5, 2) == 15)
        call.request = (call.request & ~IOCSIZE_MASK) | take(input, 1) << _IOC_SIZESHIFT;

    memcpy(user->argument, call.argument, sizeof call.argument);
    /* An import redeems only what was exported, since a handle names a file to open. */
    if (_IOC_NR(call.request) == _IOC_NR(KFD_REQUEST(IPC_IMPORT_HANDLE))) {
        bool has_handle = last->request == KFD_REQUEST(IPC_EXPORT_HANDLE);
        struct kfd_ipc_import_handle *import = (void *)user->argument;
        memcpy(import->share_handle, &last->argument[1], sizeof import->share_handle);
        import->share_handle[0] = getpid();
        import->share_handle[3] *= has_handle;
    }
    shorten_wait(call.request);
    int result = _IOC_TYPE(call.request) == 'K' ? kfd_call(call.request, user->argument)
                                                : drm_call(rig.render_nodes[bits(options, 7, 7)],
                                                           call.request, user->argument);
    REQUIRE(result <= 0 && result > -4096);
    if (result == 0) {
        last->request = call.request;
        memcpy(last->argument, user->argument, sizeof last->argument);
    }
}

/* Puts back what the end of a process would. */
static void clean_up(void)
{
    struct gpu_system *system = gpu_system_current();
    release_everything();
    for (unsigned i = 0; i < rig.machine->gpu_count; i++) {
        const struct drm_file *file = system->kfd->gpus[i].drm;
        for (uint32_t handle = 1; handle <= file->buffers.count; handle++)
            DRM(rig.render_nodes[i], GEM_CLOSE, .handle = handle);
        for (uint32_t handle = 1; handle <= file->syncobjs.count; handle++)
            DRM(rig.render_nodes[i], SYNCOBJ_DESTROY, .handle = handle);
    }
    closefrom(first_new_fd);
    descriptor_release_closed();
    share_collect(&system->memory);
    svm_forget(&system->memory.svm, (struct range){0, GPU_ADDRESS_LIMIT});
    assert_ok(KFD(RUNTIME_ENABLE, .mode_mask = 0));
    assert_ok(KFD(SET_XNACK_MODE, 0));
    for (unsigned i = 0; i < rig.machine->gpu_count; i++)
        system->kfd->gpus[i].profiler = NULL;

    REQUIRE(!system->memory.host_memory_used && !system->memory.gtt_used &&
            !system->memory.shared_buffers.root);
    for (unsigned i = 0; i < rig.machine->gpu_count; i++) {
        struct drm_file *file = system->kfd->gpus[i].drm;
        REQUIRE(!system->gpus[i].vram_used && !file->vm.mappings.root && !file->mappable.root);
        /* So that the next input's handles count from the start. */
        handle_table_free(&system->kfd->gpus[i].allocations);
        handle_table_free(&file->buffers);
        handle_table_free(&file->syncobjs);
    }
    handle_table_free(&system->kfd->queues);
}

int LLVMFuzzerInitialize(void)
{
    start("{'version':1,'kfd_version':'1.23',"
          "'gpus':['mi210',{'extends':'mi210','large_bar':false}]}");
    user = host_pages(sizeof *user);
    create_event(KFD_EVENT_SIGNAL, false);
    first_new_fd = dup(0);
    close(first_new_fd);
    list_calls();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    *user = (struct user){.gpu_ids = {rig.gpu_id, rig.machine->gpus[1].gpu_id},
                          .numbers = {1, 2, 3},
                          .points = {1, 2},
                          .entries = {{.event_id = 1}, {.event_id = 2}}};
    allocate_at(GIB, PAGE, WRITABLE_GTT);
    allocate_at(2 * GIB, save_area_size(), KFD_MEM_GTT);

    struct input input = {bytes, size};
    struct call last = {0};
    is_fuzzing = true;
    for (unsigned i = 0; i < MAX_CALLS && input.size; i++)
        make_call(&input, &last);
    is_fuzzing = false;
    clean_up();
    return 0;
}
