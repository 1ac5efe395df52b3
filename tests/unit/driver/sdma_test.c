/* SDMA packets, laid out as in ROCr's sdma_registers.h. */
#include "tests/unit/driver/ring.h"

static struct ring ring;
static struct memory memory;

#define AT(offset) (memory.address + (offset))

static void begin(const char *profile)
{
    start(profile);
    ring = open_ring(KFD_QUEUE_SDMA);
    memory = allocate(16 * MIB, WRITABLE_VRAM);
    for (unsigned i = 0; i < PAGE; i++)
        memory.bytes[i] = i % 251 + 1;
}

TEST(a_copy_moves_exactly_its_bytes)
{
    begin(MI300X);
    RUN(&ring, SDMA_COPY(AT(PAGE + 3), AT(1), 1001));
    assert_memory_equal(memory.bytes + PAGE + 3, memory.bytes + 1, 1001);
    assert_true(!memory.bytes[PAGE + 2] && !memory.bytes[PAGE + 1004]);

    RUN(&ring, 1 | 1 << 27, 15, 0, SPLIT(AT(0)), SPLIT(AT(2 * PAGE)), SPLIT(AT(3 * PAGE)));
    assert_memory_equal(memory.bytes + 2 * PAGE, memory.bytes, 16);
    assert_memory_equal(memory.bytes + 3 * PAGE, memory.bytes, 16);
}

TEST(a_copy_may_be_longer_than_4_mib)
{
    begin(MI300X);
    memory.bytes[5 * MIB - 1] = 7;
    RUN(&ring, SDMA_COPY(AT(8 * MIB), AT(0), 5 * MIB));
    assert_int_equal(memory.bytes[13 * MIB - 1], 7);
}

TEST(a_copy_crosses_from_one_buffer_into_the_next)
{
    begin(MI300X);
    allocate_at(GIB + PAGE, PAGE, WRITABLE_GTT);
    allocate_at(GIB, PAGE, WRITABLE_VRAM);
    RUN(&ring, SDMA_COPY(GIB + PAGE - 5, AT(0), 99), SDMA_COPY(AT(PAGE), GIB + PAGE - 5, 99));
    assert_memory_equal(memory.bytes + PAGE, memory.bytes, 99);
}

/* 3 x 2 x 2 elements of two bytes, from (1, 2, 1) with pitches of 10 and 50 to pitches of 4 and 8.
 */
static void check_rectangle(const char *profile, unsigned pitch_shift)
{
    begin(profile);
    RUN(&ring, 1 | 4 << 8 | 1 << 29, SPLIT(AT(0)), 1 | 2 << 16, 1 | 9 << pitch_shift, 49,
        SPLIT(AT(PAGE)), 0, 3 << pitch_shift, 7, 2 | 1 << 16, 1);
    uint16_t expected[20] = {0};
    for (int i = 0; i < 12; i++) {
        int x = i % 3, y = i / 3 % 2, z = i / 6;
        expected[x + 4 * y + 8 * z] =
            ((uint16_t *)memory.bytes)[1 + x + 10 * (2 + y) + 50 * (1 + z)];
    }
    assert_memory_equal(memory.bytes + PAGE, expected, sizeof expected);
}

TEST(a_rectangle_is_copied)
{
    check_rectangle(MI300X, 13);
}

TEST(a_rectangle_is_copied_on_gfx12)
{
    check_rectangle("{'version':1,'extends':'rx9070xt'}", 16);
}

TEST(fills_are_by_bytes_or_dwords)
{
    begin(MI300X);
    RUN(&ring, 11, SPLIT(AT(PAGE + 1)), 0x1234, 2, 11 | 2u << 30, SPLIT(AT(2 * PAGE)), 0xaabbccdd,
        3 * PAGE - 4);
    assert_memory_equal(memory.bytes + PAGE, "\0\x34\x34\x34\0", 5);
    for (unsigned i = 2 * PAGE / 4; i < 5 * PAGE / 4; i++)
        assert_int_equal(memory.words[i], 0xaabbccdd);
    assert_int_equal(memory.words[5 * PAGE / 4], 0);
}

TEST(packets_wrap_around_the_ring)
{
    begin(MI300X);
    for (uint32_t i = 0; i < RING_SIZE / 4; i++) {
        RUN(&ring, 2, SPLIT(AT(PAGE)), 2, i, i + 1, i + 2);
        assert_memory_equal(memory.bytes + PAGE, ((uint32_t[]){i, i + 1, i + 2, 0}), 16);
    }
}

TEST(a_packet_may_be_announced_in_parts)
{
    begin(MI300X);
    RUN(&ring, 2 << 16, 0xbad);
    RUN(&ring, 0xbad, 5, SPLIT(AT(PAGE)));
    RUN(&ring, 77);
    assert_int_equal(memory.words[PAGE / 4], 77);
}

TEST(destroying_a_queue_resets_it_only_in_the_middle_of_a_packet)
{
    begin(MI300X);
    uint32_t reset = create_event(KFD_EVENT_HW_EXCEPTION, false);
    SUBMIT(&ring, SDMA_AWAIT(AT(PAGE), 1));
    settle();
    close_ring(&ring);
    assert_false(event_is_set(reset, 0, NULL));

    ring = open_ring(KFD_QUEUE_SDMA);
    RUN(&ring, 5, SPLIT(AT(PAGE)));
    close_ring(&ring);
    assert_true(event_is_set(reset, 0, NULL));
    assert_said("in the middle of a packet");
}

