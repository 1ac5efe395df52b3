/* Creating, changing and destroying queues, and their doorbells. */
#include "tests/unit/driver/ring.h"

#include <dirent.h>

#define KERNEL_ENOTSUPP 524

#define assert_refused_with(field, value, error)                                                   \
    do {                                                                                           \
        struct kfd_create_queue changed = ring.queue;                                              \
        changed.field = value;                                                                     \
        assert_errno(kfd_call(KFD_REQUEST(CREATE_QUEUE), &changed), error);                        \
    } while (0)

TEST(bad_queues_are_refused)
{
    start(MI300X);
    struct ring ring = prepare_ring(KFD_QUEUE_AQL);
    assert_refused_with(queue_percentage, 101, EINVAL);
    assert_refused_with(queue_priority, 16, EINVAL);
    assert_refused_with(ring_size, 3 * KIB, EINVAL);
    assert_refused_with(ring_size, 2 * RING_SIZE, EINVAL);
    assert_refused_with(queue_type, 5, KERNEL_ENOTSUPP);
    assert_refused_with(gpu_id, NO_SUCH_GPU, EINVAL);
    assert_refused_with(ring_base_address, -PAGE, EFAULT);
    assert_refused_with(read_pointer_address, -PAGE, EFAULT);
    assert_refused_with(ring_base_address, MIB, EINVAL);
    assert_refused_with(write_pointer_address, MIB, EINVAL);
    assert_refused_with(eop_buffer_address, MIB, EINVAL);
    assert_refused_with(ctl_stack_size, 0, EINVAL);
    assert_refused_with(ctx_save_restore_size, PAGE, EINVAL);
    assert_refused_with(ctx_save_restore_address, MIB, EINVAL);
    create_queue(&ring);
}

TEST(gfx1151_takes_the_save_area_of_rocm_6_4)
{
    start("{'version':1,'extends':'strix-halo'}");
    struct ring ring = prepare_ring(KFD_QUEUE_AQL);
    uint32_t size = round_up(0xd4c000, PAGE);
    ring.queue.ctx_save_restore_size = size;
    ring.queue.ctx_save_restore_address =
        allocate_at(GIB, size + 40 * 32 * 32, KFD_MEM_GTT).address;
    assert_refused_with(ctx_save_restore_size, size - PAGE, EINVAL);
    create_queue(&ring);
}

TEST(an_older_driver_lets_a_bad_ring_fault)
{
    start("{'version':1,'extends':'mi210','kfd_version':'1.16'}");
    uint32_t event = create_event(KFD_EVENT_MEMORY, false);
    struct ring ring = prepare_ring(KFD_QUEUE_PM4);
    ring.queue.ring_base_address = MIB;
    create_queue(&ring);
    SUBMIT(&ring, PM4(0x10, 0));
    assert_true(event_is_set(event, PATIENCE, NULL));
    assert_said("memory fault reading 0x100000");
}

TEST(a_queue_pins_its_buffers)
{
    start(MI300X);
    struct memory eop = allocate(PAGE, WRITABLE_VRAM);
    struct ring ring = prepare_ring(KFD_QUEUE_PM4);
    ring.queue.eop_buffer_address = eop.address;
    ring.queue.eop_buffer_size = eop.size;
    create_queue(&ring);
    assert_errno(unmap_from_gpu(eop.handle, rig.gpu_id), EBUSY);
    assert_errno(unmap_from_gpu(ring.save_area.handle, rig.gpu_id), EBUSY);
    assert_errno(unmap_from_gpu(ring.packets.handle, rig.gpu_id), EBUSY);
    assert_errno(unmap_from_gpu(ring.control.handle, rig.gpu_id), EBUSY);
    close_ring(&ring);
    free_memory(eop);
    assert_errno(KFD(DESTROY_QUEUE, .queue_id = ring.queue.queue_id), EINVAL);
}

