/* AQL packets that need no kernel, as the HSA specification and ROCr's headers have them. */
#include "tests/unit/driver/ring.h"

#define BARRIER_VALUE (AQL_VENDOR | AQL_VENDOR_BARRIER_VALUE << 16)
#define BARRIER_BIT 1

static struct ring ring;
static struct memory memory;

static struct aql_signal *signal_at(unsigned index)
{
    return (struct aql_signal *)memory.bytes + index;
}

#define SIGNAL(index) ((uintptr_t)signal_at(index))
#define VALUE(index) (*(_Atomic int64_t *)&signal_at(index)->value)

static void submit(union aql_slot slot)
{
    place(&ring, &slot, sizeof slot);
    ring_doorbell(&ring);
}

#define SUBMIT_AS(kind, ...) submit((union aql_slot){.kind = {__VA_ARGS__}})

static void begin(void)
{
    start(MI300X);
    ring = open_ring(KFD_QUEUE_AQL);
    memory = allocate(PAGE, WRITABLE_GTT);
    for (unsigned i = 0; i < 8; i++)
        VALUE(i) = 1;
}

TEST(barrier_and_needs_all_its_signals)
{
    begin();
    SUBMIT_AS(barrier, AQL_BARRIER_AND, {SIGNAL(1), 0, SIGNAL(2)}, 0, SIGNAL(0));
    VALUE(2) = 0;
    settle();
    assert_int_equal(VALUE(0), 1);
    VALUE(1) = 0;
    await(VALUE(0) == 0);
    assert_int_equal(ring.packets.bytes[0], AQL_INVALID);
}

TEST(barrier_or_needs_one)
{
    begin();
    SUBMIT_AS(barrier, AQL_BARRIER_OR, {SIGNAL(1), 0, SIGNAL(2)}, 0, SIGNAL(0));
    settle();
    assert_int_equal(VALUE(0), 1);
    VALUE(2) = 0;
    await(VALUE(0) == 0);
}

TEST(barrier_value_compares_masked_signed_values)
{
    static const int64_t failing_and_passing[][2] = {[AQL_EQUAL] = {2, 5},
                                                     [AQL_NOT_EQUAL] = {5, 6},
                                                     [AQL_LESS] = {4, -1},
                                                     [AQL_GREATER_OR_EQUAL] = {-1, 4}};
    begin();
    for (uint32_t condition = 0; condition < ARRAY_SIZE(failing_and_passing); condition++) {
        VALUE(1) = failing_and_passing[condition][0];
        SUBMIT_AS(barrier_value, BARRIER_VALUE, SIGNAL(1), 4, ~1, .condition = condition);
        settle();
        assert_false(is_drained(&ring));
        VALUE(1) = failing_and_passing[condition][1];
        await(is_drained(&ring));
    }
}

/* Field report: rocm-systems 8642. */
TEST(barrier_value_after_an_sdma_copy_holds_back_later_packets)
{
    begin();
    struct memory data = allocate(PAGE, WRITABLE_VRAM);
    data.words[0] = 8642;
    struct ring engine = open_ring(KFD_QUEUE_SDMA);
    SUBMIT(&engine, SDMA_AWAIT(&VALUE(2), 0), SDMA_COPY(&data.words[1], data.address, 4),
           SDMA_FENCE(&VALUE(1), 0));

    memcpy(&data.words[64], WORDS(PM4(0x50, 0, SPLIT(&data.words[1]), SPLIT(&data.words[2]), 4)));
    SUBMIT_AS(barrier_value, BARRIER_VALUE, SIGNAL(1), 1, -1, .condition = AQL_LESS);
    SUBMIT_AS(packet, AQL_VENDOR, .setup = AQL_VENDOR_PM4,
              .pm4 = {PM4_INDIRECT(&data.words[64], 7)}, .completion_signal = SIGNAL(0));
    settle();
    assert_int_equal(VALUE(0), 1);
    VALUE(2) = 0;
    await(VALUE(0) == 0);
    assert_int_equal(data.words[2], 8642);
}

TEST(a_packet_waits_for_its_header)
{
    begin();
    SUBMIT_AS(barrier, AQL_INVALID, .completion_signal = SIGNAL(0));
    SUBMIT_AS(barrier, AQL_BARRIER_AND, .completion_signal = SIGNAL(1));
    settle();
    assert_int_equal(VALUE(0) + VALUE(1), 2);
    ring.packets.words[0] = AQL_BARRIER_AND;
    await(VALUE(1) == 0);
    assert_int_equal(VALUE(0), 0);
}

TEST(completion_stamps_the_signal_and_sets_its_event)
{
    begin();
    struct memory page = allocate(KFD_EVENT_SLOTS * 8, WRITABLE_GTT);
    uint32_t event = KFD_ANSWER(CREATE_EVENT, .event_page_offset = page.handle).event_id;
    signal_at(0)->event_id = event;
    signal_at(0)->event_mailbox_ptr = (uintptr_t)&page.quads[event];
    ring.aql->queue_properties = AQL_QUEUE_PROFILING;

    uint64_t before = KFD_ANSWER(GET_CLOCK_COUNTERS, .gpu_id = rig.gpu_id).gpu_clock_counter;
    SUBMIT_AS(barrier, AQL_BARRIER_AND, .completion_signal = SIGNAL(0));
    assert_true(event_is_set(event, PATIENCE, NULL));
    assert_int_equal(VALUE(0), 0);
    assert_in_range(signal_at(0)->start_ts, before + 1, signal_at(0)->end_ts - 1);
}

