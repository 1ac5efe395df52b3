#include "kmd/drm/eventfd.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Also asked before each use, as the program may have closed the number and opened a file. */
static bool is_eventfd(int fd)
{
    char path[48];
    char target[32] = "";
    snprintf(path, sizeof path, "/proc/thread-self/fd/%d", fd);
    return readlink(path, target, sizeof target - 1) > 0 &&
           strcmp(target, "anon_inode:[eventfd]") == 0;
}

int eventfd_hold(int fd)
{
    if (!is_eventfd(fd))
        return fcntl(fd, F_GETFD) < 0 ? -EBADF : -EINVAL;
    int held = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return held < 0 ? -ENOMEM : held;
}

void eventfd_signal(int held)
{
    if (is_eventfd(held))
        eventfd_write(held, 1);
}

void eventfd_release(int held)
{
    if (is_eventfd(held))
        close(held);
}
