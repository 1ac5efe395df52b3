/* Taking running work off the GPU: for good after a fault or a reset, and for a while otherwise. */
#include "kmd/base/files.h"
#include "tests/unit/driver/kernel.h"

#define UNKNOWN_SDMA_PACKET 99
#define SDMA_FILL(address, value, size) 11 | 2u << 30, SPLIT(address), value, (size)-1

static _Atomic uint32_t *new_counter(void)
{
    return allocate(PAGE, WRITABLE_GTT).words;
}

/* A new PM4 queue that counts in an indirect buffer which is chained to itself. */
static struct ring start_counting_packets(const _Atomic uint32_t *counter)
{
    enum {
        ATOMIC_ADD = 15,
        CHAIN = 1 << 20,
        DWORDS = 13
    };
    struct ring ring = open_ring(KFD_QUEUE_PM4);
    struct memory buffer = allocate(PAGE, WRITABLE_GTT);
    memcpy(buffer.bytes, WORDS(PM4(0x1e, ATOMIC_ADD, SPLIT(counter), 1, 0, 0, 0, 0),
                               PM4_INDIRECT(buffer.address, DWORDS | CHAIN)));
    SUBMIT(&ring, PM4_INDIRECT(buffer.address, DWORDS));
    await(*counter);
    return ring;
}

#define COUNTERS 3

/* Two kernels and a stream of packets, each with one of the counters. */
static _Atomic uint32_t *start_endless_work(void)
{
    _Atomic uint32_t *counters = new_counter();
    start_looping(&counters[0], FOR_EVER);
    start_looping(&counters[1], FOR_EVER);
    start_counting_packets(&counters[2]);
    return counters;
}

static void assert_stopped(_Atomic uint32_t *counters)
{
    for (int i = 0; i < COUNTERS; i++)
        counters[i] = 0;
    settle();
    for (int i = 0; i < COUNTERS; i++)
        assert_int_equal(counters[i], 0);
}

static void assert_running(_Atomic uint32_t *counters)
{
    for (int i = 0; i < COUNTERS; i++) {
        counters[i] = 0;
        await(counters[i]);
    }
}

TEST(nothing_writes_after_the_fault_of_a_wave)
{
    start(MI300X);
    uint32_t event = create_event(KFD_EVENT_MEMORY, false);
    _Atomic uint32_t *counters = start_endless_work();
    submit_looping(MIB, 1);
    assert_true(event_is_set(event, PATIENCE, NULL));
    assert_stopped(counters);
    assert_said("memory fault");
}

TEST(nothing_writes_after_the_fault_of_a_packet)
{
    start(MI300X);
    _Atomic uint32_t *counters = start_endless_work();
    fault_of_writing(MIB);
    assert_stopped(counters);
}

TEST(a_long_fill_ends_before_a_fault_is_reported)
{
    start(MI300X);
    uint32_t event = create_event(KFD_EVENT_MEMORY, false);
    struct ring filler = open_ring(KFD_QUEUE_SDMA), faulter = open_ring(KFD_QUEUE_SDMA);
    struct memory large = allocate(256 * MIB, WRITABLE_VRAM);
    SUBMIT(&filler, SDMA_FILL(large.address, 1, large.size));
    await(large.words[0]);
    SUBMIT(&faulter, SDMA_FENCE(MIB, 1));
    assert_true(event_is_set(event, PATIENCE, NULL));

    _Atomic uint32_t *last = &large.words[large.size / 4 - 1];
    *last = 0;
    close_ring(&filler);
    assert_int_equal(*last, 0);
    assert_said("memory fault");
}

TEST(queues_that_fault_together_do_not_wait_for_each_other)
{
    start(MI300X);
    uint32_t event = create_event(KFD_EVENT_MEMORY, false);
    _Atomic uint32_t *flag = new_counter();
    struct ring rings[8];
    for (size_t i = 0; i < ARRAY_SIZE(rings); i++)
        rings[i] = open_ring(KFD_QUEUE_SDMA);
    for (size_t i = 0; i < ARRAY_SIZE(rings); i++)
        SUBMIT(&rings[i], SDMA_AWAIT(flag, 1), SDMA_FENCE(MIB, 1));
    *flag = 1;
    assert_true(event_is_set(event, PATIENCE, NULL));
    release_everything();
    forget_what_was_said();
}

TEST(a_fault_leaves_other_gpus_running)
{
    start("{'version':1,'extends':'mi300x','gpus':2}");
    _Atomic uint32_t *counters = start_endless_work();
    use_gpu(1);
    fault_of_writing(MIB);
    assert_running(counters);
}

