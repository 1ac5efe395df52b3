#include "kmd/base/files.h"

#include "kmd/base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

int create_memfd(const char *name, unsigned flags)
{
    int fd = memfd_create(name, flags);
    if (fd >= 0)
        return fd;
    if (errno != EMFILE && errno != ENFILE && errno != ENOMEM)
        log_error_once("memfd_create failed: %m; devices and GPU memory cannot do without it");
    return -errno;
}

ssize_t write_within_limit(int fd, const void *data, size_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY)
        return syscall(SYS_write, fd, data, size);

    /* The signal goes to the thread that wrote, which can take it before it is delivered. */
    sigset_t too_large, callers;
    sigemptyset(&too_large);
    sigaddset(&too_large, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &too_large, &callers);
    ssize_t written = syscall(SYS_write, fd, data, size);
    if (written < 0 && errno == EFBIG) {
        syscall(SYS_rt_sigtimedwait, &too_large, NULL, &(struct timespec){0}, _NSIG / 8);
        errno = EFBIG;
    }
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    return written;
}

bool read_pseudo_file(const char *path, char *text, size_t capacity)
{
    int fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : syscall(SYS_read, fd, text, capacity - 1);
    if (fd >= 0)
        syscall(SYS_close, fd);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}
