/* The guard alone. tests/preload/signals_test.c has it beside a program's own handlers. */
#include "kmd/base/host_fault.h"
#include "kmd/base/host_pages.h"
#include "kmd/base/thread.h"
#include "tests/harness/qemu_user.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>

#include <cmocka.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE host_page_size()
/* cmocka replaces the handlers before each test. */
#define TEST(name)                                                                                 \
    static void name##_body(void);                                                                 \
    static void name(void **state __attribute__((unused)))                                         \
    {                                                                                              \
        host_fault_install();                                                                      \
        name##_body();                                                                             \
    }                                                                                              \
    static void name##_body(void)

static char *page_with(int protection)
{
    return mmap(NULL, PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void read_byte(void *address)
{
    (void)*(volatile char *)address;
}

static void write_byte(void *address)
{
    *(volatile char *)address = 1;
}

TEST(a_fault_says_where_and_how)
{
    char *page = page_with(PROT_READ);
    struct host_fault fault;
    assert_true(guard_host_memory(read_byte, page, &fault));
    assert_false(guard_host_memory(write_byte, page + 5, &fault));
    assert_ptr_equal(fault.address, page + 5);
    assert_true(fault.is_write);
    assert_in_range(fault.instruction - (uintptr_t)write_byte, 0, 256);

    munmap(page, PAGE);
    assert_false(guard_host_memory(read_byte, page + 7, &fault));
    assert_ptr_equal(fault.address, page + 7);
    assert_false(fault.is_write);
}

static void add_atomically(void *address)
{
    atomic_fetch_add((atomic_uint *)address, 1);
}

static void compare_and_swap(void *address)
{
    atomic_compare_exchange_strong((atomic_uint *)address, &(unsigned){0}, 1);
}

static void load_atomically(void *address)
{
    (void)atomic_load((volatile atomic_uint *)address);
}

TEST(an_atomic_update_is_a_write_even_where_nothing_can_be_read)
{
#ifdef __SANITIZE_THREAD__
    skip(); /* Its atomics hold a lock while they fault. */
#endif
    char *page = page_with(PROT_NONE);
    struct host_fault fault;
    assert_false(guard_host_memory(add_atomically, page, &fault));
    assert_true(fault.is_write);
    assert_false(guard_host_memory(compare_and_swap, page, &fault));
    assert_true(fault.is_write);
    assert_false(guard_host_memory(load_atomically, page, &fault));
    assert_false(fault.is_write);
}

TEST(a_page_past_the_end_of_its_file_is_a_fault)
{
    int fd = memfd_create("empty", 0);
    char *page = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0);
    struct host_fault fault;
    assert_false(guard_host_memory(read_byte, page, &fault));
    assert_ptr_equal(fault.address, page);
    close(fd);
}

static void fault_inside_and_after_a_guard(void *address)
{
    struct host_fault fault;
    char byte;
    if (guard_host_memory(write_byte, &byte, &fault) &&
        !guard_host_memory(write_byte, address, &fault))
        write_byte((char *)address + 1);
}

TEST(guards_nest)
{
    char *page = page_with(PROT_NONE);
    struct host_fault fault;
    assert_false(guard_host_memory(fault_inside_and_after_a_guard, page, &fault));
    assert_ptr_equal(fault.address, page + 1);
}

static void *fault_often(void *address)
{
    struct host_fault fault;
    for (int i = 0; i < 100; i++) {
        if (guard_host_memory(read_byte, address, &fault) || fault.address != (uintptr_t)address)
            return NULL;
    }
    return address;
}

TEST(each_thread_of_the_library_catches_its_own_faults)
{
    char *page = page_with(PROT_NONE);
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        assert_int_equal(start_thread(&threads[i], "test", fault_often, page + i), 0);
    for (int i = 0; i < 4; i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_ptr_equal(result, page + i);
    }
}

TEST(a_guard_makes_no_system_call)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip();
#endif
    SKIP_ON_QEMU_USER("has no seccomp");
    enum {
        NO_SECCOMP = 77
    };
    pid_t child = fork();
    if (child == 0) {
        struct host_fault fault;
        char byte;
        /* From here on, any call but read, write and exit kills. */
        if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) < 0)
            _exit(NO_SECCOMP);
        syscall(SYS_exit, !guard_host_memory(write_byte, &byte, &fault));
    }
    int status;
    waitpid(child, &status, 0);
    if (WIFEXITED(status) && WEXITSTATUS(status) == NO_SECCOMP)
        skip();
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_says_where_and_how),
        cmocka_unit_test(an_atomic_update_is_a_write_even_where_nothing_can_be_read),
        cmocka_unit_test(a_page_past_the_end_of_its_file_is_a_fault),
        cmocka_unit_test(guards_nest),
        cmocka_unit_test(each_thread_of_the_library_catches_its_own_faults),
        cmocka_unit_test(a_guard_makes_no_system_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