TEST(sdma_engines_have_so_many_queues)
{
    start(RX7900XTX);
    struct ring ring = prepare_ring(KFD_QUEUE_SDMA_BY_ENGINE);
    assert_refused_with(sdma_engine_id, rig.gpu->num_sdma_engines, EINVAL);
    assert_refused_with(queue_type, KFD_QUEUE_SDMA_XGMI, ENOMEM);
    for (unsigned i = 0; i < rig.gpu->num_sdma_queues_per_engine; i++)
        create_queue(&ring);
    assert_refused_with(sdma_engine_id, 0, ENOMEM);
    ring.queue.queue_type = KFD_QUEUE_SDMA;
    for (unsigned i = 0; i < rig.gpu->num_sdma_queues_per_engine; i++)
        create_queue(&ring);
    assert_refused_with(sdma_engine_id, 0, ENOMEM);
}

/* Field report: rocm-systems 8818. */
TEST(the_first_packet_runs_once_in_a_reused_doorbell_slot)
{
    start(MI300X);
    struct memory memory = allocate(PAGE, WRITABLE_GTT);
    struct aql_signal *signal = (struct aql_signal *)memory.bytes;
    _Atomic uint64_t *doorbell = NULL;
    for (int round = 1; round <= 20; round++) {
        /* The packet is in place beforehand, so that a stale doorbell would run it. */
        struct ring ring = prepare_ring(KFD_QUEUE_AQL);
        place(&ring, &(struct aql_barrier){AQL_BARRIER_AND, .completion_signal = memory.address},
              sizeof(struct aql_barrier));
        if (doorbell)
            *doorbell = 0;
        create_queue(&ring);
        assert_int_equal(ring.queue.doorbell_offset % PAGE, 0);
        if (round == 2)
            settle();
        assert_false(is_drained(&ring));

        ring_doorbell(&ring);
        ring_doorbell(&ring);
        await(is_drained(&ring));
        assert_ok(KFD(DESTROY_QUEUE, .queue_id = ring.queue.queue_id));
        assert_int_equal(signal->value, -round);
        doorbell = ring.doorbell;
    }
}

TEST(a_disabled_queue_keeps_its_work_for_later)
{
    start(MI300X);
    struct ring ring = open_ring(KFD_QUEUE_PM4);
    uint32_t id = ring.queue.queue_id;
    assert_errno(KFD(GET_QUEUE_WAVE_STATE, .queue_id = id), EINVAL);
    assert_errno(KFD(UPDATE_QUEUE, ring.packets.address, id + 1, RING_SIZE, 100, 0), EFAULT);
    assert_errno(KFD(UPDATE_QUEUE, ring.packets.address, id, RING_SIZE, 101, 0), EINVAL);

    const uint64_t disabling[][2] = {{ring.packets.address, 0}, {0, 100}};
    for (uint32_t i = 0; i < ARRAY_SIZE(disabling); i++) {
        assert_ok(KFD(UPDATE_QUEUE, disabling[i][0], id, RING_SIZE, disabling[i][1], 0));
        assert_ok(KFD(GET_QUEUE_WAVE_STATE, .queue_id = id));
        SUBMIT(&ring, PM4_WRITE(ring.control.address, i + 1));
        settle();
        assert_int_equal(ring.control.words[0], i);
        assert_ok(KFD(UPDATE_QUEUE, ring.packets.address, id, RING_SIZE, 100, 0));
        await(ring.control.words[0] == i + 1);
    }
}

TEST(a_blocked_queue_holds_up_no_other_and_can_be_destroyed)
{
    start(MI300X);
    struct ring blocked = open_ring(KFD_QUEUE_SDMA);
    SUBMIT(&blocked, SDMA_AWAIT(blocked.control.address, 2));
    write_as_gpu(blocked.control.address, 1);
    assert_false(is_drained(&blocked));
    close_ring(&blocked);
}

TEST(a_gpu_can_ring_a_doorbell)
{
    start(MI300X);
    allocate_at(GIB, DOORBELLS_SIZE, KFD_MEM_DOORBELL | KFD_MEM_WRITABLE);
    struct ring ringer = open_ring(KFD_QUEUE_PM4);
    struct ring rung = open_ring(KFD_QUEUE_PM4);
    uint64_t doorbell = GIB + rung.queue.doorbell_offset % DOORBELLS_SIZE;

    /* With WRITE_DATA and with RELEASE_MEM. */
    for (uint32_t round = 1; round <= 200; round++) {
        place(&rung, WORDS(PM4_WRITE(rung.control.address, round)));
        if (round % 2)
            RUN(&ringer, PM4_WRITE(doorbell, SPLIT(rung.written / 4)));
        else
            RUN(&ringer, PM4(0x49, 0, 2u << 29, SPLIT(doorbell), SPLIT(rung.written / 4), 0));
        await(is_drained(&rung));
        assert_int_equal(rung.control.words[0], round);
    }
}

