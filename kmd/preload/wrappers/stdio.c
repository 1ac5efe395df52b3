/* fopen and freopen, which open files inside libc where the wrapper of open does not see it. */
#include "kmd/preload/next.h"
#include "kmd/preload/open_file.h"
#include "kmd/preload/watch.h"

#include <string.h>

#define NEW_FILE_MODE 0666

typedef FILE *open_function(const char *path, const char *mode);
typedef FILE *reopen_function(const char *path, const char *mode, FILE *stream);

static bool has_letter(const char *mode, char letter)
{
    return memchr(mode, letter, strcspn(mode, ","));
}

static int open_flags(const char *mode)
{
    int flags = has_letter(mode, '+') ? O_RDWR : mode[0] == 'r' ? O_RDONLY : O_WRONLY;
    if (mode[0] == 'w' || mode[0] == 'a')
        flags |= O_CREAT | (mode[0] == 'w' ? O_TRUNC : O_APPEND);
    return flags | (has_letter(mode, 'x') ? O_EXCL : 0) | (has_letter(mode, 'e') ? O_CLOEXEC : 0);
}

SLOW_PATH static FILE *open_routed(open_function *next, const char *path, const char *mode)
{
    int flags = open_flags(mode);
    struct route route;
    route_path(&route, AT_FDCWD, path, open_follows_links(flags));
    if (route.kind == ROUTE_HOST || route.kind == ROUTE_DETOUR)
        return next(route.real, mode);

    int fd = open_route(&route, flags, NEW_FILE_MODE);
    FILE *stream = fd < 0 ? NULL : fdopen(fd, mode);
    if (fd >= 0 && !stream)
        close(fd);
    return stream;
}

SLOW_PATH static FILE *reopen_routed(reopen_function *next, const char *path, const char *mode,
                                     FILE *stream)
{
    int flags = open_flags(mode);
    struct route route;
    route_path(&route, AT_FDCWD, path, open_follows_links(flags));
    if (route.kind == ROUTE_HOST || route.kind == ROUTE_DETOUR)
        return next(route.real, mode, stream);

    /* libc resets the stream, or on failure closes it; then our file takes the stand-in's place. */
    int fd = open_route(&route, flags, NEW_FILE_MODE);
    int open_errno = errno;
    stream = next(fd < 0 ? "" : "/dev/null", mode, stream);
    if (stream)
        dup3(fd, fileno(stream), flags & O_CLOEXEC);
    if (fd >= 0)
        close(fd);
    else
        errno = open_errno;
    return stream;
}

#define WRAP_STDIO(suffix)                                                                         \
    EXPORT FILE *fopen##suffix(const char *path, const char *mode)                                 \
    {                                                                                              \
        return change_needs_route(AT_FDCWD, path) ? open_routed(NEXT(fopen##suffix), path, mode)   \
                                                  : NEXT(fopen##suffix)(path, mode);               \
    }                                                                                              \
    EXPORT FILE *freopen##suffix(const char *path, const char *mode, FILE *stream)                 \
    {                                                                                              \
        return change_needs_route(AT_FDCWD, path)                                                  \
                   ? reopen_routed(NEXT(freopen##suffix), path, mode, stream)                      \
                   : NEXT(freopen##suffix)(path, mode, stream);                                    \
    }

WRAP_STDIO()
WRAP_STDIO(64)
