/* stat and its variants. Emulated files belong to root, and device nodes are character devices. */
#include "kmd/base/descriptor.h"
#include "kmd/gpu/memory/share.h"
#include "kmd/gpu/system.h"
#include "kmd/preload/file_status.h"
#include "kmd/preload/host.h"
#include "kmd/preload/next.h"
#include "kmd/preload/route.h"
#include "kmd/preload/watch.h"

#include <sys/sysmacros.h>

#define DEVICE_MODE (S_IFCHR | 0666)
#define DMABUF_MODE 0600                    /* an anonymous inode has no type */
#define FIRST_DEVICE_INODE ((ino_t)1 << 30) /* far above what /dev hands out */

/* A node and its descriptors are different files underneath, so both are made up from /dev. */
static void describe_device(dev_t device, struct stat *status)
{
    int saved_errno = errno;
    host_lstat("/dev", status);
    errno = saved_errno;
    status->st_ino = FIRST_DEVICE_INODE + device;
    status->st_mode = DEVICE_MODE;
    status->st_nlink = 1;
    status->st_uid = status->st_gid = 0;
    status->st_rdev = device;
    status->st_size = status->st_blocks = 0;
}

static struct statx_timestamp to_timestamp(struct timespec time)
{
    return (struct statx_timestamp){.tv_sec = time.tv_sec, .tv_nsec = time.tv_nsec};
}

static void describe_device_x(dev_t device, struct statx *extended)
{
    struct stat status = {0};
    describe_device(device, &status);
    *extended = (struct statx){
        .stx_mask = STATX_BASIC_STATS,
        .stx_blksize = status.st_blksize,
        .stx_nlink = status.st_nlink,
        .stx_mode = status.st_mode,
        .stx_ino = status.st_ino,
        .stx_atime = to_timestamp(status.st_atim),
        .stx_ctime = to_timestamp(status.st_ctim),
        .stx_mtime = to_timestamp(status.st_mtim),
        .stx_rdev_major = major(device),
        .stx_rdev_minor = minor(device),
        .stx_dev_major = major(status.st_dev),
        .stx_dev_minor = minor(status.st_dev),
    };
}

/* Underneath, a dma-buf is the whole of a heap's file. */
static void describe_if_dmabuf(int fd, struct stat *status)
{
    struct dmabuf dmabuf;
    if (!heap_is_marked(status) || !dmabuf_describe(fd, &dmabuf))
        return;
    status->st_ino = dmabuf.id;
    status->st_mode = DMABUF_MODE;
    status->st_nlink = 1;
    status->st_size = (off_t)dmabuf.extent.size;
    status->st_blocks = status->st_size / S_BLKSIZE;
}

static void describe_if_dmabuf_x(int fd, struct statx *extended)
{
    struct stat status = {.st_ino = extended->stx_ino,
                          .st_mode = extended->stx_mode,
                          .st_nlink = extended->stx_nlink,
                          .st_size = (off_t)extended->stx_size,
                          .st_blocks = (blkcnt_t)extended->stx_blocks};
    describe_if_dmabuf(fd, &status);
    extended->stx_ino = status.st_ino;
    extended->stx_mode = status.st_mode;
    extended->stx_nlink = status.st_nlink;
    extended->stx_size = status.st_size;
    extended->stx_blocks = status.st_blocks;
}

static int finish_fstat(int result, int fd, struct stat *status)
{
    if (result < 0)
        return result;
    describe_if_dmabuf(fd, status);
    dev_t device =
        descriptor_is_marked(status->st_mode, status->st_nlink) ? descriptor_device(fd) : 0;
    if (device)
        describe_device(device, status);
    else
        describe_if_stand_in(fd, status);
    return 0;
}

SLOW_PATH static int stat_routed(int dirfd, const char *path, struct stat *status, int flags)
{
    struct route route;
    route_path(&route, dirfd, path, !(flags & AT_SYMLINK_NOFOLLOW));
    if (route.kind == ROUTE_ERROR)
        return fail_with(route.error);
    if (NEXT(fstatat)(dirfd, route_host_path(&route), status, flags) < 0)
        return -1;
    if (route.kind == ROUTE_DEVICE)
        describe_device(route.device.number, status);
    else if (route.kind == ROUTE_TREE)
        describe_route(&route, status);
    return 0;
}

static bool names_descriptor(const char *path)
{
    return !path || !*path;
}

