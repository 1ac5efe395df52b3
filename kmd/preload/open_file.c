#include "kmd/preload/open_file.h"

#include "kmd/gpu/usage.h"
#include "kmd/preload/device.h"
#include "kmd/preload/emulation.h"
#include "kmd/preload/host.h"
#include "kmd/preload/next.h"
#include "kmd/preload/watch.h"
#include "kmd/sysfs/live.h"

#include <string.h>

void watch_if_near_tree(const struct route *route, int fd)
{
    struct stat status;
    if (fd >= 0 && directory_needs_watch(route->path) &&
        host_stat(fd, "", &status, AT_EMPTY_PATH) == 0 && S_ISDIR(status.st_mode))
        watch_descriptor(fd);
}

int open_refusal(const struct route *route, int flags)
{
    struct stat status;
    if (host_lstat(route->real, &status) < 0)
        return errno == ENOENT && (flags & O_CREAT) ? EACCES : errno;
    if ((flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL))
        return EEXIST;
    if ((flags & O_DIRECTORY) && !S_ISDIR(status.st_mode))
        return ENOTDIR;
    if (route->kind == ROUTE_DEVICE || (flags & O_PATH))
        return 0;
    if (S_ISLNK(status.st_mode))
        return ELOOP;
    if (S_ISDIR(status.st_mode) && !open_is_lookup(flags))
        return (flags & O_TMPFILE) == O_TMPFILE ? EACCES : EISDIR;
    return open_is_lookup(flags & ~O_CREAT) ? 0 : EACCES;
}

static int open_text(const char *text, int flags)
{
    int fd = memfd_create("sysfs", MFD_ALLOW_SEALING | (flags & O_CLOEXEC ? MFD_CLOEXEC : 0));
    if (fd < 0)
        return -1;
    if (pwrite(fd, text, strlen(text), 0) < 0 || fchmod(fd, 0444) < 0 ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}

static int open_tree_file(const struct route *route, int flags)
{
    /* Until a device is opened, the idle text in the tree is the live one. */
    if (device_was_opened() && sysfs_name_may_be_live(strrchr(route->path, '/') + 1)) {
        char *text = sysfs_live_text(emulated_machine(), route->path, gpu_memory_usage);
        if (text) {
            int fd = open_text(text, flags);
            free(text);
            return fd;
        }
    }
    int fd = NEXT(open)(route->real, flags & ~O_CREAT);
    if (fd >= 0)
        watch_descriptor(fd);
    return fd;
}

int open_route(const struct route *route, int flags, mode_t mode)
{
    if (route->kind == ROUTE_DETOUR) {
        int fd = NEXT(open)(route->real, flags, mode);
        watch_if_near_tree(route, fd);
        return fd;
    }

    int saved_errno = errno;
    int error = route->kind == ROUTE_ERROR ? route->error : open_refusal(route, flags);
    if (error)
        return fail_with(error);
    if (route->kind == ROUTE_TREE)
        return open_tree_file(route, flags);

    int fd = device_open(&route->device, route->path, flags);
    errno = saved_errno;
    return fd < 0 ? fail_with(-fd) : fd;
}
