/* Events, as amdkfd's kfd_events.c has them. */
#include "kmd/kfd/process.h"
#include "tests/unit/driver/ring.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>

#define EVENT_PAGE_SIZE (KFD_EVENT_SLOTS * sizeof(uint64_t))

struct waiting_thread {
    struct kfd_wait_entry entries[2];
    struct kfd_wait_events wait;
    pthread_t thread;
    atomic_int id;
    atomic_bool has_returned;
    int result;
};

static void *wait_for_events(void *argument)
{
    struct waiting_thread *waiter = argument;
    waiter->id = gettid();
    waiter->result = kfd_call(KFD_REQUEST(WAIT_EVENTS), &waiter->wait);
    waiter->has_returned = true;
    return NULL;
}

static bool is_asleep(int thread_id)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/self/task/%d/stat", thread_id);
    FILE *file = fopen(text, "r");
    bool sleeps = file && fgets(text, sizeof text, file) && strstr(text, ") S ");
    if (file)
        fclose(file);
    return sleeps;
}

static void start_waiting(struct waiting_thread *waiter, uint32_t count, uint32_t milliseconds)
{
    waiter->wait =
        (struct kfd_wait_events){(uintptr_t)waiter->entries, count, true, milliseconds, 0};
    assert_ok(pthread_create(&waiter->thread, NULL, wait_for_events, waiter));
    await(is_asleep(waiter->id));
    settle();
    assert_false(waiter->has_returned);
}

static int finish_waiting(struct waiting_thread *waiter)
{
    await(waiter->has_returned);
    pthread_join(waiter->thread, NULL);
    return waiter->result;
}

TEST(a_manual_event_stays_set_and_an_automatic_one_is_used_up)
{
    start(MI300X);
    for (int automatic = 0; automatic < 2; automatic++) {
        uint32_t event = create_event(KFD_EVENT_SIGNAL, automatic);
        assert_false(event_is_set(event, 0, NULL));
        assert_ok(KFD(SET_EVENT, .event_id = event));
        assert_true(event_is_set(event, 0, NULL));
        assert_int_equal(event_is_set(event, 0, NULL), !automatic);
        assert_ok(KFD(RESET_EVENT, .event_id = event));
        assert_false(event_is_set(event, 0, NULL));
    }
}

TEST(a_wait_lasts_its_time_out)
{
    start(MI300X);
    uint64_t begun = clock_nanoseconds(CLOCK_MONOTONIC);
    assert_false(event_is_set(create_event(KFD_EVENT_SIGNAL, false), 30 * MILLISECOND, NULL));
    assert_true(clock_nanoseconds(CLOCK_MONOTONIC) - begun >= 30 * MILLISECOND);
}

TEST(waiting_for_all_needs_each_and_holds_up_no_other_call)
{
    start(MI300X);
    struct waiting_thread waiter = {
        .entries = {{.event_id = create_event(KFD_EVENT_SIGNAL, true)},
                    {.event_id = create_event(KFD_EVENT_SIGNAL, true)}}};
    start_waiting(&waiter, 2, KFD_WAIT_FOREVER);
    assert_ok(KFD(SET_EVENT, .event_id = 2));
    settle();
    assert_false(waiter.has_returned);
    assert_ok(KFD(SET_EVENT, .event_id = 1));
    assert_ok(finish_waiting(&waiter));
    assert_int_equal(waiter.wait.wait_result, KFD_WAIT_COMPLETE);
    assert_false(event_is_set(1, 0, NULL));

    assert_ok(KFD(SET_EVENT, .event_id = 2));
    assert_int_equal(
        KFD_ANSWER(WAIT_EVENTS, (uintptr_t)waiter.entries, .num_events = 2).wait_result,
        KFD_WAIT_COMPLETE);
}

TEST(destroying_an_event_fails_its_waiters)
{
    start(MI300X);
    struct waiting_thread waiter = {.entries[0].event_id = create_event(KFD_EVENT_SIGNAL, false)};
    start_waiting(&waiter, 1, KFD_WAIT_FOREVER);
    assert_ok(KFD(DESTROY_EVENT, .event_id = 1));
    assert_errno(finish_waiting(&waiter), EIO);
    assert_int_equal(waiter.wait.wait_result, KFD_WAIT_FAIL);
}

