#include "kmd/preload/watch.h"

#include "kmd/preload/emulation.h"
#include "kmd/preload/host.h"
#include "kmd/preload/stand_in.h"
#include "kmd/sysfs/paths.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>

/* Neither goes back to false, as a vfork child shares them and not what they describe. */
static atomic_bool any_descriptor_watched;
static atomic_bool working_directory_watched = true; /* until the constructor has looked */

static bool starts_with_component(const char *path, const char *name)
{
    size_t length = strlen(name);
    return strncmp(path, name, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

bool directory_needs_watch(const char *path)
{
    return starts_with_component(path, "/sys") || strcmp(path, "/proc") == 0 ||
           sysfs_path_may_be_ours(path) != PATH_HOST;
}

static bool working_directory_needs_watch(void)
{
    int saved_errno = errno;
    char path[PATH_MAX];
    /* One that has no path may be a stand-in. */
    bool needed = !host_path_of(AT_FDCWD, path, sizeof path) || directory_needs_watch(path);
    errno = saved_errno;
    return needed;
}

__attribute__((constructor)) static void look_at_inherited_directory(void)
{
    working_directory_watched = working_directory_needs_watch();
}

void watch_working_directory(void)
{
    if (!working_directory_watched && working_directory_needs_watch())
        working_directory_watched = true;
}

/* The mark is O_APPEND, which means nothing on a read-only file. O_PATH files take no mark. */
void watch_descriptor(int fd)
{
    any_descriptor_watched = true;
    int flags = fcntl(fd, F_GETFL);
    if (!(flags & O_PATH))
        fcntl(fd, F_SETFL, flags | O_APPEND);
}

static bool descriptor_has_watch_mark(int fd)
{
    int saved_errno = errno;
    int flags = fcntl(fd, F_GETFL);
    errno = saved_errno;
    return flags >= 0 && ((flags & O_PATH) || (flags & (O_ACCMODE | O_APPEND)) == O_APPEND);
}

bool is_watched(int fd)
{
    if (routing_is_suspended())
        return false;
    return fd == AT_FDCWD ? working_directory_watched
                          : any_descriptor_watched && descriptor_has_watch_mark(fd);
}

bool path_is_plain(const char *path)
{
    return path[0] == '/' && !strstr(path, "//") && !strstr(path, "/.") &&
           path[strlen(path) - 1] != '/';
}

bool path_is_plainly_host(const char *path)
{
    if (!path_is_plain(path))
        return false;
    /* These lead to whatever a process has open, or describe it. */
    if (strstr(path, "/fd/") || strstr(path, "/fdinfo/") || strstr(path, "/cwd") ||
        strstr(path, "/root"))
        return false;
    return sysfs_path_may_be_ours(path) == PATH_HOST;
}

/* Whether path names dev, sys or proc at a point where it could be in the root directory. */
static bool may_enter_from_root(const char *path)
{
    bool may_be_at_root = true;
    for (const char *name = path + strspn(path, "/"); *name; name += strspn(name, "/")) {
        if (may_be_at_root &&
            (starts_with_component(name, "dev") || starts_with_component(name, "sys") ||
             starts_with_component(name, "proc")))
            return true;
        if (!starts_with_component(name, "."))
            may_be_at_root = starts_with_component(name, "..");
        name = strchrnul(name, '/');
    }
    return false;
}

/* Whether the last part of a missing path that does exist is a link, perhaps to a file of ours. */
__attribute__((noinline)) static bool stops_at_link(int dirfd, const char *path)
{
    char prefix[strlen(path) + 1];
    memcpy(prefix, path, sizeof prefix);

    struct stat status;
    while (host_stat(dirfd, prefix, &status, AT_SYMLINK_NOFOLLOW) < 0) {
        char *slash = strrchr(prefix, '/');
        if (errno != ENOENT || !slash)
            return false;
        *slash = '\0';
    }
    return S_ISLNK(status.st_mode);
}

/* With these errors Linux may have given up before it read the whole path. */
static bool path_was_read(int error)
{
    return error != EFAULT && error != EINVAL && error != ENAMETOOLONG && error != EBADF &&
           error != ERANGE && error != ENOMEM && error != ENOSYS;
}

bool lookup_needs_route(int dirfd, const char *path, bool lookup_failed)
{
    int error = lookup_failed ? errno : 0;
    if (!path || (error && !path_was_read(error)) || !*path || routing_is_suspended())
        return false;
    if (may_enter_from_root(path))
        return !path_is_plainly_host(path) || directory_needs_watch(path);
    if (path[0] != '/' && is_watched(dirfd))
        return true;
    if (error == ENOTDIR)
        return path[0] != '/' && dirfd != AT_FDCWD && is_stand_in(dirfd);
    if (error != ENOENT)
        return false;

    /* A marked descriptor may have been inherited across exec. */
    bool needed = (path[0] != '/' && dirfd != AT_FDCWD && descriptor_has_watch_mark(dirfd)) ||
                  stops_at_link(dirfd, path);
    errno = error;
    return needed;
}

bool change_needs_route(int dirfd, const char *path)
{
    int saved_errno = errno;
    struct stat status;
    bool needed = path && lookup_needs_route(dirfd, path, host_stat(dirfd, path, &status, 0) < 0);
    errno = saved_errno;
    return needed;
}