static int finish_stat(int result, int saved_errno, int dirfd, const char *path,
                       struct stat *status, int flags)
{
    if (result == 0 && (flags & AT_EMPTY_PATH) && names_descriptor(path))
        return finish_fstat(result, dirfd, status);
    if (!lookup_needs_route(dirfd, path, result < 0))
        return result;
    errno = saved_errno;
    return stat_routed(dirfd, path, status, flags);
}

#define RETURN_STAT(host_call, dirfd, flags)                                                       \
    int saved_errno = errno;                                                                       \
    return finish_stat(host_call, saved_errno, dirfd, path, (struct stat *)status, flags)

/* The __xstat names serve programs built before glibc 2.33. 64-bit systems have one version. */
#define WRAP_STAT(suffix)                                                                          \
    EXPORT int stat##suffix(const char *path, struct stat##suffix *status)                         \
    {                                                                                              \
        RETURN_STAT(NEXT(stat##suffix)(path, status), AT_FDCWD, 0);                                \
    }                                                                                              \
    EXPORT int lstat##suffix(const char *path, struct stat##suffix *status)                        \
    {                                                                                              \
        RETURN_STAT(NEXT(lstat##suffix)(path, status), AT_FDCWD, AT_SYMLINK_NOFOLLOW);             \
    }                                                                                              \
    EXPORT int fstatat##suffix(int dirfd, const char *path, struct stat##suffix *status,           \
                               int flags)                                                          \
    {                                                                                              \
        RETURN_STAT(NEXT(fstatat##suffix)(dirfd, path, status, flags), dirfd, flags);              \
    }                                                                                              \
    EXPORT int fstat##suffix(int fd, struct stat##suffix *status)                                  \
    {                                                                                              \
        return finish_fstat(NEXT(fstat##suffix)(fd, status), fd, (struct stat *)status);           \
    }                                                                                              \
    EXPORT int __xstat##suffix(int version, const char *path, struct stat##suffix *status)         \
    {                                                                                              \
        (void)version;                                                                             \
        RETURN_STAT(NEXT(stat##suffix)(path, status), AT_FDCWD, 0);                                \
    }                                                                                              \
    EXPORT int __lxstat##suffix(int version, const char *path, struct stat##suffix *status)        \
    {                                                                                              \
        (void)version;                                                                             \
        RETURN_STAT(NEXT(lstat##suffix)(path, status), AT_FDCWD, AT_SYMLINK_NOFOLLOW);             \
    }                                                                                              \
    EXPORT int __fxstatat##suffix(int version, int dirfd, const char *path,                        \
                                  struct stat##suffix *status, int flags)                          \
    {                                                                                              \
        (void)version;                                                                             \
        RETURN_STAT(NEXT(fstatat##suffix)(dirfd, path, status, flags), dirfd, flags);              \
    }                                                                                              \
    EXPORT int __fxstat##suffix(int version, int fd, struct stat##suffix *status)                  \
    {                                                                                              \
        (void)version;                                                                             \
        return finish_fstat(NEXT(fstat##suffix)(fd, status), fd, (struct stat *)status);           \
    }

WRAP_STAT()
WRAP_STAT(64)

static void finish_descriptor_statx(int fd, struct statx *status)
{
    describe_if_dmabuf_x(fd, status);
    dev_t device =
        descriptor_is_marked(status->stx_mode, status->stx_nlink) ? descriptor_device(fd) : 0;
    if (device)
        describe_device_x(device, status);
    else
        describe_if_stand_in_x(fd, status);
}

SLOW_PATH static int statx_routed(int dirfd, const char *path, int flags, unsigned mask,
                                  struct statx *status)
{
    struct route route;
    route_path(&route, dirfd, path, !(flags & AT_SYMLINK_NOFOLLOW));
    if (route.kind == ROUTE_ERROR)
        return fail_with(route.error);
    if (NEXT(statx)(dirfd, route_host_path(&route), flags, mask, status) < 0)
        return -1;
    if (route.kind == ROUTE_DEVICE)
        describe_device_x(route.device.number, status);
    else if (route.kind == ROUTE_TREE)
        describe_route_x(&route, status);
    return 0;
}

EXPORT int statx(int dirfd, const char *path, int flags, unsigned mask, struct statx *status)
{
    int saved_errno = errno;
    int result = NEXT(statx)(dirfd, path, flags, mask, status);
    if (result == 0 && (flags & AT_EMPTY_PATH) && names_descriptor(path)) {
        finish_descriptor_statx(dirfd, status);
    } else if (lookup_needs_route(dirfd, path, result < 0)) {
        errno = saved_errno;
        return statx_routed(dirfd, path, flags, mask, status);
    }
    return result;
}
