/* Many threads in the driver at once. With no runtime above it, all that grows is the library's. */
#include "kmd/gpu/memory/usage.h"
#include "tests/unit/driver/kernel.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/wait.h>

#define THREADS 32
#define JOBS_PER_QUEUE 4

static struct memory kernel, event_page;
static atomic_uint working;

static void run_job(struct ring *ring)
{
    struct memory data = allocate(PAGE, WRITABLE_VRAM);
    uint32_t event = create_event(KFD_EVENT_SIGNAL, true);
    struct aql_signal *signal = (struct aql_signal *)data.bytes + 1;
    *signal = (struct aql_signal){
        .value = 1, .event_mailbox_ptr = (uintptr_t)&event_page.quads[event], .event_id = event};
    struct aql_packet packet = counting_dispatch(kernel, data.bytes, 200);
    packet.completion_signal = (uintptr_t)signal;
    place(ring, &packet, sizeof packet);
    ring_doorbell(ring);
    assert_true(event_is_set(event, PATIENCE, NULL));
    assert_true(signal->value == 0 && data.words[0] == 200);
    assert_ok(KFD(DESTROY_EVENT, .event_id = event));

    int dmabuf = (int)KFD_ANSWER(EXPORT_DMABUF, .handle = data.handle).dmabuf_fd;
    free_memory(data);
    int render_node = open_render_node();
    assert_ok(DRM(render_node, PRIME_FD_TO_HANDLE, .fd = dmabuf));
    close(dmabuf);
    close_device(render_node);
}

static void *work(void *queue_count)
{
    for (uintptr_t i = 0; i < (uintptr_t)queue_count; i++) {
        struct ring ring = open_ring(KFD_QUEUE_AQL);
        for (int job = 0; job < JOBS_PER_QUEUE; job++)
            run_job(&ring);
        close_ring(&ring);
    }
    working--;
    return NULL;
}

static void run_threads(uintptr_t queues_each, void (*meanwhile)(void))
{
    pthread_t threads[THREADS];
    working = THREADS;
    for (int i = 0; i < THREADS; i++)
        assert_ok(pthread_create(&threads[i], NULL, work, (void *)queues_each));
    do {
        meanwhile();
    } while (working);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void begin(void)
{
    start(MI300X);
    kernel = load_counting_kernel(KFD_MEM_EXECUTABLE);
    event_page = allocate(KFD_EVENT_SLOTS * 8, WRITABLE_GTT);
    assert_ok(KFD(CREATE_EVENT, .event_page_offset = event_page.handle));
}

static int lowest_free_descriptor(void)
{
    int fd = dup(STDERR_FILENO);
    close(fd);
    return fd;
}

TEST(nothing_grows_under_load)
{
    begin();
    int descriptor = lowest_free_descriptor();
    run_threads(2, settle);
    size_t heap = mallinfo2().uordblks;
    run_threads(16, settle);

    /* One smallest block for each of the 2,048 jobs would be 64 KiB. */
    assert_in_range(mallinfo2().uordblks, 0, heap + 16 * KIB);
    assert_int_equal(lowest_free_descriptor(), descriptor);
    available_vram();
    assert_int_equal(gpu_memory_usage(0).vram, round_up(kernel.size, PAGE));
    assert_int_equal(gpu_memory_usage(0).gtt, round_up(event_page.size, PAGE));
}

static void fork_and_use_the_gpu(void)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE / SECOND);
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        start(MI300X);
        struct memory memory = allocate(PAGE, WRITABLE_VRAM);
        write_as_gpu(memory.address, 5);
        _exit(memory.words[0] != 5);
    }
    int status;
    assert_true(waitpid(child, &status, 0) == child && status == 0);
}

TEST(a_child_forked_under_load_gets_a_working_gpu)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip(); /* a sanitizer's own locks do not survive such a fork */
#endif
    begin();
    run_threads(8, fork_and_use_the_gpu);
}

TEST(allocations_need_no_descriptors)
{
    begin();
    int descriptor = lowest_free_descriptor();
    for (uint64_t i = 0; i < 100000; i++)
        allocate_at(GIB + i * PAGE, PAGE, WRITABLE_VRAM);
    assert_int_equal(lowest_free_descriptor(), descriptor);
    write_as_gpu(GIB + 99999 * PAGE, 1);
    assert_int_equal(read_as_gpu(GIB + 99999 * PAGE), 1);
    assert_int_equal(read_as_gpu(GIB), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(nothing_grows_under_load),
        DRIVER_TEST(a_child_forked_under_load_gets_a_working_gpu),
        DRIVER_TEST(allocations_need_no_descriptors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
