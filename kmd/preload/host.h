/* The host's own view of a path, by system calls that no wrapper sees. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline int host_stat(int dirfd, const char *path, struct stat *status, int flags)
{
    return (int)syscall(SYS_newfstatat, dirfd, path, status, flags);
}

static inline int host_lstat(const char *path, struct stat *status)
{
    return host_stat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

static inline ssize_t host_readlink(const char *path, char *target, size_t size)
{
    return syscall(SYS_readlinkat, AT_FDCWD, path, target, size);
}

/* Writes the target of the link under /proc for fd, or for AT_FDCWD of the working directory. */
static inline bool host_link_of(int fd, char *target, size_t size)
{
    char link[48] = "/proc/thread-self/cwd";
    if (fd != AT_FDCWD)
        snprintf(link, sizeof link, "/proc/thread-self/fd/%d", fd);
    ssize_t length = host_readlink(link, target, size);
    if (length <= 0 || (size_t)length == size)
        return false;
    target[length] = '\0';
    return true;
}

/* Writes the absolute path of fd, or for AT_FDCWD of the working directory, if it has one. */
static inline bool host_path_of(int fd, char *path, size_t size)
{
    bool has_one =
        fd == AT_FDCWD ? syscall(SYS_getcwd, path, size) > 0 : host_link_of(fd, path, size);
    return has_one && path[0] == '/';
}
