/* The starts and ends of processes and queues. The argument names a case. */
#include "tests/harness/hsa/work.h"

#include <pthread.h>
#include <stdatomic.h>

static void use_the_gpu(void)
{
    start_runtime();
    fill_and_check(getpid());
    CHECK_HSA(hsa_shut_down());
}

static void fork_first(void)
{
    run_in_child(use_the_gpu);
    use_the_gpu();
}

static void shut_down_late(void)
{
    fill_and_check(1);
    CHECK_HSA(hsa_shut_down());
    puts("shut down");
}

static bool shuts_down_in_destructor;

__attribute__((destructor)) static void destructor(void)
{
    if (shuts_down_in_destructor) {
        CHECK_HSA(hsa_shut_down());
        puts("shut down");
    }
}

static void shut_down_at_exit(void)
{
    atexit(shut_down_late);
    start_runtime();
    fill_and_check(2);
}

static void shut_down_in_destructor(void)
{
    start_runtime();
    fill_and_check(3);
    shuts_down_in_destructor = true;
}

static void exit_with_a_blocked_queue(void)
{
    start_runtime();
    fill_and_check(4);
    submit(create_queue(NULL, NULL), &(hsa_barrier_and_packet_t){HSA_PACKET_TYPE_BARRIER_AND,
                                                                 .dep_signal = {create_signal()}});
}

static void *finish_after_main(void *main_thread)
{
    pthread_join((pthread_t)main_thread, NULL);
    shut_down_late();
    exit(0);
}

static void main_thread_ends_first(void)
{
    pthread_t thread;
    start_runtime();
    CHECK(pthread_create(&thread, NULL, finish_after_main, (void *)pthread_self()) == 0);
    pthread_exit(NULL);
}

static void queues_reuse_a_doorbell(void)
{
    start_runtime();
    for (int i = 0; i < 50; i++) {
        hsa_queue_t *queue = create_queue(NULL, NULL);
        hsa_signal_t done = create_signal();
        submit(queue,
               &(hsa_barrier_and_packet_t){HSA_PACKET_TYPE_BARRIER_AND, .completion_signal = done});
        await_and_destroy(done);
        CHECK(hsa_queue_load_read_index_scacquire(queue) == 1);
        CHECK_HSA(hsa_queue_destroy(queue));
    }
}

static void note_error(hsa_status_t status, hsa_queue_t *queue, void *noted)
{
    (void)queue;
    *(_Atomic hsa_status_t *)noted = status;
}

static void malformed_packet(void)
{
    static _Atomic hsa_status_t error;
    start_runtime();
    hsa_queue_t *queue = create_queue(note_error, (void *)&error);
    hsa_signal_t done = create_signal();
    submit(queue, &(hsa_barrier_and_packet_t){.header = 0x7f, .completion_signal = done});
    while (!error)
        usleep(1000);
    CHECK(error == HSA_STATUS_ERROR_INVALID_PACKET_FORMAT);
    CHECK(hsa_queue_load_read_index_scacquire(queue) == 0 && hsa_signal_load_relaxed(done) == 1);
    fill_and_check(5);
}

int main(int count, char **arguments)
{
#define CASE(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(fork_first),
                 CASE(shut_down_at_exit),
                 CASE(shut_down_in_destructor),
                 CASE(exit_with_a_blocked_queue),
                 CASE(main_thread_ends_first),
                 CASE(queues_reuse_a_doorbell),
                 CASE(malformed_packet)};
    for (size_t i = 0; count == 2 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(arguments[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
