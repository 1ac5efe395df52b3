/* PM4 packets on a compute queue, laid out as in the driver's soc15d.h. */
#include "tests/unit/driver/ring.h"

static struct ring ring;
static struct memory memory;

#define AT(index) (&memory.words[index])
#define ATOMIC(operation, address, data, compare)                                                  \
    PM4(0x1e, operation, SPLIT(address), SPLIT(data), SPLIT(compare), 0)
#define WAIT(function, address, reference, mask)                                                   \
    PM4(0x3c, (function) | 1 << 4, SPLIT(address), reference, mask, 4)

static void begin(void)
{
    start(MI300X);
    assert_ok(KFD(RUNTIME_ENABLE, .mode_mask = KFD_RUNTIME_MODE_ENABLE));
    ring = open_ring(KFD_QUEUE_PM4);
    memory = allocate(PAGE, WRITABLE_GTT);
}

TEST(data_is_written_and_no_ops_are_skipped)
{
    begin();
    RUN(&ring, PM4(0x10, 0xbad, 0xbad), 0xffff1000, 0x80000000, PM4_WRITE(AT(1), 1, 2, 3),
        PM4(0x37, 5 << 8 | 1 << 16, SPLIT(AT(4)), 8, 9));
    assert_memory_equal(memory.bytes, ((uint32_t[]){0, 1, 2, 3, 9, 0}), 24);
}

TEST(the_read_pointer_wraps_with_the_ring)
{
    begin();
    for (uint32_t i = 0; i < RING_SIZE / 4 / 2; i++) {
        RUN(&ring, PM4_WRITE(AT(0), i));
        assert_int_equal(memory.words[0], i);
    }
}

TEST(data_is_copied)
{
    begin();
    RUN(&ring, PM4(0x40, 5 | 2 << 8 | 1 << 16, 1, 2, SPLIT(AT(0))),
        PM4(0x40, 2 | 2 << 8, SPLIT(AT(1)), SPLIT(AT(2))),
        PM4(0x50, 2 << 29, 7, 0, SPLIT(AT(3)), 8), PM4(0x50, 0, SPLIT(AT(0)), SPLIT(AT(5)), 8));
    assert_memory_equal(memory.bytes, ((uint32_t[]){1, 2, 2, 7, 7, 1, 2, 0}), 32);
}

TEST(atomics_follow_the_manual)
{
    static const struct {
        uint32_t operation, before, data, compare, after;
    } cases[] = {
        {7, 5, 9, 0, 9},      {8, 5, 9, 5, 9},      {8, 5, 9, 4, 5},    {15, ~0u, 2, 0, 1},
        {16, 1, 2, 0, ~0u},   {17, 1, ~0u, 0, ~0u}, {18, 1, ~0u, 0, 1}, {19, 1, ~0u, 0, 1},
        {20, 1, ~0u, 0, ~0u}, {21, 6, 3, 0, 2},     {22, 6, 3, 0, 7},   {23, 6, 3, 0, 5},
        {24, 2, 3, 0, 3},     {24, 3, 3, 0, 0},     {25, 0, 3, 0, 3},   {25, 3, 3, 0, 2},
    };
    begin();
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        memory.quads[0] = join_u64(cases[i].before, 77);
        RUN(&ring, ATOMIC(cases[i].operation, AT(0), cases[i].data, cases[i].compare),
            PM4(0x40, 6 | 2 << 8, 0, 0, SPLIT(AT(2))));
        assert_int_equal(memory.quads[0], join_u64(cases[i].after, 77));
        assert_int_equal(memory.words[2], cases[i].before);
    }
}

TEST(each_comparison_waits_until_it_holds)
{
    /* Against 5: less, less or equal, equal, not equal, greater or equal, greater. */
    static const uint32_t failing_and_passing[][2] = {{5, 4}, {6, 5}, {4, 5},
                                                      {5, 6}, {4, 5}, {5, 6}};
    begin();
    for (uint32_t i = 0; i < ARRAY_SIZE(failing_and_passing); i++) {
        memory.words[0] = 0x100 | failing_and_passing[i][0];
        SUBMIT(&ring, WAIT(i + 1, AT(0), 5, 0xff));
        settle();
        assert_false(is_drained(&ring));
        memory.words[0] = 0x100 | failing_and_passing[i][1];
        await(is_drained(&ring));
    }
}

TEST(a_release_interrupts_once_it_has_written_and_is_consumed)
{
    begin();
    struct memory page = allocate(KFD_EVENT_SLOTS * 8, WRITABLE_GTT);
    uint32_t event = KFD_ANSWER(CREATE_EVENT, .event_page_offset = page.handle).event_id;
    RUN(&ring, PM4(0x49, 0, 1 << 29, SPLIT(AT(0)), 3, 4, 0),
        PM4(0x49, 0, 2 << 29, SPLIT(&page.quads[event]), SPLIT(event), event));
    assert_int_equal(memory.quads[0], 3);
    assert_false(event_is_set(event, 0, NULL));
    for (int i = 0; i < 500; i++) {
        SUBMIT(&ring,
               PM4(0x49, 0, 2 << 29 | 2 << 24, SPLIT(&page.quads[event]), SPLIT(event), event));
        assert_true(event_is_set(event, PATIENCE, NULL));
        assert_true(is_drained(&ring));
        assert_ok(KFD(RESET_EVENT, .event_id = event));
    }
}

