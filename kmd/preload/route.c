#include "kmd/preload/route.h"

#include "kmd/base/descriptor.h"
#include "kmd/base/util.h"
#include "kmd/preload/device.h"
#include "kmd/preload/emulation.h"
#include "kmd/preload/host.h"
#include "kmd/preload/watch.h"

#include <errno.h>
#include <string.h>

#define TOPOLOGY "/sys/devices/virtual/kfd/kfd/topology/"
#define MAX_LINKS 40 /* the kernel's MAXSYMLINKS */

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
        route->real = route->path;
        return 0;
    }

    walk->has_entered_tree = true;
    const char *root = emulated_tree_root();
    if (!root)
        return strncmp(route->path, "/dev/", 5) == 0 ? ENODEV : ENOENT;
    size_t length = strlen(root);
    route->kind = ROUTE_TREE;
    route->real = memcpy(route->path - length, root, length);
    return 0;
}

static bool strip_tree_root(char *path)
{
    size_t length = tree_root_length(path);
    memmove(path, path + length, strlen(path + length) + 1);
    return length > 0;
}

bool disguise_proc_link(const char *link, char *target, size_t capacity)
{
    if (strncmp(link, "/proc/", 6) != 0)
        return false;
    dev_t device = descriptor_device_in_link(target);
    return device ? device_path(device, target, capacity) : strip_tree_root(target);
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

static int follow_link(struct walk *walk)
{
    if (++walk->links > MAX_LINKS)
        return ELOOP;
    char *target = walk->pending;
    size_t room = walk->rest - target;
    ssize_t length = host_readlink(walk->route->real, target, room);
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
    int error = locate(walk);
    if (error)
        return error;
    struct stat status;
    if (host_lstat(walk->route->real, &status) < 0) {
        bool is_last = walk->rest[strspn(walk->rest, "/")] == '\0';
        return is_last && errno == ENOENT ? 0 : errno;
    }
    if (S_ISLNK(status.st_mode))
        return follow_link(walk);
    return *walk->rest && !S_ISDIR(status.st_mode) ? ENOTDIR : 0;
}

static int resolve(struct walk *walk, bool follow)
{
    char *path = walk->route->path;
    while (*(walk->rest += strspn(walk->rest, "/"))) {
        const char *name = walk->rest;
        size_t length = strcspn(name, "/");
        walk->rest += length;
        if (length <= 2 && strncmp(name, "..", length) == 0) {
            if (length == 2)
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
    return locate(walk);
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
    if (!host_path_of(dirfd, base, PATH_MAX))
        return ENOENT;
    if (tree_root_length(base)) {
        /* Whoever came by the tree's real path, such as rm -r, sees ordinary files. */
        if (dirfd != AT_FDCWD && !descriptor_has_watch_mark(dirfd))
            return ENOENT;
        walk->has_entered_tree = strip_tree_root(base);
    }
    if (strcmp(base, "/") == 0)
        base[0] = '\0';
    return 0;
}

/* Runtimes read thousands of files in the topology. It holds no links, so it needs no walk. */
static bool skip_to_topology(struct route *route, const char *path)
{
    static const char *const spellings[] = {TOPOLOGY, "/sys/class/kfd/kfd/topology/"};
    for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
        size_t length = strlen(spellings[i]);
        if (strncmp(path, spellings[i], length) == 0 && path_is_plain(path) &&
            strlen(path) < NAME_MAX) {
            memcpy(stpcpy(route->path, TOPOLOGY), path + length, strlen(path + length) + 1);
            return true;
        }
    }
    return false;
}

void route_path(struct route *route, int dirfd, const char *path, bool follow)
{
    int saved_errno = errno;
    route->path = route->buffer + PATH_MAX;
    route->path[0] = '\0';
    route->is_merged = false;
    route->error = 0;

    struct walk walk;
    walk.route = route;
    walk.has_entered_tree = false;
    walk.links = 0;
    /* Most links in /sys lead to PCI devices, and to look at those takes the profile. */
    if (strncmp(path, "/sys/", 5) == 0 && path_is_plainly_host(path))
        snprintf(route->path, PATH_MAX, "%s", path);
    else if (skip_to_topology(route, path))
        route->error = locate(&walk);
    else if (!(route->error = start(&walk, dirfd, path)))
        route->error = resolve(&walk, follow);

    if (!walk.has_entered_tree) {
        route->kind = ROUTE_HOST;
        route->real = path;
        if (route->error)
            route->path[0] = '\0';
    } else if (route->error) {
        route->kind = ROUTE_ERROR;
    } else if (route->kind == ROUTE_TREE &&
               sysfs_device_node(emulated_machine(), route->path, &route->device)) {
        route->kind = ROUTE_DEVICE;
    }
    errno = saved_errno;
}

int route_error_if_absent(const struct route *route, int error_in_directory)
{
    int saved_errno = errno;
    char parent[sizeof route->buffer];
    snprintf(parent, sizeof parent, "%s", route->real);
    strrchr(parent, '/')[1] = '\0';
    struct stat status;
    int error = host_lstat(parent, &status) == 0 ? error_in_directory : errno;
    errno = saved_errno;
    return error;
}

bool route_descriptor(struct route *route, int fd)
{
    route_path(route, fd, "", false);
    return route_is_emulated(route) || route->is_merged;
}

__attribute__((noinline)) static bool leads_into_tree(int fd)
{
    struct route route;
    return route_descriptor(&route, fd) && route_is_emulated(&route);
}

bool is_open_in_tree(int fd)
{
    return is_watched(fd) && leads_into_tree(fd);
}

bool hierarchy_is_emulated(const char *path)
{
    if (!change_needs_route(AT_FDCWD, path))
        return false;
    struct route route;
    route_path(&route, AT_FDCWD, path, true);
    return route.kind != ROUTE_HOST || route.is_merged;
}
