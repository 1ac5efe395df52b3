/* The calls that would alter the tree. They fail as they do on sysfs for a normal user. */
#include "kmd/base/descriptor.h"
#include "kmd/preload/next.h"
#include "kmd/preload/route.h"
#include "kmd/preload/stand_in.h"
#include "kmd/preload/watch.h"

/* The errors for a file that exists and for one that does not. */
struct refusal {
    int if_present;
    int if_absent;
};

static const struct refusal creation = {EEXIST, EACCES};
static const struct refusal replacement = {EACCES, EACCES};
static const struct refusal needs_write = {EACCES, ENOENT};
static const struct refusal needs_owner = {EPERM, ENOENT};

/* Returns false with errno set, or true with *path ready for Linux. */
static bool route_change(struct route *route, int dirfd, const char **path, bool follow,
                         struct refusal refusal)
{
    route_path(route, dirfd, *path, follow);
    if (route->real)
        *path = route->real;
    else if (route->kind == ROUTE_ERROR)
        errno = route->lacks_only_name ? refusal.if_absent : route->error;
    else
        errno = refusal.if_present;
    return route->real;
}

#define WRAP_CHANGE(name, parameters, arguments, dirfd, follow, refusal)                           \
    SLOW_PATH static int name##_routed parameters                                                  \
    {                                                                                              \
        struct route route;                                                                        \
        return route_change(&route, dirfd, &path, follow, refusal) ? NEXT(name) arguments : -1;    \
    }                                                                                              \
    EXPORT int name parameters                                                                     \
    {                                                                                              \
        return change_needs_route(dirfd, path) ? name##_routed arguments : NEXT(name) arguments;   \
    }

#define FOLLOWS(flags) (!((flags)&AT_SYMLINK_NOFOLLOW))

WRAP_CHANGE(mkdir, (const char *path, mode_t mode), (path, mode), AT_FDCWD, false, creation)
WRAP_CHANGE(mkdirat, (int dirfd, const char *path, mode_t mode), (dirfd, path, mode), dirfd, false,
            creation)
WRAP_CHANGE(mknod, (const char *path, mode_t mode, dev_t device), (path, mode, device), AT_FDCWD,
            false, creation)
WRAP_CHANGE(mknodat, (int dirfd, const char *path, mode_t mode, dev_t device),
            (dirfd, path, mode, device), dirfd, false, creation)
WRAP_CHANGE(mkfifo, (const char *path, mode_t mode), (path, mode), AT_FDCWD, false, creation)
WRAP_CHANGE(mkfifoat, (int dirfd, const char *path, mode_t mode), (dirfd, path, mode), dirfd, false,
            creation)
WRAP_CHANGE(symlink, (const char *target, const char *path), (target, path), AT_FDCWD, false,
            creation)
WRAP_CHANGE(symlinkat, (const char *target, int dirfd, const char *path), (target, dirfd, path),
            dirfd, false, creation)

/* Programs built before glibc 2.33 call these two. */
EXPORT int __xmknod(int version, const char *path, mode_t mode, dev_t *device)
{
    (void)version;
    return change_needs_route(AT_FDCWD, path) ? mknod_routed(path, mode, *device)
                                              : NEXT(mknod)(path, mode, *device);
}

EXPORT int __xmknodat(int version, int dirfd, const char *path, mode_t mode, dev_t *device)
{
    (void)version;
    return change_needs_route(dirfd, path) ? mknodat_routed(dirfd, path, mode, *device)
                                           : NEXT(mknodat)(dirfd, path, mode, *device);
}

WRAP_CHANGE(unlink, (const char *path), (path), AT_FDCWD, false, needs_write)
WRAP_CHANGE(unlinkat, (int dirfd, const char *path, int flags), (dirfd, path, flags), dirfd, false,
            needs_write)
WRAP_CHANGE(rmdir, (const char *path), (path), AT_FDCWD, false, needs_write)
WRAP_CHANGE(remove, (const char *path), (path), AT_FDCWD, false, needs_write)
WRAP_CHANGE(truncate, (const char *path, off_t size), (path, size), AT_FDCWD, true, needs_write)
WRAP_CHANGE(truncate64, (const char *path, off_t size), (path, size), AT_FDCWD, true, needs_write)