TEST(cu_masks_are_checked)
{
    start(RX7900XTX);
    uint32_t id = open_ring(KFD_QUEUE_AQL).queue.queue_id;
    uint32_t pairs = 0xc3;
    uint32_t half_a_pair = 0x1;
    assert_ok(KFD(SET_CU_MASK, id, 32, (uintptr_t)&pairs));
    assert_errno(KFD(SET_CU_MASK, id, 32, (uintptr_t)&half_a_pair), EINVAL);
    assert_errno(KFD(SET_CU_MASK, id, 0, (uintptr_t)&pairs), EINVAL);
    assert_errno(KFD(SET_CU_MASK, id, 31, (uintptr_t)&pairs), EINVAL);
    assert_errno(KFD(SET_CU_MASK, id + 1, 32, (uintptr_t)&pairs), EFAULT);
}

TEST(one_queue_at_a_time_has_gws)
{
    start(MI300X);
    struct ring first = open_ring(KFD_QUEUE_AQL);
    uint32_t second = open_ring(KFD_QUEUE_AQL).queue.queue_id;
    assert_errno(KFD(ALLOC_QUEUE_GWS, second + 1, .num_gws = 1), EINVAL);
    assert_errno(KFD(ALLOC_QUEUE_GWS, second, .num_gws = 0), EINVAL);
    assert_ok(KFD(ALLOC_QUEUE_GWS, first.queue.queue_id, .num_gws = 1));
    assert_errno(KFD(ALLOC_QUEUE_GWS, second, .num_gws = 1), EBUSY);
    close_ring(&first);
    assert_ok(KFD(ALLOC_QUEUE_GWS, second, .num_gws = 1));
}

static unsigned count_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    unsigned count = 0;
    while (readdir(tasks))
        count++;
    closedir(tasks);
    return count;
}

TEST(no_thread_outlives_the_last_queue)
{
    start(MI300X);
    settle();
    unsigned before = count_threads();
    struct ring ring = open_ring(KFD_QUEUE_AQL);
    assert_true(count_threads() > before);
    close_ring(&ring);
    await(count_threads() <= before);
}

TEST(pm4_and_sdma_stop_at_the_doorbell_however_far_the_write_pointer_is)
{
    start(MI300X);
    struct ring compute = open_ring(KFD_QUEUE_PM4);
    struct ring copy = open_ring(KFD_QUEUE_SDMA);
    compute.aql->write_dispatch_id = copy.aql->write_dispatch_id = 512;
    place(&compute, WORDS(PM4_WRITE(compute.control.address, 1)));
    place(&copy, WORDS(SDMA_FENCE(copy.control.address, 1)));
    *compute.doorbell = compute.written / 4;
    *copy.doorbell = copy.written;
    await(is_drained(&compute) && is_drained(&copy));
    settle();

    RUN(&compute, PM4_WRITE(compute.control.address, 2));
    RUN(&copy, SDMA_FENCE(copy.control.address, 2));
    assert_true(compute.control.words[0] == 2 && copy.control.words[0] == 2);
}

/* Each of the 8 XCCs has 38 CUs of 40 waves, and the debugger takes 32 bytes for a wave. */
static uint64_t whole_mi300x_save_area(void)
{
    return round_up((rig.gpu->cwsr_size + (uint64_t)38 * 40 * 32) * 8, PAGE);
}

TEST(a_save_area_in_a_buffer_is_all_of_it)
{
    start(MI300X);
    struct ring ring = prepare_ring(KFD_QUEUE_AQL);
    uint64_t size = whole_mi300x_save_area();
    const uint64_t wrong_sizes[] = {rig.gpu->cwsr_size, size - PAGE, size + PAGE};
    for (size_t i = 0; i < ARRAY_SIZE(wrong_sizes); i++) {
        assert_refused_with(ctx_save_restore_address, allocate(wrong_sizes[i], KFD_MEM_GTT).address,
                            EINVAL);
    }
    ring.queue.ctx_save_restore_address = allocate(size, KFD_MEM_GTT).address;
    create_queue(&ring);
}

