/* The dispatcher, the ioctls of the process as a whole, and what dup and fork do to the devices. */
#include "kmd/kfd/kfd.h"
#include "tests/unit/driver/ring.h"

#include <sys/wait.h>

#define RESIZED(request, size) (((request) & ~IOCSIZE_MASK) | (size) << _IOC_SIZESHIFT)

TEST(unknown_numbers_are_refused_as_by_each_driver)
{
    uint64_t argument[16] = {0};
    start(MI300X);
    assert_errno(kfd_call(_IOWR('K', 0, uint64_t), argument), ENOTTY);
    assert_errno(kfd_call(_IOWR('K', 0x7f, uint64_t), argument), ENOTTY);
    assert_errno(kfd_call(_IOWR('K', 0xff, uint64_t), argument), ENOTTY);
    assert_errno(drm_call(rig.drm, KFD_REQUEST(GET_VERSION), argument), ENOTTY);
    assert_errno(drm_call(rig.drm, DRM_IOWR(DRM_COMMAND_END - 1, uint64_t), argument), EINVAL);
    assert_errno(drm_call(rig.drm, DRM_IOCTL_MODE_GETRESOURCES, argument), EACCES);
    assert_errno(DRM(rig.drm, GET_MAGIC, 0), EACCES);
}

TEST(an_older_driver_lacks_newer_ioctls)
{
    start("{'version':1,'extends':'mi210','kfd_version':'1.11'}");
    assert_int_equal(KFD_ANSWER(GET_VERSION, 0, 0).minor_version, 11);
    assert_ok(KFD(AVAILABLE_MEMORY, .gpu_id = rig.gpu_id));
    assert_errno(KFD(EXPORT_DMABUF, .handle = 0), ENOTTY);
    assert_errno(KFD(RUNTIME_ENABLE, .mode_mask = 1), ENOTTY);
}

TEST(absent_features_say_so)
{
    start(MI300X);
    assert_errno(KFD(CRIU_OP, .op = 0), EPERM);
    assert_said("CRIU_OP");
    assert_errno(KFD(DBG_TRAP, .pid = getpid() + 1), EPERM);
    assert_said("DBG_TRAP");
    assert_errno(KFD(DBG_TRAP, .pid = getpid()), EPERM);
    assert_errno(DRM(rig.drm, AMDGPU_CS, .in = {0}), EINVAL);
    assert_said("AMDGPU_CS");
}

