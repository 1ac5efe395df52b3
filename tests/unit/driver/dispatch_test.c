/* How packets become launches, and how a launch's end is reported. */
#include "tests/unit/driver/kernel.h"

#define S_BRANCH_TO_ITSELF 0xbf82ffff
#define S_TRAP_2 0xbf920002

static struct ring ring;
static struct memory kernel, data;

#define COUNTER data.words[0]
#define INACTIVE_SIGNAL data.quads[9]

static void begin(enum kfd_queue_type type, uint32_t code_flags)
{
    start(MI300X);
    ring = open_ring(type);
    kernel = load_counting_kernel(code_flags);
    data = allocate(PAGE, WRITABLE_GTT);
    ring.aql->queue_inactive_signal = (uintptr_t)&data.quads[8];
}

static void submit(struct aql_packet packet)
{
    place(&ring, &packet, sizeof packet);
    ring_doorbell(&ring);
}

static uint32_t count_of(struct aql_packet packet)
{
    submit(packet);
    await(is_drained(&ring));
    return atomic_exchange(&COUNTER, 0);
}

TEST(an_aql_grid_counts_work_items_in_the_dimensions_that_it_has)
{
    begin(KFD_QUEUE_AQL, KFD_MEM_EXECUTABLE);
    struct aql_packet packet = counting_dispatch(kernel, data.bytes, 0);
    assert_int_equal(count_of(packet), 0);
    packet.dispatch = (struct aql_dispatch){.workgroup_size = {8, 4, 2}, .grid_size = {13, 5, 3}};
    assert_int_equal(count_of(packet), 13);
    packet.setup = 3;
    assert_int_equal(count_of(packet), 13 * 5 * 3);
}

TEST(a_pm4_grid_follows_its_registers)
{
    begin(KFD_QUEUE_PM4, KFD_MEM_EXECUTABLE);
    /* Workgroups of 10 x 2 from number 1 on, the last of 3 x 2 where partial ones are enabled. */
    RUN(&ring, PM4(0x76, 0x204, 1, 0, 0, 10 | 3 << 16, 2, 1),
        PM4(0x76, 0x20c, SPLIT((kernel.address + CODE_OFFSET) >> 8)),
        PM4(0x76, 0x212, RSRC1, RSRC2), PM4(0x76, 0x240, SPLIT(data.address)));
    static const uint32_t initiators_and_counts[][2] = {
        {0, 0}, {1, 30 * 2}, {1 | 2, 23 * 2}, {1 | 4, 40 * 2}, {1 | 4 | 32, 4}};
    for (size_t i = 0; i < ARRAY_SIZE(initiators_and_counts); i++) {
        RUN(&ring, PM4(0x15, 4, 1, 1, initiators_and_counts[i][0]));
        assert_int_equal(atomic_exchange(&COUNTER, 0), initiators_and_counts[i][1]);
    }
    memcpy(&data.words[4], WORDS(2, 3, 1));
    RUN(&ring, PM4(0x16, SPLIT(&data.words[4]), 1 | 4));
    assert_int_equal(COUNTER, 20 * 6);
}

TEST(new_code_runs_once_the_instruction_cache_is_invalidated)
{
    begin(KFD_QUEUE_AQL, KFD_MEM_EXECUTABLE);
    assert_int_equal(count_of(counting_dispatch(kernel, data.bytes, 5)), 5);
    kernel.words[ADDEND_WORD]++;
    struct ring pm4 = open_ring(KFD_QUEUE_PM4);
    RUN(&pm4, PM4(0x58, 1 << 29, ~0u, 0xff, 0, 0, 0));
    assert_int_equal(count_of(counting_dispatch(kernel, data.bytes, 5)), 10);
}

TEST(a_dispatch_waits_for_the_scratch_that_it_asks_for)
{
    begin(KFD_QUEUE_AQL, KFD_MEM_EXECUTABLE);
    struct aql_packet packet = counting_dispatch(kernel, data.bytes, 5);
    packet.dispatch.private_segment_size = 32;
    submit(packet);
    await(INACTIVE_SIGNAL == 1);
    assert_int_equal(COUNTER, 0);

    ring.aql->scratch_backing_memory_location = allocate(MIB, WRITABLE_VRAM).address;
    ring.aql->compute_tmpring_size = 2 << 12 | 1;
    ring.aql->queue_properties = AQL_QUEUE_USE_SCRATCH_ONCE;
    INACTIVE_SIGNAL = 0;
    await(INACTIVE_SIGNAL == 512);
    assert_int_equal(COUNTER, 5);
}

TEST(destroying_a_queue_ends_an_endless_kernel)
{
    begin(KFD_QUEUE_AQL, KFD_MEM_EXECUTABLE);
    kernel.words[CODE_OFFSET / 4 + 4] = S_BRANCH_TO_ITSELF;
    submit(counting_dispatch(kernel, data.bytes, UINT32_MAX));
    await(COUNTER);
    close_ring(&ring);
}

TEST(a_trap_stops_the_queue)
{
    begin(KFD_QUEUE_AQL, KFD_MEM_EXECUTABLE);
    kernel.words[ADDEND_WORD] = S_TRAP_2;
    submit(counting_dispatch(kernel, data.bytes, 1));
    await(INACTIVE_SIGNAL == 0x80000000);
    assert_said("trap 2 in kernel@");
    assert_false(is_drained(&ring));
}

