/* What KFD 1.19 to 1.23 added, as Linux 7.2's kfd_chardev.c has it. */
#include "kmd/gpu/memory/usage.h"
#include "kmd/kfd/kfd.h"
#include "tests/unit/driver/kernel.h"

#include <linux/capability.h>

#define PROFILE(card, version) "{'version':1,'extends':'" card "','kfd_version':'" version "'}"

/* One open of /dev/kfd, and the render node whose address space it has. */
struct context {
    struct device_file *kfd;
    int drm;
};

static struct context current(void)
{
    return (struct context){rig.kfd, rig.drm};
}

static void use(struct context context)
{
    rig.kfd = context.kfd;
    rig.drm = context.drm;
}

static int create_process(void)
{
    return kfd_call(_IO('K', 0x27), NULL);
}

static struct context use_new_secondary(void)
{
    assert_ok(kfd_open(rig.machine, &rig.kfd));
    assert_ok(create_process());
    assert_errno(KFD(ACQUIRE_VM, rig.render_nodes[0], rig.gpu_id), EINVAL);
    rig.drm = open_render_node();
    assert_ok(KFD(ACQUIRE_VM, rig.drm, rig.gpu_id));
    return current();
}

static void close_context(struct context context)
{
    device_file_put(context.kfd);
    close_device(context.drm);
}

TEST(create_process_is_unknown_before_1_19)
{
    start(PROFILE("mi300x", "1.18"));
    assert_errno(create_process(), ENOTTY);
}

TEST(profiler_is_unknown_before_1_23)
{
    start(PROFILE("mi300x", "1.22"));
    assert_errno(KFD(PROFILER, .op = KFD_PROFILER_GET_VERSION), ENOTTY);
}

TEST(a_secondary_process_has_its_own_objects_and_addresses)
{
    start(PROFILE("mi300x", "1.19"));
    struct context primary = current();
    uint32_t event = create_event(KFD_EVENT_SIGNAL, false);
    struct memory memory = allocate_at(GIB, PAGE, WRITABLE_VRAM);
    write_as_gpu(GIB, 1);
    assert_ok(KFD(RUNTIME_ENABLE, .mode_mask = 1));

    struct context secondary = use_new_secondary();
    assert_errno(create_process(), EINVAL);
    assert_errno(KFD(SET_EVENT, .event_id = event), EINVAL);
    assert_errno(KFD(FREE_MEMORY_OF_GPU, memory.handle), EINVAL);
    assert_ok(KFD(RUNTIME_ENABLE, .mode_mask = 1));
    assert_ok(KFD(SET_XNACK_MODE, 1));
    allocate_at(GIB, PAGE, WRITABLE_VRAM);
    write_as_gpu(GIB, 2);
    assert_int_equal(read_as_gpu(GIB), 2);

    use(primary);
    assert_int_equal(read_as_gpu(GIB), 1);
    assert_int_equal(KFD_ANSWER(SET_XNACK_MODE, -1).xnack_enabled, 0);
    close_context(secondary);
}

TEST(a_secondary_process_has_none_of_the_programs_pages)
{
    start(PROFILE("mi300x", "1.19"));
    struct context primary = current();
    uint64_t page = (uintptr_t)host_pages(PAGE);
    assert_ok(set_svm(page, PAGE, KFD_SVM_ACCESS, rig.gpu_id));

    struct context secondary = use_new_secondary();
    assert_errno(set_svm(page, PAGE, KFD_SVM_ACCESS, rig.gpu_id), EOPNOTSUPP);
    assert_errno(KFD(ALLOC_MEMORY_OF_GPU, GIB, PAGE, 0, page, rig.gpu_id, KFD_MEM_USERPTR),
                 EOPNOTSUPP);
    assert_errno(KFD(DBG_TRAP, .pid = getpid()), EOPNOTSUPP);
    assert_true(fault_of_reading(page).not_present);

    use(primary);
    assert_int_equal(read_as_gpu(page), 0);
    close_context(secondary);
}

TEST(closing_a_secondary_process_frees_all_that_it_holds)
{
    start(PROFILE("mi300x", "1.19"));
    struct context primary = current();
    struct context secondary = use_new_secondary();
    create_event(KFD_EVENT_SIGNAL, false);
    create_event(KFD_EVENT_MEMORY, false);
    int smi = (int)KFD_ANSWER(SMI_EVENTS, .gpuid = rig.gpu_id).anon_fd;
    struct ring blocked = open_ring(KFD_QUEUE_SDMA);
    SUBMIT(&blocked, SDMA_AWAIT(allocate(PAGE, WRITABLE_VRAM).address, 1));

    use(primary);
    device_file_put(secondary.kfd);
    assert_int_equal(gpu_memory_usage(0).vram + gpu_memory_usage(0).gtt, 0);
    assert_ok(DRM(secondary.drm, AMDGPU_GEM_CREATE, .in.bo_size = PAGE));
    close_device(secondary.drm);
    close(smi);
}