TEST(every_ioctl_survives_a_bad_argument_pointer)
{
    start("{'version':1,'extends':'mi300x','kfd_version':'1.23'}");
#define FILE_IOCTL(...)
#define KFD_IOCTL(name, ...) assert_errno(kfd_call(KFD_REQUEST(name), (void *)BAD_POINTER), EFAULT);
#define DRM_IOCTL(name, ...)                                                                       \
    assert_errno(drm_call(rig.drm, DRM_REQUEST_##name, (void *)BAD_POINTER), EFAULT);
#define KFD_ABSENT KFD_IOCTL
#define DRM_ABSENT DRM_IOCTL
#include "kmd/abi/drm_ioctls.def"
#include "kmd/abi/kfd_ioctls.def"

    char *page = host_pages(PAGE);
    assert_errno(kfd_call(KFD_REQUEST(GET_VERSION), page + PAGE - 4), EFAULT);
    mprotect(page, PAGE, PROT_READ);
    assert_errno(kfd_call(KFD_REQUEST(GET_VERSION), page), EFAULT);
}

TEST(bad_pointers_inside_arguments_are_efault)
{
    start(MI300X);
    struct memory memory = allocate(PAGE, WRITABLE_GTT);
    assert_errno(KFD(GET_PROCESS_APERTURES_NEW, BAD_POINTER, .num_of_nodes = 1), EFAULT);
    assert_errno(KFD(MAP_MEMORY_TO_GPU, memory.handle, BAD_POINTER, .n_devices = 1), EFAULT);
    assert_errno(KFD(UNMAP_MEMORY_FROM_GPU, memory.handle, BAD_POINTER, .n_devices = 1), EFAULT);
    assert_errno(KFD(WAIT_EVENTS, BAD_POINTER, .num_events = 1), EFAULT);
    assert_errno(KFD(SET_CU_MASK, open_ring(KFD_QUEUE_AQL).queue.queue_id, 32, BAD_POINTER),
                 EFAULT);
    assert_errno(KFD(GET_TILE_CONFIG, BAD_POINTER, .num_tile_configs = 1, .gpu_id = rig.gpu_id),
                 EFAULT);
    assert_errno(DRM(rig.drm, VERSION, .name_len = 4, .name = (char *)BAD_POINTER), EFAULT);
    assert_errno(DRM(rig.drm, SYNCOBJ_SIGNAL, BAD_POINTER, .count_handles = 1), EFAULT);
}

TEST(the_callers_size_decides_what_is_copied)
{
    start(MI300X);
    uint32_t words[4] = {7, 7, 7, 7};
    assert_ok(kfd_call(RESIZED(KFD_REQUEST(GET_VERSION), 4), words));
    assert_memory_equal(words, ((uint32_t[]){1, 7, 7, 7}), sizeof words);
    assert_ok(kfd_call(RESIZED(KFD_REQUEST(GET_VERSION), 12), words));
    assert_memory_equal(words, ((uint32_t[]){1, 17, 0, 7}), sizeof words);
}

TEST(every_gpu_has_apertures)
{
    start("{'version':1,'extends':'mi300x-8gpu'}");
    assert_int_equal(KFD_ANSWER(GET_PROCESS_APERTURES_NEW, .num_of_nodes = 0).num_of_nodes, 8);
    assert_int_equal(KFD_ANSWER(GET_PROCESS_APERTURES, .num_of_nodes = 0).num_of_nodes, 7);

    struct kfd_apertures list[4] = {0};
    assert_ok(KFD(GET_PROCESS_APERTURES_NEW, (uintptr_t)list, .num_of_nodes = 3));
    assert_int_equal(list[2].gpu_id, rig.machine->gpus[2].gpu_id);
    assert_int_equal(list[3].gpu_id, 0);
    /* The limit counts the CPU nodes too. */
    struct kfd_apertures all[8];
    assert_int_equal(
        KFD_ANSWER(GET_PROCESS_APERTURES_NEW, (uintptr_t)all, .num_of_nodes = 10).num_of_nodes, 8);
    assert_errno(KFD(GET_PROCESS_APERTURES_NEW, (uintptr_t)all, .num_of_nodes = 11), EINVAL);
    /* kfd_flat_memory.c */
    assert_int_equal(list[2].lds_base, 0x1000000000000);
    assert_int_equal(list[2].scratch_limit, 0x20000ffffffff);
    assert_int_equal(list[2].gpuvm_limit, 0x7fffffffffff);
}

TEST(the_gpus_clock_strictly_increases)
{
    start(MI300X);
    uint64_t last = 0;
    for (int i = 0; i < 1000; i++) {
        uint64_t now = KFD_ANSWER(GET_CLOCK_COUNTERS, .gpu_id = rig.gpu_id).gpu_clock_counter;
        assert_true(now > last);
        last = now;
    }
}

TEST(a_gpu_is_unusable_until_its_address_space_is_acquired)
{
    open_devices("{'version':1,'gpus':['mi300x','mi300x']}");
    assert_errno(KFD(ALLOC_MEMORY_OF_GPU, MIB, PAGE, .gpu_id = rig.gpu_id, .flags = KFD_MEM_GTT),
                 ENODEV);
    assert_errno(KFD(CREATE_QUEUE, .gpu_id = rig.gpu_id), ESRCH);
    assert_errno(KFD(SET_TRAP_HANDLER, .gpu_id = rig.gpu_id), ESRCH);
    assert_errno(KFD(ACQUIRE_VM, rig.drm, NO_SUCH_GPU), EINVAL);
    assert_errno(KFD(ACQUIRE_VM, STDERR_FILENO, rig.gpu_id), EINVAL);
    assert_errno(KFD(ACQUIRE_VM, rig.render_nodes[1], rig.gpu_id), EINVAL);

    int duplicate = dup(rig.drm);
    int another = open_render_node();
    assert_ok(KFD(ACQUIRE_VM, rig.drm, rig.gpu_id));
    assert_ok(KFD(ACQUIRE_VM, duplicate, rig.gpu_id));
    assert_errno(KFD(ACQUIRE_VM, another, rig.gpu_id), EBUSY);
    assert_ok(KFD(SET_TRAP_HANDLER, .gpu_id = rig.gpu_id));
    assert_errno(KFD(SET_MEMORY_POLICY, .gpu_id = rig.gpu_id, .default_policy = 2), EINVAL);
    close_device(duplicate);
    close_device(another);
}

TEST(modes_cannot_change_under_a_queue)
{
    start(MI300X);
    assert_int_equal(KFD_ANSWER(SET_XNACK_MODE, -1).xnack_enabled, 0);
    struct ring ring = open_ring(KFD_QUEUE_AQL);
    assert_errno(KFD(SET_XNACK_MODE, 1), EBUSY);
    assert_errno(KFD(RUNTIME_ENABLE, .mode_mask = 1), EEXIST);
    close_ring(&ring);

    assert_ok(KFD(SET_XNACK_MODE, 1));
    assert_int_equal(KFD_ANSWER(SET_XNACK_MODE, -1).xnack_enabled, 1);
    assert_ok(KFD(RUNTIME_ENABLE, .mode_mask = 1));
    assert_errno(KFD(RUNTIME_ENABLE, .mode_mask = 1), EBUSY);
    assert_ok(KFD(RUNTIME_ENABLE, .mode_mask = 0));
    assert_ok(KFD(RUNTIME_ENABLE, .mode_mask = 1));
}

TEST(rdna_has_no_xnack)
{
    start(RX7900XTX);
    assert_errno(KFD(SET_XNACK_MODE, 1), EPERM);
    assert_ok(KFD(SET_XNACK_MODE, 0));
}

TEST(the_process_outlives_its_descriptors)
{
    start(MI300X);
    uint32_t event = create_event(KFD_EVENT_SIGNAL, false);
    device_file_put(rig.kfd);
    assert_ok(kfd_open(rig.machine, &rig.kfd));
    assert_ok(KFD(SET_EVENT, .event_id = event));
}

static bool child_starts_afresh(uint64_t parents_memory, uint32_t parents_buffer)
{
    bool is_foreign =
        KFD(GET_VERSION, 0, 0) == -EBADF && map_device(rig.kfd, NULL, PAGE, 0) == -EBADF;
    return is_foreign && kfd_open(rig.machine, &rig.kfd) == 0 &&
           KFD(FREE_MEMORY_OF_GPU, parents_memory) == -EINVAL &&
           DRM(rig.drm, GEM_CLOSE, .handle = parents_buffer) == -EINVAL &&
           KFD(ACQUIRE_VM, open_render_node(), rig.gpu_id) == 0 &&
           KFD(ALLOC_MEMORY_OF_GPU, MIB, PAGE, .gpu_id = rig.gpu_id, .flags = KFD_MEM_VRAM) == 0;
}

TEST(a_forked_child_leaves_its_parents_state_alone)
{
    start(MI300X);
    struct memory memory = allocate(PAGE, WRITABLE_VRAM);
    memory.words[0] = 42;
    uint32_t buffer = DRM_ANSWER(rig.drm, AMDGPU_GEM_CREATE, .in.bo_size = PAGE).out.handle;
    struct ring ring = open_ring(KFD_QUEUE_SDMA);

    pid_t child = fork();
    if (child == 0)
        _exit(!child_starts_afresh(memory.handle, buffer));
    int status;
    assert_true(waitpid(child, &status, 0) == child && status == 0);

    RUN(&ring, SDMA_COPY(memory.address + 4, memory.address, 4));
    assert_int_equal(memory.words[1], 42);
    assert_ok(DRM(rig.drm, GEM_CLOSE, .handle = buffer));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(unknown_numbers_are_refused_as_by_each_driver),
        DRIVER_TEST(an_older_driver_lacks_newer_ioctls),
        DRIVER_TEST(absent_features_say_so),
        DRIVER_TEST(every_ioctl_survives_a_bad_argument_pointer),
        DRIVER_TEST(bad_pointers_inside_arguments_are_efault),
        DRIVER_TEST(the_callers_size_decides_what_is_copied),
        DRIVER_TEST(every_gpu_has_apertures),
        DRIVER_TEST(the_gpus_clock_strictly_increases),
        DRIVER_TEST(a_gpu_is_unusable_until_its_address_space_is_acquired),
        DRIVER_TEST(modes_cannot_change_under_a_queue),
        DRIVER_TEST(rdna_has_no_xnack),
        DRIVER_TEST(the_process_outlives_its_descriptors),
        DRIVER_TEST(a_forked_child_leaves_its_parents_state_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
