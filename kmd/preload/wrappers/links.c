/* readlink and realpath, whose answers must not show the stand-ins. */
#include "kmd/base/user_memory.h"
#include "kmd/preload/host.h"
#include "kmd/preload/next.h"
#include "kmd/preload/route.h"
#include "kmd/preload/stand_in.h"
#include "kmd/preload/watch.h"

#include <string.h>

static ssize_t copy_target(const char *target, size_t length, char *buffer, size_t size)
{
    size_t copied = length < size ? length : size;
    return copy_to_user((uintptr_t)buffer, target, copied) ? fail_with(EFAULT) : (ssize_t)copied;
}

SLOW_PATH static ssize_t readlink_routed(int dirfd, const char *path, char *buffer, size_t size)
{
    struct route route;
    route_path(&route, dirfd, path, false);
    if (route.kind == ROUTE_ERROR)
        return fail_with(route.error);
    if (route_is_emulated(&route) && route.file.type == ENTRY_LINK)
        return copy_target(route.file.data, route.file.size, buffer, size);
    if (route_is_emulated(&route))
        return fail_with(*path ? EINVAL : ENOENT);

    char target[PATH_MAX];
    ssize_t length = NEXT(readlinkat)(dirfd, route.real, target, sizeof target - 1);
    if (length < 0)
        return -1;
    target[length] = '\0';
    if (!disguise_proc_link(route.path, target, sizeof target))
        return NEXT(readlinkat)(dirfd, route.real, buffer, size);
    return copy_target(target, strlen(target), buffer, size);
}

static bool readlink_needs_route(int dirfd, const char *path, size_t size, bool failed)
{
    if (failed && errno == ENOENT && path && !*path)
        return dirfd != AT_FDCWD && is_stand_in(dirfd);
    /* The host found a file that is no link, but from a working directory that may be emulated. */
    if (failed && errno == EINVAL && (int)size > 0 && path && path[0] != '/')
        return dirfd == AT_FDCWD && is_watched(dirfd);
    return lookup_needs_route(dirfd, path, failed);
}

#define WRAP_READLINK(name, parameters, arguments, dirfd)                                          \
    EXPORT ssize_t name parameters                                                                 \
    {                                                                                              \
        int saved_errno = errno;                                                                   \
        ssize_t length = NEXT(name) arguments;                                                     \
        if (!readlink_needs_route(dirfd, path, size, length < 0))                                  \
            return length;                                                                         \
        /* Callers zero the buffer and rely on that, and the host's answer may be longer. */       \
        if (length > 0)                                                                            \
            memset(buffer, 0, length);                                                             \
        errno = saved_errno;                                                                       \
        return readlink_routed(dirfd, path, buffer, size);                                         \
    }

WRAP_READLINK(readlink, (const char *path, char *buffer, size_t size), (path, buffer, size),
              AT_FDCWD)
WRAP_READLINK(readlinkat, (int dirfd, const char *path, char *buffer, size_t size),
              (dirfd, path, buffer, size), dirfd)
WRAP_READLINK(__readlink_chk, (const char *path, char *buffer, size_t size, size_t capacity),
              (path, buffer, size, capacity), AT_FDCWD)
WRAP_READLINK(__readlinkat_chk,
              (int dirfd, const char *path, char *buffer, size_t size, size_t capacity),
              (dirfd, path, buffer, size, capacity), dirfd)

/* answer is the host's, which is either resolved or allocated. */
SLOW_PATH static char *reconsider_realpath(char *answer, int saved_errno, const char *path,
                                           char *resolved)
{
    struct route route;
    route_path(&route, AT_FDCWD, path, true);
    if (route.kind == ROUTE_HOST)
        return answer;
    if (!resolved)
        free(answer);

    struct stat status;
    if (route.kind == ROUTE_ERROR) {
        errno = route.error;
        return NULL;
    }
    if (route.real && host_lstat(route.real, &status) < 0)
        return NULL;
    errno = saved_errno;
    return resolved ? memcpy(resolved, route.path, strlen(route.path) + 1) : strdup(route.path);
}

#define WRAP_REALPATH(name, parameters, host_call, resolved)                                       \
    EXPORT char *name parameters                                                                   \
    {                                                                                              \
        int saved_errno = errno;                                                                   \
        char *answer = host_call;                                                                  \
        return lookup_needs_route(AT_FDCWD, path, !answer)                                         \
                   ? reconsider_realpath(answer, saved_errno, path, resolved)                      \
                   : answer;                                                                       \
    }

WRAP_REALPATH(realpath, (const char *path, char *resolved), NEXT(realpath)(path, resolved),
              resolved)
WRAP_REALPATH(__realpath_chk, (const char *path, char *resolved, size_t capacity),
              NEXT(__realpath_chk)(path, resolved, capacity), resolved)
WRAP_REALPATH(canonicalize_file_name, (const char *path), NEXT(canonicalize_file_name)(path), NULL)
