#include "kmd/base/user_memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

/* The kernel does the copy and so the checking. The thread id works after main has exited. */
static int copy_with(__typeof__(process_vm_readv) *transfer, void *ours, uint64_t theirs,
                     size_t size)
{
    struct iovec local = {ours, size};
    struct iovec remote = {(void *)(uintptr_t)theirs, size};
    return size == 0 || transfer(gettid(), &local, 1, &remote, 1, 0) == (ssize_t)size ? 0 : -EFAULT;
}

int copy_from_user(void *to, uint64_t from, size_t size)
{
    return copy_with(process_vm_readv, to, from, size);
}

int copy_to_user(uint64_t to, const void *from, size_t size)
{
    return copy_with(process_vm_writev, (void *)from, to, size);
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
    return madvise((void *)(uintptr_t)start, size, MADV_NORMAL) == 0;
}

bool user_range_populate(uint64_t start, uint64_t size, bool for_writing)
{
    int advice = for_writing ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;
    return madvise((void *)(uintptr_t)start, size, advice) == 0;
}
