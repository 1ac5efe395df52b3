/* An emulated working directory is a stand-in, and getcwd hides that. */
#include "kmd/base/user_memory.h"
#include "kmd/preload/next.h"
#include "kmd/preload/open_file.h"
#include "kmd/preload/stand_in.h"
#include "kmd/preload/watch.h"

#include <string.h>

SLOW_PATH static int chdir_routed(int dirfd, const char *path)
{
    struct route route;
    route_path(&route, dirfd, path, true);
    if (route.real)
        return NEXT(chdir)(route.real);
    int fd = open_working_directory(&route);
    if (fd < 0)
        return -1;
    int result = NEXT(fchdir)(fd);
    NEXT(close)(fd);
    return result;
}

EXPORT int chdir(const char *path)
{
    int result =
        change_needs_route(AT_FDCWD, path) ? chdir_routed(AT_FDCWD, path) : NEXT(chdir)(path);
    watch_working_directory();
    return result;
}

EXPORT int fchdir(int fd)
{
    int saved_errno = errno;
    int result = NEXT(fchdir)(fd);
    if (result < 0 && errno == ENOTDIR && is_stand_in(fd)) {
        errno = saved_errno;
        result = chdir_routed(fd, "");
    }
    watch_working_directory();
    return result;
}

SLOW_PATH static char *getcwd_watched(char *buffer, size_t size)
{
    struct stand_in directory;
    if (!stand_in_of(AT_FDCWD, &directory) || (buffer && size == 0))
        return NEXT(getcwd)(buffer, size);

    const char *path = directory.path;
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
    struct stand_in directory;
    return is_watched(AT_FDCWD) && stand_in_of(AT_FDCWD, &directory) ? strdup(directory.path)
                                                                     : NEXT(get_current_dir_name)();
}
