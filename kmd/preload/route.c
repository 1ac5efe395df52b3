#include "kmd/preload/route.h"

#include "kmd/base/descriptor.h"
#include "kmd/preload/device.h"
#include "kmd/preload/emulation.h"
#include "kmd/preload/host.h"
#include "kmd/preload/stand_in.h"
#include "kmd/preload/watch.h"

#include <errno.h>
#include <string.h>

#define KFD_CLASS_LINK "/sys/class/kfd/kfd"
#define MAX_LINKS 40 /* Linux's MAXSYMLINKS */

/* route->path is "" while the walk stands in the root directory. */
struct walk {
    struct route *route;
    bool has_entered_tree;
    unsigned links;
    char *rest;             /* what is left to resolve, at the end of pending */
    char pending[PATH_MAX]; /* a link's target goes in front of rest */
};

/* Decides whether the host or the tree holds route->path. Returns 0 or an errno. */
static int locate(struct walk *walk)
{
    struct route *route = walk->route;
    struct stat status;
    enum path_owner owner = emulated_path_owner(route->path);
    route->is_merged = owner == PATH_MERGED && host_lstat(route->path, &status) == 0;
    if (owner == PATH_HOST || route->is_merged) {
        route->kind = ROUTE_DETOUR;
        return 0;
    }

    walk->has_entered_tree = true;
    route->kind = ROUTE_TREE;
    if (owner == PATH_HIDDEN)
        return ENOENT;
    if (!emulated_machine())
        return strncmp(route->path, "/dev/", 5) == 0 ? ENODEV : ENOENT;
    return sysfs_tree_find(emulated_tree(), route->path, &route->file) ? 0 : ENOENT;
}

bool disguise_proc_link(const char *link, char *target, size_t capacity)
{
    if (strncmp(link, "/proc/", 6) != 0)
        return false;
    struct stand_in stand_in;
    if (stand_in_from_link(target, &stand_in))
        return (size_t)snprintf(target, capacity, "%s", stand_in.path) < capacity;
    dev_t device = descriptor_device_in_link(target);
    return device && device_path(device, target, capacity);
}

static void go_to_parent(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
}

static int go_to_child(char *path, const char *name, size_t name_length)
{
    size_t length = strlen(path);
    if (length + 1 + name_length >= PATH_MAX)
        return ENAMETOOLONG;
    path[length] = '/';
    *(char *)mempcpy(path + length + 1, name, name_length) = '\0';
    return 0;
}

/* As readlink. */
static ssize_t read_link(const struct route *route, char *target, size_t size)
{
    if (route->kind != ROUTE_TREE)
        return host_readlink(route->path, target, size);
    size = route->file.size < size ? route->file.size : size;
    memcpy(target, route->file.data, size);
    return (ssize_t)size;
}

static int follow_link(struct walk *walk)
{
    if (++walk->links > MAX_LINKS)
        return ELOOP;
    char *target = walk->pending;
    size_t room = walk->rest - target;
    ssize_t length = read_link(walk->route, target, room);
    if (length < 0 || (size_t)length == room)
        return length < 0 ? errno : ENAMETOOLONG;
    target[length] = '\0';
    walk->has_entered_tree |= disguise_proc_link(walk->route->path, target, room);

    if (target[0] == '/')
        walk->route->path[0] = '\0';
    else
        go_to_parent(walk->route->path);
    length = (ssize_t)strlen(target);
    walk->rest = memmove(walk->rest - length, target, length);
    return 0;
}

/* Checks the component just appended, and follows it if it is a link. */
static int enter(struct walk *walk)
{
    const struct route *route = walk->route;
    int error = locate(walk);
    bool is_link, is_directory;
    if (route->kind == ROUTE_TREE) {
        is_link = !error && route->file.type == ENTRY_LINK;
        is_directory = !error && route->file.type == ENTRY_DIRECTORY;
    } else {
        struct stat status = {0};
        error = host_lstat(route->path, &status) < 0 ? errno : 0;
        is_link = S_ISLNK(status.st_mode);
        is_directory = S_ISDIR(status.st_mode);
    }
    if (error) {
        bool is_last = walk->rest[strspn(walk->rest, "/")] == '\0';
        return is_last && error == ENOENT ? 0 : error;
    }
    if (is_link)
        return follow_link(walk);
    return *walk->rest && !is_directory ? ENOTDIR : 0;
}

