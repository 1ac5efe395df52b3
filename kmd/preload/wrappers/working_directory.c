/* The working directory really moves into the tree, and getcwd hides that. */
#include "kmd/base/user_memory.h"
#include "kmd/preload/emulation.h"
#include "kmd/preload/host.h"
#include "kmd/preload/next.h"
#include "kmd/preload/route.h"
#include "kmd/preload/watch.h"

#include <string.h>

SLOW_PATH static int chdir_routed(const char *path)
{
    struct route route;
    route_path(&route, AT_FDCWD, path, true);
    return route.kind == ROUTE_ERROR ? fail_with(route.error) : NEXT(chdir)(route.real);
}

EXPORT int chdir(const char *path)
{
    int result = change_needs_route(AT_FDCWD, path) ? chdir_routed(path) : NEXT(chdir)(path);
    watch_working_directory();
    return result;
}

EXPORT int fchdir(int fd)
{
    int result = NEXT(fchdir)(fd);
    watch_working_directory();
    return result;
}

EXPORT int posix_spawn_file_actions_addchdir_np(posix_spawn_file_actions_t *actions,
                                                const char *path)
{
    struct route route;
    if (change_needs_route(AT_FDCWD, path)) {
        route_path(&route, AT_FDCWD, path, true);
        if (route.kind != ROUTE_ERROR)
            path = route.real;
    }
    return NEXT(posix_spawn_file_actions_addchdir_np)(actions, path);
}

SLOW_PATH static char *getcwd_watched(char *buffer, size_t size)
{
    char real[PATH_MAX];
    size_t root_length = host_path_of(AT_FDCWD, real, sizeof real) ? tree_root_length(real) : 0;
    if (root_length == 0 || (buffer && size == 0))
        return NEXT(getcwd)(buffer, size);

    const char *path = real + root_length;
    size_t needed = strlen(path) + 1;
    if (size != 0 && size < needed) {
        errno = ERANGE;
        return NULL;
    }
    if (!buffer) {
        buffer = malloc(size ? size : needed);
        return buffer ? memcpy(buffer, path, needed) : NULL;
    }
    if (copy_to_user((uintptr_t)buffer, path, needed) == 0)
        return buffer;
    errno = EFAULT;
    return NULL;
}

EXPORT char *getcwd(char *buffer, size_t size)
{
    return is_watched(AT_FDCWD) ? getcwd_watched(buffer, size) : NEXT(getcwd)(buffer, size);
}

EXPORT char *__getcwd_chk(char *buffer, size_t size, size_t capacity)
{
    return is_watched(AT_FDCWD) && size <= capacity ? getcwd_watched(buffer, size)
                                                    : NEXT(__getcwd_chk)(buffer, size, capacity);
}

EXPORT char *get_current_dir_name(void)
{
    char *path = NEXT(get_current_dir_name)();
    size_t root_length = path ? tree_root_length(path) : 0;
    return root_length ? memmove(path, path + root_length, strlen(path + root_length) + 1) : path;
}
