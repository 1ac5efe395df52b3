/* Taking running work off the GPU: for good after a fault or a reset, and for a while otherwise. */
#include "tests/unit/driver/kernel.h"

#define FOR_EVER 0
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

static void dispatch_once(const void *counter)
{
    struct ring ring = open_ring(KFD_QUEUE_AQL);
    struct aql_packet packet = counting_dispatch(load_looping_kernel(1), counter, 1);
    place(&ring, &packet, sizeof packet);
    ring_doorbell(&ring);
}

TEST(nothing_writes_after_the_fault_of_a_wave)
{
    start(MI300X);
    uint32_t event = create_event(KFD_EVENT_MEMORY, false);
    _Atomic uint32_t *counters = start_endless_work();
    dispatch_once((void *)MIB);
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
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
