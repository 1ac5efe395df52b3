#include "kmd/base/user_memory.h"

#include "kmd/base/compat.h"
#include "kmd/base/host_pages.h"
#include "kmd/base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#define SMALLEST_PAGE 4096

/*
 * Makes Linux access a word, and so fault its page in, through a call that no sandbox can
 * deny. Neither operation changes the word: the first adds 0, and the second only compares.
 */
static bool probe_word(uint64_t address, bool for_writing)
{
    uint32_t unwatched = 0;
    int add_zero = FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0x7ab /* seldom true */);
    long result =
        for_writing
            ? syscall(SYS_futex, &unwatched, FUTEX_WAKE_OP_PRIVATE, 0, NULL, address, add_zero)
            : syscall(SYS_futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, NULL, &unwatched, 0);
    return result >= 0 || errno == EAGAIN;
}

static bool probe_pages(uint64_t start, uint64_t size, bool for_writing)
{
    if (start + size < start)
        return false;
    for (uint64_t page = start & -SMALLEST_PAGE; page < start + size; page += SMALLEST_PAGE) {
        if (!probe_word(page, for_writing))
            return false;
    }
    return true;
}

/* A pipe is made for each copy, since the program could close one that was kept. */
static int copy_through_pipe(uint8_t *to, const uint8_t *from, size_t size)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0) {
        /* With no descriptor left, only an unmap by another thread can go unnoticed. */
        if (!probe_pages((uintptr_t)from, size, false) || !probe_pages((uintptr_t)to, size, true))
            return -EFAULT;
        memcpy(to, from, size);
        return 0;
    }
    bool copied = true;
    for (size_t done = 0; copied && done < size; done += PIPE_BUF) {
        long piece = (long)min_u64(size - done, PIPE_BUF);
        copied = syscall(SYS_write, ends[1], (uintptr_t)from + done, piece) == piece &&
                 syscall(SYS_read, ends[0], (uintptr_t)to + done, piece) == piece;
    }
    syscall(SYS_close, ends[0]);
    syscall(SYS_close, ends[1]);
    return copied ? 0 : -EFAULT;
}

/* Linux does the copy and so the checking. The thread id works after main has exited. */
static int copy_checked(void *to, const void *from, size_t size, bool is_to_user)
{
    static atomic_bool process_vm_is_denied;
    if (size == 0)
        return 0;
    if (!process_vm_is_denied) {
        struct iovec target = {to, size};
        struct iovec source = {(void *)from, size};
        pid_t thread = (pid_t)syscall(SYS_gettid);
        ssize_t copied = is_to_user ? process_vm_writev(thread, &source, 1, &target, 1, 0)
                                    : process_vm_readv(thread, &target, 1, &source, 1, 0);
        if (copied >= 0 || errno == EFAULT)
            return copied == (ssize_t)size ? 0 : -EFAULT;
        process_vm_is_denied = true;
    }
    return copy_through_pipe(to, from, size);
}

int copy_from_user(void *to, uint64_t from, size_t size)
{
    return copy_checked(to, (const void *)(uintptr_t)from, size, false);
}

int copy_to_user(uint64_t to, const void *from, size_t size)
{
    return copy_checked((void *)(uintptr_t)to, from, size, true);
}

int duplicate_from_user(void *copy_pointer, uint64_t from, size_t count, size_t element_size)
{
    enum {
        KMALLOC_LIMIT = 4 << 20
    };
    void *copy = count <= KMALLOC_LIMIT / element_size ? malloc(count * element_size + 1) : NULL;
    int error = copy ? copy_from_user(copy, from, count * element_size) : -ENOMEM;
    if (error) {
        free(copy);
        copy = NULL;
    }
    memcpy(copy_pointer, &copy, sizeof copy);
    return error;
}

bool user_range_is_mapped(uint64_t start, uint64_t size)
{
    /* Read-ahead advice is moot for a GPU's pages. Valgrind would take msync for a read of them. */
    void *pages = (void *)(uintptr_t)start;
    return madvise(pages, size, MADV_NORMAL) == 0 ||
           (errno != ENOMEM && syscall(SYS_msync, pages, size, MS_ASYNC) == 0);
}

bool user_range_is_readable(uint64_t start, uint64_t size)
{
    return probe_pages(start, size, false);
}

bool user_range_populate(uint64_t start, uint64_t size, bool for_writing)
{
    int advice = for_writing ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;
    if (madvise((void *)(uintptr_t)start, size, advice) == 0)
        return true;
    /* EINVAL means a protected page, or that the advice is unknown: before Linux 5.14, and in QEMU.
     */
    void *good_page = (void *)((uintptr_t)&errno & -host_page_size());
    return madvise(good_page, 1, advice) < 0 && probe_pages(start, size, for_writing);
}

void user_range_prefault(uint64_t start, uint64_t size)
{
    uint64_t page_mask = -host_page_size();
    uint64_t first = start & page_mask, middle = (start + size / 2) & page_mask;
    unsigned char is_resident;
    if (mincore((void *)(uintptr_t)middle, 1, &is_resident) == 0 && !(is_resident & 1))
        madvise((void *)(uintptr_t)first, start + size - first, MADV_POPULATE_WRITE);
}
