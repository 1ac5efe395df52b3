/* The modelled clock, as packets and ioctls show it. */
#include "tests/unit/driver/ring.h"

#include <stdlib.h>

#define SDMA_TIMESTAMP(address) 13 | 2 << 8, SPLIT(address)
#define COPIED (4 * MIB)

static struct ring first, second;
static struct memory stamps, vram;

#define STAMP(n) (stamps.address + (n) * sizeof(uint64_t))
#define COPY SDMA_COPY(vram.address, stamps.address + PAGE, COPIED)

static void begin(void)
{
    setenv("KMD_CLOCK", "model", 1);
    start(MI300X);
    first = open_ring(KFD_QUEUE_SDMA);
    second = open_ring(KFD_QUEUE_SDMA);
    stamps = allocate(PAGE + COPIED, WRITABLE_GTT);
    vram = allocate(COPIED, WRITABLE_VRAM);
}

TEST(a_copy_takes_its_time_on_the_link_and_a_pause_takes_none)
{
    begin();
    RUN(&first, SDMA_TIMESTAMP(STAMP(0)), COPY, SDMA_TIMESTAMP(STAMP(1)));
    settle();
    RUN(&second, SDMA_TIMESTAMP(STAMP(2)));
    /* PCIe 5 carries at most 64 bytes in a nanosecond, and a tick is ten of those. */
    assert_in_range(stamps.quads[1] - stamps.quads[0], COPIED / 640, COPIED / 400);
    assert_int_equal(stamps.quads[2], stamps.quads[1]);
}

TEST(a_packet_has_the_time_of_its_submission_however_late_it_runs)
{
    begin();
    RUN(&first, SDMA_TIMESTAMP(STAMP(0)));
    struct kfd_update_queue update = {.ring_base_address = first.packets.address,
                                      .queue_id = first.queue.queue_id,
                                      .ring_size = RING_SIZE};
    assert_ok(kfd_call(KFD_REQUEST(UPDATE_QUEUE), &update));
    SUBMIT(&first, SDMA_TIMESTAMP(STAMP(1)));
    RUN(&second, COPY, SDMA_TIMESTAMP(STAMP(2)));
    assert_int_equal(stamps.quads[1], 0);
    update.queue_percentage = 100;
    assert_ok(kfd_call(KFD_REQUEST(UPDATE_QUEUE), &update));
    RUN(&first, SDMA_TIMESTAMP(STAMP(3)));
    assert_int_equal(stamps.quads[1], stamps.quads[0]);
    assert_int_equal(stamps.quads[3], stamps.quads[2]);
}

TEST(a_queue_that_has_waited_is_as_late_as_what_it_waited_for)
{
    begin();
    SUBMIT(&first, SDMA_AWAIT(STAMP(9), 1), SDMA_TIMESTAMP(STAMP(0)));
    RUN(&second, COPY, SDMA_TIMESTAMP(STAMP(1)), SDMA_FENCE(STAMP(9), 1));
    await(is_drained(&first));
    assert_int_equal(stamps.quads[0], stamps.quads[1]);
}

TEST(clock_counters_lie_on_one_line_just_before_the_timestamps)
{
    begin();
    struct kfd_get_clock_counters start = KFD_ANSWER(GET_CLOCK_COUNTERS, .gpu_id = rig.gpu_id);
    for (unsigned copies = 0; copies < 3; copies++) {
        struct kfd_get_clock_counters now = KFD_ANSWER(GET_CLOCK_COUNTERS, .gpu_id = rig.gpu_id);
        assert_true(now.gpu_clock_counter > start.gpu_clock_counter);
        assert_int_equal(now.system_clock_counter - start.system_clock_counter,
                         10 * (now.gpu_clock_counter - start.gpu_clock_counter));
        /* ROCr extrapolates by at most a sixteenth of a second. */
        RUN(&first, SDMA_TIMESTAMP(STAMP(0)), COPY);
        assert_in_range(stamps.quads[0], now.gpu_clock_counter,
                        now.gpu_clock_counter + SECOND / 160);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(a_copy_takes_its_time_on_the_link_and_a_pause_takes_none),
        DRIVER_TEST(a_packet_has_the_time_of_its_submission_however_late_it_runs),
        DRIVER_TEST(a_queue_that_has_waited_is_as_late_as_what_it_waited_for),
        DRIVER_TEST(clock_counters_lie_on_one_line_just_before_the_timestamps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