TEST(code_must_be_executable)
{
    begin(KFD_QUEUE_AQL, 0);
    uint32_t event = create_event(KFD_EVENT_MEMORY, false);
    submit(counting_dispatch(kernel, data.bytes, 1));
    union kfd_event_payload payload = {0};
    assert_true(event_is_set(event, PATIENCE, &payload));
    assert_true(payload.memory.no_execute && payload.memory.va == kernel.address);
    assert_said("memory fault executing");
}

TEST(freeing_memory_under_a_kernel_is_a_fault)
{
    begin(KFD_QUEUE_AQL, KFD_MEM_EXECUTABLE);
    uint32_t event = create_event(KFD_EVENT_MEMORY, false);
    struct memory large = allocate(GIB, WRITABLE_VRAM);
    submit(counting_dispatch(kernel, large.bytes, UINT32_MAX));
    await(large.words[0]);
    free_memory(large);
    assert_true(event_is_set(event, PATIENCE, NULL));
    assert_said("memory fault writing");
}

/*
 * HIP reserves a whole graph, copies its packets with headers of 0, and publishes them in chunks.
 * The number of dimensions is then where a vendor packet has its format.
 */
static void check_unpublished_dispatches(bool is_announced)
{
    begin(KFD_QUEUE_AQL, KFD_MEM_EXECUTABLE);
    for (uint8_t dimensions = 1; dimensions <= 3; dimensions++) {
        uint64_t first = ring.written / sizeof(struct aql_packet);
        struct aql_packet packet = counting_dispatch(kernel, data.bytes, 0);
        packet.setup = dimensions;
        packet.dispatch = (struct aql_dispatch){{64, 1, 1}, .grid_size = {5, 1, 1}};
        place(&ring, &packet, sizeof packet);
        packet.type = 0;
        place(&ring, &packet, sizeof packet);
        *(_Atomic uint64_t *)&ring.aql->write_dispatch_id = first + 2;
        *ring.doorbell = first + is_announced;
        await(COUNTER == 5);
        settle();
        assert_false(is_drained(&ring));

        ring.packets.words[(first + 1) * sizeof packet / 4] = AQL_KERNEL_DISPATCH | dimensions
                                                                                        << 16;
        ring_doorbell(&ring);
        await(is_drained(&ring));
        assert_int_equal(atomic_exchange(&COUNTER, 0), 10);
    }
}

/* Field report: rocm-systems 9274. */
TEST(a_dispatch_with_a_header_of_0_waits_to_be_published)
{
    check_unpublished_dispatches(false);
}

TEST(an_unpublished_dispatch_waits_though_another_stream_has_rung_past_it)
{
    check_unpublished_dispatches(true);
}

/* Returns the exceptions that the queue has raised by the time of the memory event. */
static uint64_t exceptions_of_fault(bool is_in_wave)
{
    start(MI300X);
    assert_ok(KFD(RUNTIME_ENABLE, .mode_mask = KFD_RUNTIME_MODE_ENABLE));
    uint32_t memory_event = create_event(KFD_EVENT_MEMORY, false);
    uint32_t queue_event = create_event(KFD_EVENT_SIGNAL, false);
    ring = open_ring(KFD_QUEUE_AQL);
    data = allocate(PAGE, WRITABLE_GTT);
    *(struct kfd_save_area_header *)ring.save_area.bytes = (struct kfd_save_area_header){
        .err_payload_addr = data.address, .err_event_id = queue_event};

    struct aql_packet packet =
        counting_dispatch(load_counting_kernel(KFD_MEM_EXECUTABLE), (void *)MIB, 1);
    if (!is_in_wave)
        packet.kernel_object = MIB;
    submit(packet);
    assert_true(event_is_set(memory_event, PATIENCE, NULL));
    assert_said("memory fault");
    assert_int_equal(event_is_set(queue_event, 0, NULL), is_in_wave);
    return data.quads[0];
}

/* Field report: rocm-systems 4705. */
TEST(a_waves_memory_fault_is_also_raised_on_its_queue)
{
    enum {
        EC_QUEUE_WAVE_MEMORY_VIOLATION = 5
    };
    assert_int_equal(exceptions_of_fault(true), 1 << (EC_QUEUE_WAVE_MEMORY_VIOLATION - 1));
}

TEST(a_memory_fault_of_the_packet_processor_is_not_raised_on_the_queue)
{
    assert_int_equal(exceptions_of_fault(false), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(an_aql_grid_counts_work_items_in_the_dimensions_that_it_has),
        DRIVER_TEST(a_pm4_grid_follows_its_registers),
        DRIVER_TEST(new_code_runs_once_the_instruction_cache_is_invalidated),
        DRIVER_TEST(a_dispatch_waits_for_the_scratch_that_it_asks_for),
        DRIVER_TEST(destroying_a_queue_ends_an_endless_kernel),
        DRIVER_TEST(a_trap_stops_the_queue),
        DRIVER_TEST(code_must_be_executable),
        DRIVER_TEST(freeing_memory_under_a_kernel_is_a_fault),
        DRIVER_TEST(a_dispatch_with_a_header_of_0_waits_to_be_published),
        DRIVER_TEST(an_unpublished_dispatch_waits_though_another_stream_has_rung_past_it),
        DRIVER_TEST(a_waves_memory_fault_is_also_raised_on_its_queue),
        DRIVER_TEST(a_memory_fault_of_the_packet_processor_is_not_raised_on_the_queue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
