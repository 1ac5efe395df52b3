/* statfs and statvfs. An emulated file lies on the file system of /dev, /sys or /proc. */
#include "kmd/base/descriptor.h"
#include "kmd/preload/host.h"
#include "kmd/preload/next.h"
#include "kmd/preload/route.h"
#include "kmd/preload/stand_in.h"
#include "kmd/preload/watch.h"

#include <linux/magic.h>
#include <string.h>

/* The mount point of the emulated file that fd has open, or NULL. */
static const char *descriptor_mount_point(int fd)
{
    if (descriptor_device(fd))
        return "/dev";
    struct stand_in stand_in;
    return stand_in_of(fd, &stand_in) ? mount_point(stand_in.path) : NULL;
}

/* A container may have no sysfs mounted, but clients check for one. */
static void describe_mount(const char *mount, struct statfs *status)
{
    int saved_errno = errno;
    NEXT(statfs)(mount, status);
    errno = saved_errno;
    if (strcmp(mount, "/sys") == 0)
        status->f_type = SYSFS_MAGIC;
}

static void describe_mount_v(const char *mount, struct statvfs *status)
{
    int saved_errno = errno;
    NEXT(statvfs)(mount, status);
    errno = saved_errno;
}

#define WRAP_STATFS(name, base_type, describe)                                                     \
    SLOW_PATH static int name##_routed(const char *path, struct name *status)                      \
    {                                                                                              \
        struct route route;                                                                        \
        route_path(&route, AT_FDCWD, path, true);                                                  \
        int result = route.kind == ROUTE_ERROR ? fail_with(route.error)                            \
                                               : NEXT(name)(route_host_path(&route), status);      \
        if (result == 0 && route_is_emulated(&route))                                              \
            describe(mount_point(route.path), (struct base_type *)status);                         \
        return result;                                                                             \
    }                                                                                              \
    EXPORT int name(const char *path, struct name *status)                                         \
    {                                                                                              \
        int saved_errno = errno;                                                                   \
        int result = NEXT(name)(path, status);                                                     \
        if (!lookup_needs_route(AT_FDCWD, path, result < 0))                                       \
            return result;                                                                         \
        errno = saved_errno;                                                                       \
        return name##_routed(path, status);                                                        \
    }                                                                                              \
    EXPORT int f##name(int fd, struct name *status)                                                \
    {                                                                                              \
        int result = NEXT(f##name)(fd, status);                                                    \
        const char *mount = result == 0 ? descriptor_mount_point(fd) : NULL;                       \
        if (mount)                                                                                 \
            describe(mount, (struct base_type *)status);                                           \
        return result;                                                                             \
    }

WRAP_STATFS(statfs, statfs, describe_mount)
WRAP_STATFS(statfs64, statfs, describe_mount)
WRAP_STATFS(statvfs, statvfs, describe_mount_v)
WRAP_STATFS(statvfs64, statvfs, describe_mount_v)
