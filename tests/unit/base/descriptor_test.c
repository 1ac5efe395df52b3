#include "kmd/base/descriptor.h"
#include "tests/harness/qemu_user.h"
#include "tests/harness/seccomp.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static atomic_int live_files;

static void release(struct device_file *file)
{
    live_files--;
    free(file);
}

static struct device_file *new_file(void)
{
    static const struct device_operations operations = {.release = release};
    struct device_file *file = malloc(sizeof *file);
    *file = (struct device_file){&operations, makedev(226, 129), 1};
    live_files++;
    return file;
}

static void close_as_wrapper(int fd)
{
    bool is_ours = descriptor_prepare_close(fd);
    close(fd);
    if (is_ours)
        descriptor_release_closed();
}

static struct device_file *peek(int fd)
{
    struct device_file *file = descriptor_get(fd);
    if (file)
        device_file_put(file);
    return file;
}

static void duplicates_share_a_file_until_the_last_is_closed(void **state)
{
    (void)state;
    struct device_file *file = new_file();
    int fd = descriptor_install(file, O_RDWR);
    int copy = fcntl(fd, F_DUPFD, 300);
    assert_ptr_equal(peek(copy), file);
    close_as_wrapper(fd);
    assert_int_equal(live_files, 1);
    assert_ptr_equal(peek(copy), file);
    close_as_wrapper(copy);
    assert_int_equal(live_files, 0);
}

static void a_reference_outlives_the_descriptor(void **state)
{
    (void)state;
    int fd = descriptor_install(new_file(), O_RDWR);
    struct device_file *file = descriptor_get(fd);
    close_as_wrapper(fd);
    assert_int_equal(live_files, 1);
    device_file_put(file);
    assert_int_equal(live_files, 0);
}

static void a_number_reused_unseen_matches_nothing(void **state)
{
    (void)state;
    int fd = descriptor_install(new_file(), O_RDWR);
    close(fd);
    assert_int_equal(memfd_create("other", 0), fd);
    assert_null(descriptor_get(fd));
    assert_int_equal(descriptor_device(fd), 0);
    descriptor_release_closed();
    assert_int_equal(live_files, 0);
    close(fd);
}

static void open_flags_apply_and_io_fails(void **state)
{
    (void)state;
    int fd = descriptor_install(new_file(), O_RDWR | O_CLOEXEC | O_NONBLOCK);
    assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
    assert_true(fcntl(fd, F_GETFL) & O_NONBLOCK);
    char byte = 0;
    assert_true(read(fd, &byte, 1) == -1 && errno == EINVAL);
    assert_true(write(fd, &byte, 1) == -1 && errno == EINVAL);
    close_as_wrapper(fd);
}

static void a_descriptor_without_a_record_is_adopted_once(void **state)
{
    (void)state;
    /* What exec leaves: the memfd alone. */
    int fd = memfd_create("libkmd-226:130", 0);
    fchmod(fd, DESCRIPTOR_MARK);
    assert_null(descriptor_get(fd));
    assert_int_equal(descriptor_device(fd), makedev(226, 130));

    struct device_file *first = new_file();
    assert_int_equal(descriptor_adopt(fd, first), 0);
    assert_int_equal(descriptor_adopt(fd, new_file()), 0);
    assert_ptr_equal(peek(fd), first);
    close_as_wrapper(fd);
    assert_int_equal(live_files, 0);
}

static int close_in_child(void *fd)
{
    close_as_wrapper(*(int *)fd);
    return 0;
}

static void a_child_that_shares_memory_releases_nothing(void **state)
{
    (void)state;
#ifdef __SANITIZE_THREAD__
    skip(); /* ThreadSanitizer takes every clone for a fork. */
#endif
    static _Alignas(16) char stack[1 << 16];
    int fd = descriptor_install(new_file(), O_RDWR);
    pid_t child =
        clone(close_in_child, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &fd);
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_int_equal(live_files, 1);
    close_as_wrapper(fd);
}

static void duplicates_are_found_without_proc(void **state)
{
    SKIP_ON_QEMU_USER("has no seccomp");
    pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        deny((struct denial){.call = SYS_openat}, ENOENT);
        duplicates_share_a_file_until_the_last_is_closed(state);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

/* Keeps one file alive while its only descriptor hops between numbers. */
static void *hop(void *lost)
{
    int fd = descriptor_install(new_file(), O_RDWR);
    for (int i = 0; i < 1000; i++) {
        int next = fcntl(fd, F_DUPFD, i % 2 ? 0 : 200);
        close_as_wrapper(fd);
        fd = next;
        if (!peek(fd))
            *(atomic_bool *)lost = true;
    }
    close_as_wrapper(fd);
    return NULL;
}

static void threads_and_forks_lose_no_file(void **state)
{
    (void)state;
    atomic_bool lost = false;
    pthread_t threads[4];
    int fd = descriptor_install(new_file(), O_RDWR);
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, hop, &lost);
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(peek(fd) ? 0 : 1);
        int status;
        waitpid(child, &status, 0);
        assert_int_equal(status, 0);
    }
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    close_as_wrapper(fd);
    assert_false(lost);
    assert_int_equal(live_files, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(duplicates_share_a_file_until_the_last_is_closed),
        cmocka_unit_test(a_reference_outlives_the_descriptor),
        cmocka_unit_test(a_number_reused_unseen_matches_nothing),
        cmocka_unit_test(open_flags_apply_and_io_fails),
        cmocka_unit_test(a_descriptor_without_a_record_is_adopted_once),
        cmocka_unit_test(a_child_that_shares_memory_releases_nothing),
        cmocka_unit_test(duplicates_are_found_without_proc),
        cmocka_unit_test(threads_and_forks_lose_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