static void check_malformed(struct aql_packet packet, int64_t reason, const char *message)
{
    ring = open_ring(KFD_QUEUE_AQL);
    ring.aql->queue_inactive_signal = SIGNAL(1);
    VALUE(1) = 0;
    packet.completion_signal = SIGNAL(0);
    submit((union aql_slot){packet});
    await(VALUE(1));
    assert_int_equal(VALUE(1), reason);
    assert_said(message);
    assert_int_equal(VALUE(0), 1);
    assert_int_equal(ring.aql->read_dispatch_id, 0);
    assert_int_equal(ring.packets.bytes[0], packet.type);
}

#define DISPATCH(dimensions, kernel, ...)                                                          \
    (struct aql_packet)                                                                            \
    {                                                                                              \
        AQL_KERNEL_DISPATCH, .setup = dimensions, .kernel_object = kernel, .dispatch = {           \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

/* Field report: rocm-systems 8769. The reasons are those that ROCr's queue handler decodes. */
TEST(a_malformed_packet_is_not_consumed_and_calls_the_runtime)
{
    begin();
    uint64_t kernel = SIGNAL(16);
    check_malformed((struct aql_packet){.type = AQL_AGENT_DISPATCH}, 32, "type 4");
    check_malformed((struct aql_packet){.type = 200}, 32, "type 200");
    check_malformed((struct aql_packet){.fences = BARRIER_BIT, .setup = 9}, 256, "vendor format 9");
    check_malformed((struct aql_packet){.fences = BARRIER_BIT, .setup = AQL_VENDOR_PM4}, 256,
                    "INDIRECT_BUFFER");
    check_malformed(DISPATCH(0, kernel, .workgroup_size = {1}), 2, "0 dimensions");
    check_malformed(DISPATCH(1, 0, .workgroup_size = {1}), 8, "null kernel");
    check_malformed(DISPATCH(2, kernel, .workgroup_size = {64, 17}), 64, "64x17x1");
    check_malformed(DISPATCH(1, kernel, {1}, .group_segment_size = 65537), 4, "65537 bytes of LDS");
}

/* With 2 dimensions, its first word is that of a barrier. */
TEST(a_dispatch_that_is_announced_but_never_published_is_malformed)
{
    begin();
    struct aql_packet packet = DISPATCH(2, SIGNAL(16), .workgroup_size = {64, 1});
    packet.type = 0;
    check_malformed(packet, 256, "has a header of 0");
}

/* The second producer rings first, and the first overwrites its value before it is seen. */
TEST(a_doorbell_that_is_overwritten_loses_no_packet)
{
    begin();
    place(&ring, &(struct aql_barrier){.header = AQL_BARRIER_AND}, sizeof(union aql_slot));
    place(&ring, &(struct aql_barrier){AQL_BARRIER_OR, .completion_signal = SIGNAL(0)},
          sizeof(union aql_slot));
    place(&ring, &(struct aql_barrier_value){BARRIER_VALUE, .completion_signal = SIGNAL(1)},
          sizeof(union aql_slot));
    ring.aql->write_dispatch_id = 3;
    *ring.doorbell = 0;
    await(VALUE(0) == 0 && VALUE(1) == 0);
}

TEST(a_vendor_packet_past_the_doorbell_waits_for_its_header)
{
    begin();
    place(&ring, &(struct aql_barrier){AQL_BARRIER_AND, .completion_signal = SIGNAL(0)},
          sizeof(union aql_slot));
    place(&ring, &(struct aql_barrier_value){BARRIER_VALUE, .completion_signal = SIGNAL(1)},
          sizeof(union aql_slot));
    ring.aql->write_dispatch_id = 2;
    *ring.doorbell = 0;
    await(VALUE(0) == 0);
    settle();
    assert_int_equal(VALUE(1), 1);
    ring.packets.words[sizeof(union aql_slot) / 4] = BARRIER_VALUE | BARRIER_BIT << 8;
    await(VALUE(1) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(barrier_and_needs_all_its_signals),
        DRIVER_TEST(barrier_or_needs_one),
        DRIVER_TEST(barrier_value_compares_masked_signed_values),
        DRIVER_TEST(barrier_value_after_an_sdma_copy_holds_back_later_packets),
        DRIVER_TEST(a_packet_waits_for_its_header),
        DRIVER_TEST(completion_stamps_the_signal_and_sets_its_event),
        DRIVER_TEST(a_malformed_packet_is_not_consumed_and_calls_the_runtime),
        DRIVER_TEST(a_dispatch_that_is_announced_but_never_published_is_malformed),
        DRIVER_TEST(a_doorbell_that_is_overwritten_loses_no_packet),
        DRIVER_TEST(a_vendor_packet_past_the_doorbell_waits_for_its_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
