#include "kmd/preload/open_file.h"

#include "kmd/preload/device.h"
#include "kmd/preload/emulation.h"
#include "kmd/preload/host.h"
#include "kmd/preload/next.h"
#include "kmd/preload/watch.h"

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
        return flags & O_CREAT ? route_error_if_absent(route, EACCES) : errno;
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

static bool holds_text(int fd, const char *text)
{
    char stored[256];
    ssize_t length = pread(fd, stored, sizeof stored, 0);
    return (size_t)length == strlen(text) && memcmp(stored, text, length) == 0;
}

static int open_tree_file(const struct route *route, int flags)
{
    int fd = NEXT(open)(route->real, watched_open_flags(flags & ~O_CREAT));
    if (fd < 0)
        return -1;

    /* While its text is right the tree's own file serves, as cp wants fstat and stat to agree. */
    int saved_errno = errno;
    char *text = flags & O_PATH ? NULL : emulated_live_text(route->path);
    bool is_stale = text && !holds_text(fd, text);
    errno = saved_errno;
    if (is_stale) {
        close(fd);
        fd = open_text(text, flags);
    }
    free(text);
    return fd;
}

int open_route(const struct route *route, int flags, mode_t mode)
{
    if (route->kind == ROUTE_DETOUR) {
        int fd = NEXT(open)(route->real, flags, mode);
        watch_if_near_tree(route, fd);
        return fd;
    }

    if (route->kind == ROUTE_TREE && open_is_lookup(flags))
        return open_tree_file(route, flags);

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