TEST(a_save_area_in_svm_is_always_mapped_throughout)
{
    start(MI300X);
    struct ring ring = prepare_ring(KFD_QUEUE_AQL);
    uint64_t size = whole_mi300x_save_area();
    uint64_t pages = (uintptr_t)host_pages(size);
    uint64_t last = pages + size - PAGE;
    assert_ok(set_svm(pages, size - PAGE, KFD_SVM_ACCESS, rig.gpu_id));
    assert_ok(set_svm(pages, size - PAGE, KFD_SVM_SET_FLAGS, KFD_SVM_GPU_ALWAYS_MAPPED));
    assert_refused_with(ctx_save_restore_address, pages, EINVAL);
    assert_ok(set_svm(last, PAGE, KFD_SVM_ACCESS, rig.gpu_id));
    assert_refused_with(ctx_save_restore_address, pages, EINVAL);
    assert_ok(set_svm(last, PAGE, KFD_SVM_SET_FLAGS, KFD_SVM_GPU_ALWAYS_MAPPED));
    ring.queue.ctx_save_restore_address = pages;
    create_queue(&ring);
    assert_ok(set_svm(last, PAGE, KFD_SVM_NO_ACCESS, rig.gpu_id));
    assert_refused_with(ctx_save_restore_address, pages, EINVAL);
}

TEST(from_kfd_1_22_a_metadata_ring_follows_an_aql_ring)
{
    start("{'version':1,'extends':'mi300x','kfd_version':'1.22'}");
    struct ring ring = prepare_ring(KFD_QUEUE_PM4);
    assert_refused_with(metadata_ring_size, 3 * PAGE, EINVAL);
    ring.queue.metadata_ring_size = 4 * RING_SIZE;
    create_queue(&ring);
    assert_refused_with(queue_type, KFD_QUEUE_AQL, EINVAL);

    uint64_t both = allocate(5 * RING_SIZE, WRITABLE_GTT).address;
    ring.queue.queue_type = KFD_QUEUE_AQL;
    ring.queue.ring_base_address = both;
    create_queue(&ring);
    uint32_t id = ring.queue.queue_id;
    assert_errno(KFD(UPDATE_QUEUE, ring.packets.address, id, RING_SIZE, 100, 0), EFAULT);
    assert_ok(KFD(UPDATE_QUEUE, both, id, RING_SIZE, 100, 0));
}

TEST(before_kfd_1_22_the_metadata_rings_size_is_padding)
{
    start("{'version':1,'extends':'mi300x','kfd_version':'1.21'}");
    struct ring ring = prepare_ring(KFD_QUEUE_AQL);
    ring.queue.metadata_ring_size = 3;
    create_queue(&ring);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(bad_queues_are_refused),
        DRIVER_TEST(gfx1151_takes_the_save_area_of_rocm_6_4),
        DRIVER_TEST(an_older_driver_lets_a_bad_ring_fault),
        DRIVER_TEST(a_queue_pins_its_buffers),
        DRIVER_TEST(sdma_engines_have_so_many_queues),
        DRIVER_TEST(the_first_packet_runs_once_in_a_reused_doorbell_slot),
        DRIVER_TEST(a_disabled_queue_keeps_its_work_for_later),
        DRIVER_TEST(a_blocked_queue_holds_up_no_other_and_can_be_destroyed),
        DRIVER_TEST(a_gpu_can_ring_a_doorbell),
        DRIVER_TEST(cu_masks_are_checked),
        DRIVER_TEST(one_queue_at_a_time_has_gws),
        DRIVER_TEST(no_thread_outlives_the_last_queue),
        DRIVER_TEST(pm4_and_sdma_stop_at_the_doorbell_however_far_the_write_pointer_is),
        DRIVER_TEST(a_save_area_in_a_buffer_is_all_of_it),
        DRIVER_TEST(a_save_area_in_svm_is_always_mapped_throughout),
        DRIVER_TEST(from_kfd_1_22_a_metadata_ring_follows_an_aql_ring),
        DRIVER_TEST(before_kfd_1_22_the_metadata_rings_size_is_padding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