static int resolve(struct walk *walk, bool follow)
{
    char *path = walk->route->path;
    while (*(walk->rest += strspn(walk->rest, "/"))) {
        const char *name = walk->rest;
        size_t length = strcspn(name, "/");
        walk->rest += length;
        if (length == 1 && name[0] == '.')
            continue;
        if (length == 2 && strncmp(name, "..", 2) == 0) {
            go_to_parent(path);
            continue;
        }
        int error = go_to_child(path, name, length);
        if (!error && (follow || *walk->rest))
            error = enter(walk);
        if (error)
            return error;
    }
    if (!*path)
        memcpy(path, "/", 2);
    int error = locate(walk);
    walk->route->lacks_only_name = error == ENOENT;
    return error;
}

static int start(struct walk *walk, int dirfd, const char *path)
{
    size_t size = strlen(path) + 1;
    if (size > sizeof walk->pending)
        return ENAMETOOLONG;
    walk->rest = memcpy(walk->pending + sizeof walk->pending - size, path, size);
    if (path[0] == '/')
        return 0;

    char *base = walk->route->path;
    struct stand_in stand_in;
    if (stand_in_of(dirfd, &stand_in)) {
        walk->has_entered_tree = true;
        memcpy(base, stand_in.path, sizeof stand_in.path);
        return *path && stand_in.type != ENTRY_DIRECTORY ? ENOTDIR : 0;
    }
    if (!host_path_of(dirfd, base, PATH_MAX))
        return ENOENT;
    if (strcmp(base, "/") == 0)
        base[0] = '\0';
    return 0;
}

static int walk_path(struct walk *walk, int dirfd, const char *path, bool follow)
{
    int error = start(walk, dirfd, path);
    return error ? error : resolve(walk, follow);
}

/* Most paths name a file of the tree with no link on the way but KFD's, and need no walk. */
static bool find_directly(struct walk *walk, const char *path, bool follow)
{
    struct route *route = walk->route;
    if (strlen(path) >= SYSFS_PATH_MAX || !path_is_plain(path) ||
        sysfs_path_may_be_ours(path) != PATH_TREE)
        return false;
    const char *in_kfd = path_within(path, KFD_CLASS_LINK);
    if (in_kfd && *in_kfd)
        memcpy(stpcpy(route->path, KFD_DIRECTORY "/"), in_kfd, strlen(in_kfd) + 1);
    else
        memcpy(route->path, path, strlen(path) + 1);
    if (locate(walk) == 0 && !(follow && route->file.type == ENTRY_LINK))
        return true;
    route->path[0] = '\0';
    return false;
}

void route_path(struct route *route, int dirfd, const char *path, bool follow)
{
    int saved_errno = errno;
    route->path[0] = '\0';
    route->dirfd = dirfd;
    route->real = NULL;
    route->file.type = ENTRY_DIRECTORY;
    route->file.size = 0;
    route->is_merged = route->lacks_only_name = false;
    route->error = 0;

    struct walk walk;
    walk.route = route;
    walk.has_entered_tree = false;
    walk.links = 0;
    /* Most links in /sys lead to PCI devices, and to look at those takes the profile. */
    if (strncmp(path, "/sys/", 5) == 0 && path_is_plainly_host(path))
        snprintf(route->path, PATH_MAX, "%s", path);
    else if (!find_directly(&walk, path, follow))
        route->error = walk_path(&walk, dirfd, path, follow);

    if (!walk.has_entered_tree) {
        route->kind = ROUTE_HOST;
        route->real = path;
        if (route->error) {
            route->path[0] = '\0';
            route->is_merged = false;
        }
    } else if (route->error) {
        route->kind = ROUTE_ERROR;
    } else if (route->kind == ROUTE_DETOUR) {
        route->real = route->path;
    } else if (route->file.type == ENTRY_DEVICE &&
               sysfs_device_node(emulated_machine(), route->path, &route->device)) {
        route->kind = ROUTE_DEVICE;
    }
    errno = saved_errno;
}

void route_descriptor(struct route *route, int fd)
{
    route_path(route, fd, "", false);
}

const char *mount_point(const char *path)
{
    return path_within(path, "/sys") ? "/sys" : path_within(path, "/dev") ? "/dev" : "/proc";
}

const char *present_mount_point(const char *path)
{
    int saved_errno = errno;
    struct stat status;
    bool is_present = host_lstat(mount_point(path), &status) == 0;
    errno = saved_errno;
    return is_present ? mount_point(path) : "/";
}

bool hierarchy_is_emulated(const char *path)
{
    if (!change_needs_route(AT_FDCWD, path))
        return false;
    struct route route;
    route_path(&route, AT_FDCWD, path, true);
    return route.kind != ROUTE_HOST || route.is_merged;
}