TEST(a_trap_leaves_other_queues_running)
{
    enum {
        S_TRAP_2 = (int)0xbf920002
    };
    start(MI300X);
    _Atomic uint32_t *counters = start_endless_work();
    struct ring ring = open_ring(KFD_QUEUE_AQL);
    struct memory kernel = load_counting_kernel(KFD_MEM_EXECUTABLE);
    kernel.words[ADDEND_WORD] = S_TRAP_2;
    struct aql_packet packet = counting_dispatch(kernel, NULL, 1);
    place(&ring, &packet, sizeof packet);
    ring_doorbell(&ring);
    assert_said("trap 2");
    assert_running(counters);
}

static void hang_an_sdma_engine(void)
{
    uint32_t event = create_event(KFD_EVENT_HW_EXCEPTION, false);
    struct ring ring = open_ring(KFD_QUEUE_SDMA);
    SUBMIT(&ring, UNKNOWN_SDMA_PACKET);
    assert_true(event_is_set(event, PATIENCE, NULL));
    assert_said("not implemented");
}

TEST(nothing_writes_after_an_engine_is_reset)
{
    start(MI300X);
    _Atomic uint32_t *counters = start_endless_work();
    hang_an_sdma_engine();
    assert_stopped(counters);
}

TEST(nothing_writes_after_a_stuck_queue_is_destroyed)
{
    start(MI300X);
    _Atomic uint32_t *counters = start_endless_work();
    struct ring ring = open_ring(KFD_QUEUE_SDMA);
    RUN(&ring, 5, SPLIT(MIB)); /* a fence without its value */
    close_ring(&ring);
    assert_stopped(counters);
    assert_said("is reset");
}

TEST(a_reset_stops_the_whole_card_and_no_other)
{
    start("{'version':1,'gpus':['mi300x','mi300x-cpx']}");
    _Atomic uint32_t *on_other_card = start_endless_work();
    use_gpu(1);
    _Atomic uint32_t *on_other_partition = start_endless_work();
    use_gpu(2);
    hang_an_sdma_engine();
    assert_stopped(on_other_partition);
    assert_running(on_other_card);
}

static void set_enabled(const struct ring *ring, bool enabled)
{
    assert_ok(KFD(UPDATE_QUEUE, .ring_base_address = ring->packets.address,
                  .queue_id = ring->queue.queue_id, .ring_size = RING_SIZE,
                  .queue_percentage = enabled ? 100 : 0));
}

static void check_disabling(struct ring ring, const _Atomic uint32_t *counter)
{
    _Atomic uint32_t *others = start_endless_work();
    set_enabled(&ring, false);
    uint32_t count = *counter;
    assert_running(others);
    settle();
    assert_int_equal(*counter, count);
    set_enabled(&ring, true);
    await(*counter != count);

    set_enabled(&ring, false);
    close_ring(&ring);
}

TEST(disabling_a_queue_stops_its_kernel_and_no_other)
{
    start(MI300X);
    _Atomic uint32_t *counter = new_counter();
    check_disabling(start_looping(counter, FOR_EVER), counter);
}

TEST(disabling_a_queue_stops_its_packets)
{
    start(MI300X);
    _Atomic uint32_t *counter = new_counter();
    check_disabling(start_counting_packets(counter), counter);
}

TEST(a_kernel_goes_on_from_where_it_was_disabled)
{
    enum {
        ROUNDS = 20000
    };
    start(MI300X);
    _Atomic uint32_t *counter = new_counter();
    struct ring ring = start_looping(counter, ROUNDS);
    while (!is_drained(&ring)) {
        set_enabled(&ring, false);
        uint32_t count = *counter;
        usleep(100);
        assert_int_equal(*counter, count);
        set_enabled(&ring, true);
        await(*counter != count || is_drained(&ring));
    }
    assert_int_equal(*counter, ROUNDS * LOOPING_WORK_ITEMS);
}

static uint64_t filled_bytes(struct memory memory)
{
    uint64_t offset = MIB;
    while (offset < memory.size && memory.words[offset / 4] == 1)
        offset += MIB;
    return offset;
}

TEST(a_long_fill_goes_on_from_where_it_was_disabled)
{
    start(MI300X);
    struct ring ring = open_ring(KFD_QUEUE_SDMA);
    struct memory large = allocate(256 * MIB, WRITABLE_VRAM);
    SUBMIT(&ring, SDMA_FILL(large.address, 1, large.size));
    await(large.words[0]);
    set_enabled(&ring, false);
    uint64_t filled = filled_bytes(large);
    large.words[0] = 2;
    settle();
    assert_int_equal(filled_bytes(large), filled);

    set_enabled(&ring, true);
    await(is_drained(&ring));
    assert_int_equal(filled_bytes(large), large.size);
    assert_int_equal(large.words[0], 2);
}

static uint64_t mapped_bytes(void)
{
    char text[128];
    assert_true(read_pseudo_file("/proc/self/statm", text, sizeof text));
    return strtoull(text, NULL, 10) * PAGE;
}