TEST(a_poll_holds_back_what_follows_unless_it_runs_out_of_retries)
{
    begin(MI300X);
    RUN(&ring, 8 | 3u << 28 | 1u << 31, SPLIT(AT(PAGE)), 9, ~0u, 2 << 16);
    SUBMIT(&ring, SDMA_AWAIT(AT(PAGE), 9), SDMA_FENCE(AT(PAGE + 4), 1));
    settle();
    assert_int_equal(memory.words[PAGE / 4 + 1], 0);
    memory.words[PAGE / 4] = 9;
    await(memory.words[PAGE / 4 + 1] == 1);
}

TEST(an_atomic_add_carries_into_the_high_half)
{
    begin(MI300X);
    memory.quads[0] = UINT32_MAX;
    RUN(&ring, 10 | 47 << 25, SPLIT(AT(0)), SPLIT(2), SPLIT(0), 0);
    assert_int_equal(memory.quads[0], (uint64_t)UINT32_MAX + 2);
}

TEST(a_timestamp_is_the_gpus_clock)
{
    begin(MI300X);
    uint64_t before = KFD_ANSWER(GET_CLOCK_COUNTERS, .gpu_id = rig.gpu_id).gpu_clock_counter;
    RUN(&ring, 13 | 2 << 8, SPLIT(AT(0)));
    uint64_t after = KFD_ANSWER(GET_CLOCK_COUNTERS, .gpu_id = rig.gpu_id).gpu_clock_counter;
    assert_in_range(memory.quads[0], before + 1, after - 1);
}

TEST(an_indirect_buffer_runs)
{
    begin(MI300X);
    memcpy(memory.bytes, WORDS(SDMA_FENCE(AT(PAGE), 1), SDMA_FENCE(AT(PAGE), 2)));
    RUN(&ring, 4, SPLIT(AT(0)), 4, SPLIT(0));
    assert_int_equal(memory.words[PAGE / 4], 1);
}

TEST(an_unknown_packet_resets_the_gpu)
{
    begin(MI300X);
    uint32_t event = create_event(KFD_EVENT_HW_EXCEPTION, false);
    SUBMIT(&ring, 99, SDMA_FENCE(AT(PAGE), 1));
    union kfd_event_payload payload = {0};
    assert_true(event_is_set(event, PATIENCE, &payload));
    assert_int_equal(payload.hardware.gpu_id, rig.gpu_id);
    assert_said("SDMA packet 99.0");
    assert_int_equal(memory.words[PAGE / 4], 0);
}

#define SWAP(first, second, size) 1 | 9 << 8, (size)-1, 0, SPLIT(first), SPLIT(second)

TEST(a_swap_exchanges_exactly_its_bytes)
{
    const uint32_t words = 5 * MIB / 4 + 16;
    begin(MI300X);
    struct memory other = allocate(6 * MIB, WRITABLE_GTT);
    for (uint32_t i = 0; i <= words; i++) {
        ((uint32_t *)memory.bytes)[i] = i;
        ((uint32_t *)other.bytes)[i] = ~i;
    }
    RUN(&ring, SWAP(memory.address, other.address, words * 4));
    uint32_t swapped = 0;
    while (memory.words[swapped] == ~swapped && other.words[swapped] == swapped)
        swapped++;
    assert_int_equal(swapped, words);
    assert_true(memory.words[words] == words && other.words[words] == ~words);
}

TEST(a_swap_writes_both_of_its_ranges)
{
    begin(MI300X);
    SUBMIT(&ring, SWAP(memory.address, allocate(PAGE, KFD_MEM_GTT).address, 64));
    assert_said("memory fault writing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(a_copy_moves_exactly_its_bytes),
        DRIVER_TEST(a_copy_may_be_longer_than_4_mib),
        DRIVER_TEST(a_copy_crosses_from_one_buffer_into_the_next),
        DRIVER_TEST(a_rectangle_is_copied),
        DRIVER_TEST(a_rectangle_is_copied_on_gfx12),
        DRIVER_TEST(fills_are_by_bytes_or_dwords),
        DRIVER_TEST(packets_wrap_around_the_ring),
        DRIVER_TEST(a_packet_may_be_announced_in_parts),
        DRIVER_TEST(destroying_a_queue_resets_it_only_in_the_middle_of_a_packet),
        DRIVER_TEST(a_poll_holds_back_what_follows_unless_it_runs_out_of_retries),
        DRIVER_TEST(an_atomic_add_carries_into_the_high_half),
        DRIVER_TEST(a_timestamp_is_the_gpus_clock),
        DRIVER_TEST(an_indirect_buffer_runs),
        DRIVER_TEST(an_unknown_packet_resets_the_gpu),
        DRIVER_TEST(a_swap_exchanges_exactly_its_bytes),
        DRIVER_TEST(a_swap_writes_both_of_its_ranges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
