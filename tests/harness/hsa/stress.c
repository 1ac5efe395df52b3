/*
 * `load SECONDS`, `restarts ROUNDS` or `allocations COUNT`. The first two print what the process
 * holds once it has warmed up, and again at the end.
 */
#include "tests/harness/hsa/library_heap.h"
#include "tests/harness/hsa/work.h"

#include <dirent.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <time.h>

#define THREADS 32

static int count_entries(const char *path)
{
    DIR *directory = opendir(path);
    int count = -2;
    while (directory && readdir(directory))
        count++;
    CHECK(directory && closedir(directory) == 0);
    return count;
}

static void print_holdings(void)
{
    usleep(100000); /* a joined thread is listed a little longer */
    printf("{\"descriptors\": %d, \"threads\": %d, \"blocks\": %ld, \"vram\": %ld, \"gtt\": %ld}\n",
           count_entries("/proc/self/fd"), count_entries("/proc/self/task"), library_block_count,
           vram_in_use(), read_number("/sys/class/drm/card0/device/mem_info_gtt_used"));
    fflush(stdout);
}

static atomic_bool is_over;
static atomic_long jobs;

static void *work(void *unused)
{
    hsa_queue_t *queue = create_queue(NULL, NULL);
    do {
        fill_and_check(++jobs);
        hsa_signal_t done = create_signal();
        submit(queue,
               &(hsa_barrier_and_packet_t){HSA_PACKET_TYPE_BARRIER_AND, .completion_signal = done});
        await_and_destroy(done);
    } while (!is_over);
    CHECK_HSA(hsa_queue_destroy(queue));
    return unused;
}

/* The runtime's own locks are lost in such a child, so it goes to the driver directly. */
static void ask_the_drivers_version(void)
{
    uint32_t version[2] = {0};
    CHECK(ioctl(open("/dev/kfd", O_RDWR), _IOR('K', 1, version), version) == 0 && version[0] == 1);
    closefrom(3);
}

static void run_threads(long seconds)
{
    pthread_t threads[THREADS];
    is_over = false;
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, work, NULL) == 0);
    for (time_t end = time(NULL) + seconds; time(NULL) <= end; usleep(20000))
        run_in_child(ask_the_drivers_version);
    is_over = true;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void load(long seconds)
{
    start_runtime();
    run_threads(1);
    print_holdings();
    run_threads(seconds);
    print_holdings();
    fprintf(stderr, "%ld jobs\n", jobs);
}

static void restarts(long rounds)
{
    for (long round = -2; round < rounds; round++) {
        if (round == 0)
            print_holdings();
        start_runtime();
        fill_and_check(round);
        CHECK_HSA(hsa_shut_down());
    }
    print_holdings();
}

static void allocations(long count)
{
    start_runtime();
    long before = vram_in_use();
    uint32_t **buffers = calloc(count, sizeof *buffers);
    CHECK(buffers);
    for (long i = 0; i < count; i++)
        buffers[i] = allocate(vram, 4096);
    CHECK(vram_in_use() - before >= count * 4096);
    for (long i = 0; i < count; i += 1000)
        CHECK_HSA(hsa_amd_memory_fill(buffers[i], i, 1024));
    for (long i = 0; i < count; i++) {
        if (i % 1000 == 0)
            check_filled(buffers[i], i, 1024);
        CHECK_HSA(hsa_amd_memory_pool_free(buffers[i]));
    }
    free(buffers);
}

int main(int count, char **arguments)
{
    CHECK(count == 3);
    long amount = strtol(arguments[2], NULL, 10);
    start_counting_library_blocks();
    if (strcmp(arguments[1], "load") == 0)
        load(amount);
    else if (strcmp(arguments[1], "restarts") == 0)
        restarts(amount);
    else
        allocations(amount);
    return 0;
}