/* From KFD 1.20, runtimes let the compiler use this mode on GFX12. */
TEST(a_kernel_runs_in_expert_scheduling_mode)
{
    start(PROFILE("rx9070xt", "1.20"));
    struct memory data = allocate(PAGE, WRITABLE_GTT);
    struct memory kernel = load_counting_kernel(KFD_MEM_EXECUTABLE);
    memcpy(kernel.bytes + CODE_OFFSET,
           WORDS(0xb980081a, 2,                      // s_setreg_imm32_b32 SCHED_MODE[1:0], 2
                 0x7e020280,                         // v_mov_b32 v1, 0
                 0x7e040287,                         // v_mov_b32 v2, 7
                 0xbf880f9f,                         // s_wait_alu va_vdst(0)
                 0xee068000, 0x01000000, 0x00000001, // global_store_b32 v1, v2, s[0:1]
                 0xbfb00000));                       // s_endpgm
    struct ring ring = open_ring(KFD_QUEUE_AQL);
    struct aql_packet packet = counting_dispatch(kernel, data.bytes, 1);
    place(&ring, &packet, sizeof packet);
    ring_doorbell(&ring);
    await(is_drained(&ring));
    assert_int_equal(data.words[0], 7);
}

TEST(the_profiler_has_a_version_and_no_peak_limiter)
{
    start(PROFILE("mi300x", "1.23"));
    assert_int_equal(KFD_REQUEST(PROFILER), 0xc0104b28);
    assert_int_equal(KFD_ANSWER(PROFILER, .op = 2).version, 1);
    assert_errno(KFD(PROFILER, .op = 1), EINVAL);
    assert_errno(KFD(PROFILER, .op = 3, .gpu_id = NO_SUCH_GPU), EINVAL);
    assert_errno(KFD(PROFILER, .op = 3, .gpu_id = rig.gpu_id, .setting = 0), EOPNOTSUPP);
    assert_ok(KFD(PROFILER, .op = 3, .gpu_id = rig.gpu_id, .setting = 1));
}

/* Stands in for capget, so that the test means the same for any user. */
static uint64_t capabilities;

bool __wrap_has_capability(unsigned capability)
{
    return capabilities >> capability & 1;
}

static int lock_counters(unsigned gpu_index, uint32_t lock)
{
    return KFD(PROFILER, .op = 0, .gpu_id = rig.machine->gpus[gpu_index].gpu_id, .setting = lock);
}

TEST(one_privileged_process_at_a_time_locks_a_cards_counters)
{
    start("{'version':1,'kfd_version':'1.23','gpus':['mi300x-cpx','mi210']}");
    struct context primary = current();
    capabilities = 0;
    assert_errno(lock_counters(0, 1), EPERM);
    capabilities = (uint64_t)1 << CAP_SYS_ADMIN;
    assert_errno(lock_counters(0, 0), EINVAL);
    assert_ok(lock_counters(0, 1));
    assert_errno(lock_counters(7, 1), EALREADY);
    assert_errno(lock_counters(0, 2), EINVAL);

    capabilities = (uint64_t)1 << 38; /* CAP_PERFMON */
    struct context secondary = use_new_secondary();
    assert_errno(lock_counters(0, 1), EBUSY);
    assert_errno(lock_counters(0, 0), EINVAL);
    assert_ok(lock_counters(8, 1));

    use(primary);
    close_context(secondary);
    assert_ok(lock_counters(8, 1));
    assert_ok(lock_counters(0, 0));
    assert_ok(lock_counters(0, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(create_process_is_unknown_before_1_19),
        DRIVER_TEST(profiler_is_unknown_before_1_23),
        DRIVER_TEST(a_secondary_process_has_its_own_objects_and_addresses),
        DRIVER_TEST(a_secondary_process_has_none_of_the_programs_pages),
        DRIVER_TEST(closing_a_secondary_process_frees_all_that_it_holds),
        DRIVER_TEST(a_kernel_runs_in_expert_scheduling_mode),
        DRIVER_TEST(the_profiler_has_a_version_and_no_peak_limiter),
        DRIVER_TEST(one_privileged_process_at_a_time_locks_a_cards_counters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
