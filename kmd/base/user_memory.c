#include "kmd/base/user_memory.h"

#include <errno.h>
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