static void ignore(int signal_number)
{
    (void)signal_number;
}

TEST(an_interrupted_wait_gives_back_its_events_and_the_time_left)
{
    start(MI300X);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore}, NULL);
    struct waiting_thread waiter = {
        .entries = {{.event_id = create_event(KFD_EVENT_SIGNAL, true)},
                    {.event_id = create_event(KFD_EVENT_SIGNAL, true)}}};
    assert_ok(KFD(SET_EVENT, .event_id = 1));
    start_waiting(&waiter, 2, 100000);
    pthread_kill(waiter.thread, SIGUSR1);
    assert_errno(finish_waiting(&waiter), EINTR);
    assert_in_range(waiter.wait.timeout, 1, 100000 - 20);
    assert_true(event_is_set(1, 0, NULL));
}

TEST(age_tells_of_a_signal_that_another_waiter_used_up)
{
    start(MI300X);
    uint32_t event = create_event(KFD_EVENT_SIGNAL, true);
    union kfd_event_payload seen = {.last_event_age = 1};
    assert_false(event_is_set(event, 0, &seen));
    assert_ok(KFD(SET_EVENT, .event_id = event));
    assert_ok(KFD(SET_EVENT, .event_id = event));
    assert_true(event_is_set(event, 0, NULL));

    assert_false(event_is_set(event, 0, NULL));
    assert_true(event_is_set(event, 0, &seen));
    assert_int_equal(seen.last_event_age, 3);
    assert_false(event_is_set(event, 0, &seen));
}

TEST(a_wait_repeated_with_a_stale_age_has_the_same_answer_but_cannot_spin)
{
    start(MI300X);
    uint32_t event = create_event(KFD_EVENT_SIGNAL, true);
    assert_ok(KFD(SET_EVENT, .event_id = event));
    uint64_t begun = clock_nanoseconds(CLOCK_MONOTONIC);
    for (int i = 0; i <= 10; i++) {
        union kfd_event_payload seen = {.last_event_age = 1};
        assert_true(event_is_set(event, 100 * SECOND, &seen));
        assert_int_equal(seen.last_event_age, 2);
    }
    assert_in_range(clock_nanoseconds(CLOCK_MONOTONIC) - begun, 10 * MILLISECOND, 50 * SECOND);
    assert_false(event_is_set(event, 0, NULL));
}

TEST(drivers_before_age_ignore_it)
{
    start("{'version':1,'extends':'mi210','kfd_version':'1.13'}");
    union kfd_event_payload seen = {.last_event_age = 9};
    assert_false(event_is_set(create_event(KFD_EVENT_SIGNAL, true), 0, &seen));
}

TEST(bad_ids_are_einval)
{
    start(MI300X);
    uint32_t exception = create_event(KFD_EVENT_MEMORY, false);
    assert_errno(KFD(SET_EVENT, .event_id = exception), EINVAL);
    assert_errno(KFD(RESET_EVENT, .event_id = exception), EINVAL);
    assert_ok(KFD(DESTROY_EVENT, .event_id = exception));

    const uint32_t ids[] = {0, 1, exception, UINT32_MAX};
    for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
        struct kfd_wait_entry entry = {.event_id = ids[i]};
        assert_errno(KFD(SET_EVENT, .event_id = ids[i]), EINVAL);
        assert_errno(KFD(DESTROY_EVENT, .event_id = ids[i]), EINVAL);
        assert_errno(KFD(WAIT_EVENTS, (uintptr_t)&entry, .num_events = 1), EINVAL);
    }
}

static unsigned count_events_until_full(void)
{
    unsigned count = 0;
    int result;
    while ((result = KFD(CREATE_EVENT, .event_type = KFD_EVENT_SIGNAL)) == 0)
        count++;
    assert_errno(result, ENOSPC);
    return count;
}

