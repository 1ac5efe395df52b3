/* The same checks run again after each restriction, which stays for the rest of the process. */
#include "kmd/base/compat.h"
#include "kmd/base/host_pages.h"
#include "kmd/base/user_memory.h"
#include "tests/harness/qemu_user.h"
#include "tests/harness/seccomp.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define PAGE LARGEST_HOST_PAGE
#define WRITABLE_SIZE (40 * PAGE) /* more than a pipe holds */

/* Writable pages, then one of each kind that is not. */
static uint64_t writable, read_only, inaccessible, past_end_of_file;
static const uint64_t unmapped = PAGE;

static int map_pages(void **state)
{
    (void)state;
    uint8_t *pages = mmap(NULL, WRITABLE_SIZE + 2 * PAGE, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    writable = (uintptr_t)pages;
    read_only = writable + WRITABLE_SIZE;
    inaccessible = read_only + PAGE;
    past_end_of_file = (uintptr_t)mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED,
                                       memfd_create("empty", 0), 0);
    return mprotect((void *)read_only, PAGE, PROT_READ) ||
           mprotect((void *)inaccessible, PAGE, PROT_NONE);
}

static void check_copies(void)
{
    static uint8_t sent[WRITABLE_SIZE - 3], received[sizeof sent];
    for (size_t i = 0; i < sizeof sent; i++)
        sent[i] += i % 251;
    assert_int_equal(copy_to_user(writable + 3, sent, sizeof sent), 0);
    assert_memory_equal((void *)(writable + 3), sent, sizeof sent);
    assert_int_equal(copy_from_user(received, writable + 3, sizeof sent), 0);
    assert_memory_equal(received, sent, sizeof sent);

    assert_int_equal(copy_from_user(received, read_only, PAGE), 0);
    assert_int_equal(copy_from_user(received, unmapped, 0), 0);
    assert_int_equal(copy_to_user(read_only - 1, sent, 2), -EFAULT);
    const uint64_t bad[] = {0, unmapped, inaccessible - 1, past_end_of_file, UINT64_MAX};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        assert_int_equal(copy_from_user(received, bad[i], 2), -EFAULT);
        assert_int_equal(copy_to_user(bad[i], sent, 2), -EFAULT);
    }
}

static void check_populating(void)
{
    unsigned char resident[WRITABLE_SIZE / host_page_size()];
    uint32_t *first_word = (uint32_t *)writable;
    assert_int_equal(madvise(first_word, WRITABLE_SIZE, MADV_DONTNEED), 0);
    *first_word = 77;
    assert_true(user_range_populate(writable, WRITABLE_SIZE, true));
    assert_int_equal(*first_word, 77);
    assert_int_equal(mincore(first_word, WRITABLE_SIZE, resident), 0);
    assert_null(memchr(resident, 0, sizeof resident));

    assert_true(user_range_populate(writable, WRITABLE_SIZE + PAGE, false));
    assert_false(user_range_populate(writable, WRITABLE_SIZE + PAGE, true));
    assert_false(user_range_populate(read_only, 2 * PAGE, false));
    assert_false(user_range_populate(unmapped, PAGE, false));
    assert_false(user_range_populate(past_end_of_file, PAGE, false));
}

TEST(with_every_call_allowed)
{
    check_copies();
    check_populating();
}

TEST(without_process_vm)
{
    SKIP_ON_QEMU_USER("has no seccomp");
    deny((struct denial){.call = SYS_process_vm_readv}, EPERM);
    deny((struct denial){.call = SYS_process_vm_writev}, EPERM);
    check_copies();
}

TEST(with_no_descriptor_left_either)
{
    SKIP_ON_QEMU_USER("has no seccomp");
    deny((struct denial){.call = SYS_pipe2}, EMFILE);
    check_copies();
}

TEST(without_madv_populate)
{
    SKIP_ON_QEMU_USER("has no seccomp");
    deny((struct denial){SYS_madvise, THIRD_ARGUMENT_IS, MADV_POPULATE_READ}, EINVAL);
    deny((struct denial){SYS_madvise, THIRD_ARGUMENT_IS, MADV_POPULATE_WRITE}, EINVAL);
    check_populating();
}

TEST(without_madv_normal)
{
    SKIP_ON_QEMU_USER("has no seccomp");
    deny((struct denial){SYS_madvise, THIRD_ARGUMENT_IS, MADV_NORMAL}, EPERM);
    assert_true(user_range_is_mapped(writable, WRITABLE_SIZE + 2 * PAGE));
    assert_false(user_range_is_mapped(unmapped, PAGE));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_every_call_allowed),
        cmocka_unit_test(without_process_vm),
        cmocka_unit_test(with_no_descriptor_left_either),
        cmocka_unit_test(without_madv_populate),
        cmocka_unit_test(without_madv_normal),
    };
    return cmocka_run_group_tests(tests, map_pages, NULL);
}