WRAP_CHANGE(chmod, (const char *path, mode_t mode), (path, mode), AT_FDCWD, true, needs_owner)
WRAP_CHANGE(fchmodat, (int dirfd, const char *path, mode_t mode, int flags),
            (dirfd, path, mode, flags), dirfd, FOLLOWS(flags), needs_owner)
WRAP_CHANGE(chown, (const char *path, uid_t user, gid_t group), (path, user, group), AT_FDCWD, true,
            needs_owner)
WRAP_CHANGE(lchown, (const char *path, uid_t user, gid_t group), (path, user, group), AT_FDCWD,
            false, needs_owner)
WRAP_CHANGE(fchownat, (int dirfd, const char *path, uid_t user, gid_t group, int flags),
            (dirfd, path, user, group, flags), dirfd, FOLLOWS(flags), needs_owner)

WRAP_CHANGE(utime, (const char *path, const struct utimbuf *times), (path, times), AT_FDCWD, true,
            times ? needs_owner : needs_write)
WRAP_CHANGE(utimes, (const char *path, const struct timeval times[2]), (path, times), AT_FDCWD,
            true, times ? needs_owner : needs_write)
WRAP_CHANGE(utimensat, (int dirfd, const char *path, const struct timespec times[2], int flags),
            (dirfd, path, times, flags), dirfd, FOLLOWS(flags), times ? needs_owner : needs_write)

WRAP_CHANGE(setxattr,
            (const char *path, const char *key, const void *value, size_t size, int flags),
            (path, key, value, size, flags), AT_FDCWD, true, needs_write)
WRAP_CHANGE(lsetxattr,
            (const char *path, const char *key, const void *value, size_t size, int flags),
            (path, key, value, size, flags), AT_FDCWD, false, needs_write)
WRAP_CHANGE(removexattr, (const char *path, const char *key), (path, key), AT_FDCWD, true,
            needs_write)
WRAP_CHANGE(lremovexattr, (const char *path, const char *key), (path, key), AT_FDCWD, false,
            needs_write)

#define WRAP_TWO_PATHS(name, parameters, arguments, from_fd, to_fd, follow, from_refusal,          \
                       to_refusal)                                                                 \
    SLOW_PATH static int name##_routed parameters                                                  \
    {                                                                                              \
        struct route from_route, to_route;                                                         \
        if (change_needs_route(from_fd, from) &&                                                   \
            !route_change(&from_route, from_fd, &from, follow, from_refusal))                      \
            return -1;                                                                             \
        if (change_needs_route(to_fd, to) &&                                                       \
            !route_change(&to_route, to_fd, &to, false, to_refusal))                               \
            return -1;                                                                             \
        return NEXT(name) arguments;                                                               \
    }                                                                                              \
    EXPORT int name parameters                                                                     \
    {                                                                                              \
        return change_needs_route(from_fd, from) || change_needs_route(to_fd, to)                  \
                   ? name##_routed arguments                                                       \
                   : NEXT(name) arguments;                                                         \
    }

WRAP_TWO_PATHS(link, (const char *from, const char *to), (from, to), AT_FDCWD, AT_FDCWD, false,
               needs_owner, creation)
WRAP_TWO_PATHS(linkat, (int from_fd, const char *from, int to_fd, const char *to, int flags),
               (from_fd, from, to_fd, to, flags), from_fd, to_fd, (flags & AT_SYMLINK_FOLLOW),
               needs_owner, creation)
WRAP_TWO_PATHS(rename, (const char *from, const char *to), (from, to), AT_FDCWD, AT_FDCWD, false,
               needs_write, replacement)
WRAP_TWO_PATHS(renameat, (int from_fd, const char *from, int to_fd, const char *to),
               (from_fd, from, to_fd, to), from_fd, to_fd, false, needs_write, replacement)
WRAP_TWO_PATHS(renameat2,
               (int from_fd, const char *from, int to_fd, const char *to, unsigned flags),
               (from_fd, from, to_fd, to, flags), from_fd, to_fd, false, needs_write, replacement)

EXPORT int fchmod(int fd, mode_t mode)
{
    return descriptor_device(fd) || is_stand_in(fd) ? fail_with(EPERM) : NEXT(fchmod)(fd, mode);
}

EXPORT int fchown(int fd, uid_t user, gid_t group)
{
    return descriptor_device(fd) || is_stand_in(fd) ? fail_with(EPERM)
                                                    : NEXT(fchown)(fd, user, group);
}
