#include "kmd/preload/open_file.h"

#include "kmd/preload/device.h"
#include "kmd/preload/host.h"
#include "kmd/preload/next.h"
#include "kmd/preload/proc_files.h"
#include "kmd/preload/stand_in.h"
#include "kmd/preload/watch.h"

#include <string.h>

void watch_if_near_tree(const struct route *route, int fd)
{
    struct stat status;
    if (fd >= 0 && directory_needs_watch(route->path) &&
        host_stat(fd, "", &status, AT_EMPTY_PATH) == 0 && S_ISDIR(status.st_mode))
        watch_descriptor(fd);
}

/* The errno with which Linux would refuse a normal user this open, or 0. */
static int open_refusal(const struct route *route, int flags)
{
    if (route->kind == ROUTE_ERROR)
        return route->lacks_only_name && (flags & O_CREAT) ? EACCES : route->error;
    enum entry_type type = route->file.type;
    if ((flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL))
        return EEXIST;
    if ((flags & O_DIRECTORY) && type != ENTRY_DIRECTORY)
        return ENOTDIR;
    if (type == ENTRY_DEVICE || (flags & O_PATH))
        return 0;
    if (type == ENTRY_LINK)
        return ELOOP;
    if (type == ENTRY_DIRECTORY && !open_is_lookup(flags))
        return (flags & O_TMPFILE) == O_TMPFILE ? EACCES : EISDIR;
    return open_is_lookup(flags & ~O_CREAT) ? 0 : EACCES;
}

int open_route(const struct route *route, int flags, mode_t mode)
{
    if (route->real && open_is_lookup(flags) && is_drm_fdinfo(route))
        return open_drm_fdinfo(route, flags);
    if (route->real) {
        int fd = NEXT(openat)(route->dirfd, route->real, flags, mode);
        watch_if_near_tree(route, fd);
        return fd;
    }
    int error = open_refusal(route, flags);
    if (error)
        return fail_with(error);

    int saved_errno = errno;
    int fd;
    if (route->kind == ROUTE_DEVICE) {
        fd = device_open(&route->device, route->path, flags);
        fd = fd < 0 ? fail_with(-fd) : fd;
    } else if (strcmp(route->path, "/proc/modules") == 0) {
        fd = open_modules(route, flags);
    } else {
        fd =
            stand_in_open(route->path, route->file.type, route->file.data, route->file.size, flags);
    }
    if (fd >= 0)
        errno = saved_errno;
    return fd;
}

int open_working_directory(const struct route *route)
{
    int error = open_refusal(route, O_DIRECTORY);
    return error ? fail_with(error) : stand_in_open_working_directory(route->path);
}
