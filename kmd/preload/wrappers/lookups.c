/* access, and the calls that an emulated file answers as its file system does. */
#include "kmd/preload/next.h"
#include "kmd/preload/route.h"
#include "kmd/preload/watch.h"

/* Only for calls that may be made twice, as the host is asked first. */
#define WRAP_LOOKUP(type, name, parameters, arguments, dirfd, follow, routed_call)                 \
    SLOW_PATH static type name##_routed parameters                                                 \
    {                                                                                              \
        struct route route;                                                                        \
        route_path(&route, dirfd, path, follow);                                                   \
        if (route.kind == ROUTE_ERROR)                                                             \
            return fail_with(route.error);                                                         \
        path = route_host_path(&route);                                                            \
        return routed_call;                                                                        \
    }                                                                                              \
    EXPORT type name parameters                                                                    \
    {                                                                                              \
        int saved_errno = errno;                                                                   \
        type result = NEXT(name) arguments;                                                        \
        if (!lookup_needs_route(dirfd, path, result < 0))                                          \
            return result;                                                                         \
        errno = saved_errno;                                                                       \
        return name##_routed arguments;                                                            \
    }

#define WRAP_PLAIN(type, name, parameters, arguments, follow)                                      \
    WRAP_LOOKUP(type, name, parameters, arguments, AT_FDCWD, follow, NEXT(name) arguments)

WRAP_PLAIN(ssize_t, getxattr, (const char *path, const char *key, void *value, size_t size),
           (path, key, value, size), true)
WRAP_PLAIN(ssize_t, lgetxattr, (const char *path, const char *key, void *value, size_t size),
           (path, key, value, size), false)
WRAP_PLAIN(ssize_t, listxattr, (const char *path, char *list, size_t size), (path, list, size),
           true)
WRAP_PLAIN(ssize_t, llistxattr, (const char *path, char *list, size_t size), (path, list, size),
           false)

/* As on sysfs, no event ever comes, so the watch is put on a directory that never changes. */
WRAP_LOOKUP(int, inotify_add_watch, (int fd, const char *path, uint32_t mask), (fd, path, mask),
            AT_FDCWD, !(mask & IN_DONT_FOLLOW),
            NEXT(inotify_add_watch)(fd, route.real ? route.real : "/proc/sys", mask))

/* The answer for a normal user, who may write to the devices and to nothing else. */
static int check_access(const struct route *route, int mode)
{
    int allowed =
        R_OK | (route->kind == ROUTE_DEVICE ? W_OK : 0) |
        (route->file.type == ENTRY_DIRECTORY || route->file.type == ENTRY_LINK ? X_OK : 0);
    return mode & ~allowed ? fail_with(EACCES) : 0;
}

#define WRAP_ACCESS(name, parameters, arguments, dirfd, flags)                                     \
    WRAP_LOOKUP(int, name, parameters, arguments, dirfd, !((flags)&AT_SYMLINK_NOFOLLOW),           \
                route_is_emulated(&route) ? check_access(&route, mode) : NEXT(name) arguments)

WRAP_ACCESS(access, (const char *path, int mode), (path, mode), AT_FDCWD, 0)
WRAP_ACCESS(eaccess, (const char *path, int mode), (path, mode), AT_FDCWD, AT_EACCESS)
WRAP_ACCESS(euidaccess, (const char *path, int mode), (path, mode), AT_FDCWD, AT_EACCESS)
WRAP_ACCESS(faccessat, (int dirfd, const char *path, int mode, int flags),
            (dirfd, path, mode, flags), dirfd, flags)

/* Most of its answers never look at the path, so a first try would prove nothing about it. */
EXPORT long pathconf(const char *path, int name)
{
    if (!change_needs_route(AT_FDCWD, path))
        return NEXT(pathconf)(path, name);
    struct route route;
    route_path(&route, AT_FDCWD, path, true);
    return route.kind == ROUTE_ERROR ? fail_with(route.error)
                                     : NEXT(pathconf)(route_host_path(&route), name);
}