TEST(indirect_buffers_nest_and_return)
{
    begin();
    memcpy(AT(64), WORDS(PM4_INDIRECT(AT(128), 9), ATOMIC(15, AT(0), 10, 0)));
    memcpy(AT(128), WORDS(ATOMIC(7, AT(0), 1, 0)));
    RUN(&ring, PM4_INDIRECT(AT(64), 13), ATOMIC(15, AT(0), 100, 0));
    assert_int_equal(memory.words[0], 111);
}

TEST(a_chain_that_never_ends_can_be_destroyed)
{
    begin();
    memcpy(AT(64), WORDS(ATOMIC(15, AT(0), 1, 0), PM4_INDIRECT(AT(64), 13 | 1 << 20)));
    SUBMIT(&ring, PM4_INDIRECT(AT(64), 13));
    await(memory.words[0] > 1000);
    close_ring(&ring);
}

/* The driver reports the exception's bit and event where the save area's header says. */
static void check_malformed(const uint32_t *words, size_t size, const char *message)
{
    enum {
        EC_QUEUE_PACKET_UNSUPPORTED = 20
    };
    uint32_t event = create_event(KFD_EVENT_SIGNAL, false);
    memory.quads[0] = 0;
    ring = open_ring(KFD_QUEUE_PM4);
    *(struct kfd_save_area_header *)ring.save_area.bytes =
        (struct kfd_save_area_header){.err_payload_addr = memory.address, .err_event_id = event};
    place(&ring, words, size);
    ring_doorbell(&ring);
    assert_true(event_is_set(event, PATIENCE, NULL));
    assert_said(message);
    assert_int_equal(memory.quads[0], 1 << (EC_QUEUE_PACKET_UNSUPPORTED - 1));
    assert_int_equal(ring.aql->read_dispatch_id, 0);

    uint32_t reset = create_event(KFD_EVENT_HW_EXCEPTION, false);
    close_ring(&ring);
    assert_true(event_is_set(reset, 0, NULL));
    assert_said("is reset");
}

TEST(malformed_packets_raise_a_queue_exception)
{
    begin();
    check_malformed(WORDS(PM4(0xee, 0)), "0xc000ee00");
    check_malformed(WORDS(PM4(0x3c, 0)), "0xc0003c00");
    check_malformed(WORDS(0), "malformed");
    check_malformed(WORDS(PM4(0x37, 3 << 8, 1, 0, 1)), "WRITE_DATA to GDS");
    check_malformed(WORDS(WAIT(7, AT(0), 0, 0)), "no comparison 7");
    check_malformed(WORDS(ATOMIC(1, AT(0), 0, 0)), "atomic operation 1");
    memcpy(AT(64), WORDS(PM4_INDIRECT(AT(64), 4)));
    check_malformed(WORDS(PM4_INDIRECT(AT(64), 4)), "nested too deeply");
    check_malformed(WORDS(PM4_INDIRECT(AT(64), 3)), "past the end");
}

/* COMPUTE_USER_DATA_0 is 0x2e40, and 0x240 to SET_SH_REG. */
TEST(compute_registers_can_be_written_and_copied)
{
    begin();
    memory.quads[8] = join_u64(4, 5);
    RUN(&ring, PM4(0x76, 0x240, 1), PM4(0x37, 0, 0x2e41, 0, 2, 3),
        PM4(0x40, 2 | 1 << 16, SPLIT(AT(16)), 0x2e43, 0), PM4(0x37, 1 << 16, 0x2e45, 0, 9, 6));
    for (uint32_t i = 0; i < 8; i += 2)
        RUN(&ring, PM4(0x40, 5 << 8 | 1 << 16, 0x2e40 + i, 0, SPLIT(AT(i))));
    assert_memory_equal(memory.bytes, ((uint32_t[]){1, 2, 3, 4, 5, 6, 0, 0}), 32);
}

/* The packets of aqlprofile's gfx9_cmd_builder.h. */
TEST(a_profilers_packets_run_and_its_counters_read_as_0)
{
    begin();
    memset(memory.bytes, 0xff, 16);
    RUN(&ring, PM4(0x79, 0x200, 0xe0000000), PM4(0x40, 5 | 4 << 8, 1, 0, 0x2440, 0),
        PM4(0x37, 1 << 16, 0xdc00, 0, 1, 2), PM4(0x5d, 2, SPLIT(AT(0)), 15),
        PM4(0x3c, 3, 0xc33a, 0, 1, 1, 4), PM4(0x40, 5 << 8, 0xd1c0, 0, SPLIT(AT(0))),
        PM4(0x40, 4 | 5 << 8 | 1 << 16, 0x2440, 0, SPLIT(AT(2))));
    assert_memory_equal(memory.bytes, ((uint32_t[]){0, ~0u, 0, 0}), 16);
    assert_said("no performance counters");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(data_is_written_and_no_ops_are_skipped),
        DRIVER_TEST(the_read_pointer_wraps_with_the_ring),
        DRIVER_TEST(data_is_copied),
        DRIVER_TEST(atomics_follow_the_manual),
        DRIVER_TEST(each_comparison_waits_until_it_holds),
        DRIVER_TEST(a_release_interrupts_once_it_has_written_and_is_consumed),
        DRIVER_TEST(indirect_buffers_nest_and_return),
        DRIVER_TEST(a_chain_that_never_ends_can_be_destroyed),
        DRIVER_TEST(malformed_packets_raise_a_queue_exception),
        DRIVER_TEST(compute_registers_can_be_written_and_copied),
        DRIVER_TEST(a_profilers_packets_run_and_its_counters_read_as_0),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
