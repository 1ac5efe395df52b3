/* fopen and freopen, which open files inside libc where the wrapper of open does not see it. */
#include "kmd/preload/memory_stream.h"
#include "kmd/preload/miopen_notice.h"
#include "kmd/preload/next.h"
#include "kmd/preload/open_file.h"
#include "kmd/preload/proc_files.h"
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
    if (route.real && !is_drm_fdinfo(&route))
        return next(route.real, mode);
    if (route.kind == ROUTE_TREE && route.file.type == ENTRY_FILE && open_is_lookup(flags) &&
        !strchr(mode, ',') && path_within(route.path, KFD_DIRECTORY "/topology"))
        return memory_stream_open(&route, flags);

    int fd = open_route(&route, flags, NEW_FILE_MODE);
    FILE *stream = fd < 0 ? NULL : fdopen(fd, mode);
    if (fd >= 0 && !stream)
        close(fd);
    return stream;
}

static FILE *reopen(reopen_function *next, const char *path, const char *mode, FILE *stream)
{
    struct memory_stream *memory = memory_stream_of(stream);
    return memory ? memory_stream_reopen(memory, next, path, mode) : next(path, mode, stream);
}

SLOW_PATH static FILE *reopen_routed(reopen_function *next, const char *path, const char *mode,
                                     FILE *stream)
{
    int flags = open_flags(mode);
    struct route route;
    route_path(&route, AT_FDCWD, path, open_follows_links(flags));
    if (route.real)
        return reopen(next, route.real, mode, stream);

    /* libc resets the stream, or on failure closes it; then our file takes the place of /dev/null.
     */
    int fd = open_route(&route, flags, NEW_FILE_MODE);
    int open_errno = errno;
    stream = reopen(next, fd < 0 ? "" : "/dev/null", mode, stream);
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
        FILE *stream = change_needs_route(AT_FDCWD, path)                                          \
                           ? open_routed(NEXT(fopen##suffix), path, mode)                          \
                           : NEXT(fopen##suffix)(path, mode);                                      \
        if (stream && !open_is_lookup(open_flags(mode)))                                           \
            notice_miopen_database(path);                                                          \
        return stream;                                                                             \
    }                                                                                              \
    EXPORT FILE *freopen##suffix(const char *path, const char *mode, FILE *stream)                 \
    {                                                                                              \
        return change_needs_route(AT_FDCWD, path)                                                  \
                   ? reopen_routed(NEXT(freopen##suffix), path, mode, stream)                      \
                   : reopen(NEXT(freopen##suffix), path, mode, stream);                            \
    }

WRAP_STDIO()
WRAP_STDIO(64)

/* libstdc++'s file streams open with fopen, and then read from the descriptor. */
#define WRAP_FILENO(name)                                                                          \
    EXPORT int name(FILE *stream)                                                                  \
    {                                                                                              \
        struct memory_stream *memory = memory_stream_of(stream);                                   \
        return memory ? memory_stream_descriptor(memory) : NEXT(name)(stream);                     \
    }

WRAP_FILENO(fileno)
WRAP_FILENO(fileno_unlocked)