TEST(freed_buffers_are_unmapped_while_kernels_run)
{
    start(MI300X);
    _Atomic uint32_t *counters = start_endless_work();
    struct ring ring = open_ring(KFD_QUEUE_SDMA);
    uint64_t before = mapped_bytes();
    for (int i = 0; i < 40; i++) {
        struct memory buffer = allocate(4 * GIB, WRITABLE_VRAM);
        if (i % 2)
            RUN(&ring, SDMA_FENCE(buffer.address, 1));
        free_memory(buffer);
        assert_true(mapped_bytes() < before + 4 * GIB);
    }
    assert_running(counters);
}

TEST(a_kernels_result_survives_the_freeing_of_other_buffers)
{
    enum {
        ROUNDS = 20000
    };
    start(MI300X);
    _Atomic uint32_t *counter = new_counter();
    struct ring toucher = open_ring(KFD_QUEUE_SDMA);
    struct ring ring = start_looping(counter, ROUNDS);
    while (!is_drained(&ring)) {
        struct memory buffer = allocate(GIB, WRITABLE_VRAM);
        RUN(&toucher, SDMA_FENCE(buffer.address, 1));
        free_memory(buffer);
    }
    assert_int_equal(*counter, ROUNDS * LOOPING_WORK_ITEMS);
}

static void assert_last_write_is_past(_Atomic uint32_t *counter, uint32_t event)
{
    *counter = 0;
    assert_true(event_is_set(event, PATIENCE, NULL));
    assert_int_equal(*counter, 0);
    assert_said("memory fault writing");
}

TEST(nothing_writes_to_a_buffer_once_it_is_unmapped)
{
    start(MI300X);
    uint32_t event = create_event(KFD_EVENT_MEMORY, false);
    struct memory buffer = allocate(PAGE, WRITABLE_GTT);
    start_looping(buffer.words, FOR_EVER);
    assert_ok(unmap_from_gpu(buffer.handle, rig.gpu_id));
    assert_last_write_is_past(buffer.words, event);
}

TEST(nothing_writes_to_a_range_once_it_is_read_only)
{
    start(MI300X);
    uint32_t event = create_event(KFD_EVENT_MEMORY, false);
    _Atomic uint32_t *counter = host_pages(PAGE);
    assert_ok(set_svm((uintptr_t)counter, PAGE, KFD_SVM_ACCESS, rig.gpu_id));
    start_looping(counter, FOR_EVER);
    assert_ok(set_svm((uintptr_t)counter, PAGE, KFD_SVM_SET_FLAGS, KFD_SVM_GPU_READ_ONLY));
    assert_last_write_is_past(counter, event);
}

TEST(a_new_mapping_takes_over_addresses_that_a_kernel_reached_by_xnack)
{
    start(MI300X);
    assert_ok(KFD(SET_XNACK_MODE, 1));
    _Atomic uint32_t *counter = host_pages(PAGE);
    start_looping(counter, FOR_EVER);
    struct memory buffer = allocate_at((uintptr_t)counter, PAGE, WRITABLE_VRAM);
    *counter = 0;
    const _Atomic uint32_t *in_buffer =
        (void *)map_render_node(rig.drm, NULL, PAGE, buffer.mmap_offset);
    await(*in_buffer);
    assert_int_equal(*counter, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(nothing_writes_after_the_fault_of_a_wave),
        DRIVER_TEST(nothing_writes_after_the_fault_of_a_packet),
        DRIVER_TEST(a_long_fill_ends_before_a_fault_is_reported),
        DRIVER_TEST(queues_that_fault_together_do_not_wait_for_each_other),
        DRIVER_TEST(a_fault_leaves_other_gpus_running),
        DRIVER_TEST(a_trap_leaves_other_queues_running),
        DRIVER_TEST(nothing_writes_after_an_engine_is_reset),
        DRIVER_TEST(nothing_writes_after_a_stuck_queue_is_destroyed),
        DRIVER_TEST(a_reset_stops_the_whole_card_and_no_other),
        DRIVER_TEST(disabling_a_queue_stops_its_kernel_and_no_other),
        DRIVER_TEST(disabling_a_queue_stops_its_packets),
        DRIVER_TEST(a_kernel_goes_on_from_where_it_was_disabled),
        DRIVER_TEST(a_long_fill_goes_on_from_where_it_was_disabled),
        DRIVER_TEST(freed_buffers_are_unmapped_while_kernels_run),
        DRIVER_TEST(a_kernels_result_survives_the_freeing_of_other_buffers),
        DRIVER_TEST(nothing_writes_to_a_buffer_once_it_is_unmapped),
        DRIVER_TEST(nothing_writes_to_a_range_once_it_is_read_only),
        DRIVER_TEST(a_new_mapping_takes_over_addresses_that_a_kernel_reached_by_xnack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