TEST(slots_are_limited_to_what_has_been_mapped)
{
    start(MI300X);
    assert_int_equal(count_events_until_full(), 255);
    uint64_t offset = kfd_mmap_offset(KFD_MMAP_EVENTS, 0);
    assert_errno(map_device(rig.kfd, NULL, EVENT_PAGE_SIZE + PAGE, offset), EINVAL);
    assert_true(map_device(rig.kfd, NULL, EVENT_PAGE_SIZE, offset) > 0);
    assert_int_equal(count_events_until_full(), KFD_EVENT_SLOTS - 256);
    assert_ok(KFD(DESTROY_EVENT, .event_id = 77));
    assert_int_equal(create_event(KFD_EVENT_SIGNAL, false), 77);
}

TEST(an_interrupt_sets_the_events_whose_slots_were_written)
{
    start(MI300X);
    struct memory small = allocate(PAGE, WRITABLE_GTT);
    struct memory page = allocate(EVENT_PAGE_SIZE, WRITABLE_GTT);
    if (PAGE < EVENT_PAGE_SIZE)
        assert_errno(KFD(CREATE_EVENT, .event_page_offset = small.handle), EINVAL);
    uint32_t first = KFD_ANSWER(CREATE_EVENT, .event_page_offset = page.handle).event_id;
    uint32_t second = create_event(KFD_EVENT_SIGNAL, false);
    assert_errno(KFD(CREATE_EVENT, .event_page_offset = page.handle), EINVAL);
    assert_errno(KFD(FREE_MEMORY_OF_GPU, page.handle), EPERM);

    /* The trap names the first event, and only the second's slot is written. */
    struct ring ring = open_ring(KFD_QUEUE_SDMA);
    RUN(&ring, SDMA_FENCE(&page.quads[second], second), 6, first);
    assert_true(event_is_set(second, PATIENCE, NULL));
    assert_false(event_is_set(first, 0, NULL));
    assert_int_equal(page.quads[second], UINT64_MAX);
}

TEST(smi_descriptors_get_the_events_that_they_asked_for)
{
    start(MI300X);
    assert_errno(KFD(SMI_EVENTS, .gpuid = NO_SUCH_GPU), EINVAL);
    int keen = KFD_ANSWER(SMI_EVENTS, .gpuid = rig.gpu_id).anon_fd;
    int idle = KFD_ANSWER(SMI_EVENTS, .gpuid = rig.gpu_id).anon_fd;
    uint64_t mask = 1 << (KFD_SMI_VM_FAULT - 1);
    assert_int_equal(write(keen, &mask, sizeof mask), sizeof mask);
    fault_of_reading(MIB);

    char line[96] = "";
    char start_of_line[32];
    snprintf(start_of_line, sizeof start_of_line, "1 %x:driver_events", getpid());
    assert_true(read(keen, line, sizeof line - 1) > 0);
    assert_contains(line, start_of_line);
    assert_int_equal(poll(&(struct pollfd){idle, POLLIN, 0}, 1, 0), 0);
    close(keen);
    close(idle);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(a_manual_event_stays_set_and_an_automatic_one_is_used_up),
        DRIVER_TEST(a_wait_lasts_its_time_out),
        DRIVER_TEST(waiting_for_all_needs_each_and_holds_up_no_other_call),
        DRIVER_TEST(destroying_an_event_fails_its_waiters),
        DRIVER_TEST(an_interrupted_wait_gives_back_its_events_and_the_time_left),
        DRIVER_TEST(age_tells_of_a_signal_that_another_waiter_used_up),
        DRIVER_TEST(a_wait_repeated_with_a_stale_age_has_the_same_answer_but_cannot_spin),
        DRIVER_TEST(drivers_before_age_ignore_it),
        DRIVER_TEST(bad_ids_are_einval),
        DRIVER_TEST(slots_are_limited_to_what_has_been_mapped),
        DRIVER_TEST(an_interrupt_sets_the_events_whose_slots_were_written),
        DRIVER_TEST(smi_descriptors_get_the_events_that_they_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
