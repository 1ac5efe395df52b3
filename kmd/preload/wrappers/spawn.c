/*
 * The file actions of posix_spawn. libc carries them out in the child, where no wrapper sees it, so
 * an emulated file is opened here and the child is given its link under /proc.
 */
#include "kmd/preload/host.h"
#include "kmd/preload/next.h"
#include "kmd/preload/open_file.h"
#include "kmd/preload/registry.h"
#include "kmd/preload/stand_in.h"
#include "kmd/preload/watch.h"

/* Above the numbers that the program's other actions are likely to replace. */
#define FIRST_HELD_DESCRIPTOR 200

struct held_file {
    int fd;
    ino_t inode; /* the program may close fd, and reuse its number */
    char link[32];
};

static struct registry held_files; /* by their actions */

static ino_t inode_of(int fd)
{
    struct stat status;
    return host_stat(fd, "", &status, AT_EMPTY_PATH) == 0 ? status.st_ino : 0;
}

/* Keeps fd open until the actions are destroyed. Returns its link, or NULL with errno set. */
static const char *hold(const posix_spawn_file_actions_t *actions, int fd)
{
    if (fd < 0)
        return NULL;
    struct held_file *file = malloc(sizeof *file);
    if (!file || !registry_add(&held_files, actions, file)) {
        free(file);
        NEXT(close)(fd);
        return NULL;
    }
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_HELD_DESCRIPTOR);
    if (moved >= 0)
        NEXT(close)(fd);
    file->fd = moved >= 0 ? moved : fd;
    file->inode = inode_of(file->fd);
    snprintf(file->link, sizeof file->link, "/proc/self/fd/%d", file->fd);
    return file->link;
}

EXPORT int posix_spawn_file_actions_destroy(posix_spawn_file_actions_t *actions)
{
    for (struct held_file *file; (file = registry_take(&held_files, actions)); free(file)) {
        if (inode_of(file->fd) == file->inode)
            NEXT(close)(file->fd);
    }
    return NEXT(posix_spawn_file_actions_destroy)(actions);
}

EXPORT int posix_spawn_file_actions_addopen(posix_spawn_file_actions_t *actions, int fd,
                                            const char *path, int flags, mode_t mode)
{
    if (!change_needs_route(AT_FDCWD, path))
        return NEXT(posix_spawn_file_actions_addopen)(actions, fd, path, flags, mode);
    struct route route;
    route_path(&route, AT_FDCWD, path, open_follows_links(flags));
    if (route.real)
        return NEXT(posix_spawn_file_actions_addopen)(actions, fd, route.real, flags, mode);
    /* No driver can run between the child's clone and its exec. */
    if (route.kind == ROUTE_DEVICE)
        return ENXIO;
    const char *link = hold(actions, open_route(&route, flags | O_CLOEXEC, mode));
    return link ? NEXT(posix_spawn_file_actions_addopen)(actions, fd, link, flags & O_CLOEXEC, 0)
                : errno;
}

/* These have no stand-ins for glibc 2.28, where Rust and others test for them and do without. */
#if __GLIBC_PREREQ(2, 29)
static int add_chdir(posix_spawn_file_actions_t *actions, const struct route *route)
{
    const char *path = route->real ? route->real : hold(actions, open_working_directory(route));
    return path ? NEXT(posix_spawn_file_actions_addchdir_np)(actions, path) : errno;
}

EXPORT int posix_spawn_file_actions_addchdir_np(posix_spawn_file_actions_t *actions,
                                                const char *path)
{
    if (!change_needs_route(AT_FDCWD, path))
        return NEXT(posix_spawn_file_actions_addchdir_np)(actions, path);
    struct route route;
    route_path(&route, AT_FDCWD, path, true);
    /* The spawn itself reports a bad path. */
    return route.kind == ROUTE_ERROR ? NEXT(posix_spawn_file_actions_addchdir_np)(actions, "")
                                     : add_chdir(actions, &route);
}

EXPORT int posix_spawn_file_actions_addfchdir_np(posix_spawn_file_actions_t *actions, int fd)
{
    if (fd < 0 || !is_stand_in(fd))
        return NEXT(posix_spawn_file_actions_addfchdir_np)(actions, fd);
    struct route route;
    route_descriptor(&route, fd);
    return add_chdir(actions, &route);
}
#endif
