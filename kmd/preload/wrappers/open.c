/* open and its variants. */
#include "kmd/preload/miopen_notice.h"
#include "kmd/preload/next.h"
#include "kmd/preload/open_file.h"
#include "kmd/preload/proc_files.h"
#include "kmd/preload/watch.h"

#include <stdarg.h>

SLOW_PATH static int open_routed(int dirfd, const char *path, int flags, mode_t mode)
{
    struct route route;
    route_path(&route, dirfd, path, open_follows_links(flags));
    return open_route(&route, flags, mode);
}

/* From an emulated working directory, the host would take ".." into the temporary directory. */
static bool may_try_host_first(int dirfd, int flags)
{
    return open_is_lookup(flags) && !(dirfd == AT_FDCWD && is_watched(dirfd));
}

/* host_fd is what the host answered. A FIFO or a terminal must not be opened twice. */
SLOW_PATH static int reconsider_open(int host_fd, int saved_errno, int dirfd, const char *path,
                                     int flags)
{
    struct route route;
    route_path(&route, dirfd, path, open_follows_links(flags));
    if (route.kind == ROUTE_HOST && !is_drm_fdinfo(&route)) {
        watch_if_near_tree(&route, host_fd);
        return host_fd;
    }
    if (host_fd >= 0)
        NEXT(close)(host_fd);
    errno = saved_errno;
    return open_route(&route, flags, 0);
}

static int note_change(const char *path, int flags, int fd)
{
    if (fd >= 0 && !open_is_lookup(flags))
        notice_miopen_database(path);
    return fd;
}

#define RETURN_OPEN(host_call, dirfd, flags, mode)                                                 \
    if (!may_try_host_first(dirfd, flags))                                                         \
        return note_change(path, flags,                                                            \
                           change_needs_route(dirfd, path) ? open_routed(dirfd, path, flags, mode) \
                                                           : host_call);                           \
    int saved_errno = errno;                                                                       \
    int fd = host_call;                                                                            \
    return lookup_needs_route(dirfd, path, fd < 0)                                                 \
               ? reconsider_open(fd, saved_errno, dirfd, path, flags)                              \
               : fd

#define READ_MODE_ARGUMENT()                                                                       \
    va_list arguments;                                                                             \
    va_start(arguments, flags);                                                                    \
    mode_t mode = __OPEN_NEEDS_MODE(flags) ? va_arg(arguments, mode_t) : 0;                        \
    va_end(arguments)

#define WRAP_OPEN(suffix)                                                                          \
    EXPORT int open##suffix(const char *path, int flags, ...)                                      \
    {                                                                                              \
        READ_MODE_ARGUMENT();                                                                      \
        RETURN_OPEN(NEXT(open##suffix)(path, flags, mode), AT_FDCWD, flags, mode);                 \
    }                                                                                              \
    EXPORT int openat##suffix(int dirfd, const char *path, int flags, ...)                         \
    {                                                                                              \
        READ_MODE_ARGUMENT();                                                                      \
        RETURN_OPEN(NEXT(openat##suffix)(dirfd, path, flags, mode), dirfd, flags, mode);           \
    }                                                                                              \
    EXPORT int __open##suffix##_2(const char *path, int flags)                                     \
    {                                                                                              \
        RETURN_OPEN(NEXT(__open##suffix##_2)(path, flags), AT_FDCWD, flags, 0);                    \
    }                                                                                              \
    EXPORT int __openat##suffix##_2(int dirfd, const char *path, int flags)                        \
    {                                                                                              \
        RETURN_OPEN(NEXT(__openat##suffix##_2)(dirfd, path, flags), dirfd, flags, 0);              \
    }                                                                                              \
    EXPORT int creat##suffix(const char *path, mode_t mode)                                        \
    {                                                                                              \
        RETURN_OPEN(NEXT(creat##suffix)(path, mode), AT_FDCWD, O_WRONLY | O_CREAT | O_TRUNC,       \
                    mode);                                                                         \
    }

WRAP_OPEN()
WRAP_OPEN(64)
