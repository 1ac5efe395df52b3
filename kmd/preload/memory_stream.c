#include "kmd/preload/memory_stream.h"

#include "kmd/base/util.h"
#include "kmd/preload/next.h"
#include "kmd/preload/registry.h"
#include "kmd/preload/stand_in.h"

#include <string.h>

struct memory_stream {
    FILE *stream;
    int flags;
    int fd; /* -1 until it is asked for; then it has the position */
    off_t position;
    size_t size;
    char path[SYSFS_PATH_MAX];
    char data[];
};

static struct registry streams;

static ssize_t read_stream(void *cookie, char *buffer, size_t size)
{
    struct memory_stream *memory = cookie;
    if (memory->fd >= 0)
        return read(memory->fd, buffer, size);
    size_t start = min_u64(memory->position, memory->size);
    size = min_u64(size, memory->size - start);
    memcpy(buffer, memory->data + start, size);
    memory->position += (off_t)size;
    return (ssize_t)size;
}

static int seek_stream(void *cookie, off64_t *offset, int whence)
{
    struct memory_stream *memory = cookie;
    if (memory->fd >= 0) {
        *offset = NEXT(lseek)(memory->fd, *offset, whence);
        return *offset < 0 ? -1 : 0;
    }
    off_t base = whence == SEEK_CUR   ? memory->position
                 : whence == SEEK_END ? (off_t)memory->size
                                      : 0;
    if (__builtin_add_overflow(base, *offset, offset) || *offset < 0)
        return fail_with(EINVAL);
    memory->position = *offset;
    return 0;
}

static int close_stream(void *cookie)
{
    struct memory_stream *memory = cookie;
    int fd = memory->fd;
    free(registry_take(&streams, memory->stream));
    return fd < 0 ? 0 : NEXT(close)(fd);
}

FILE *memory_stream_open(const struct route *route, int flags)
{
    struct memory_stream *memory = malloc(sizeof *memory + route->file.size);
    if (!memory)
        return NULL;
    *memory = (struct memory_stream){.flags = flags, .fd = -1, .size = route->file.size};
    memcpy(memory->path, route->path, strnlen(route->path, sizeof memory->path - 1));
    memcpy(memory->data, route->file.data, memory->size);
    memory->stream = fopencookie(
        memory, "r", (cookie_io_functions_t){read_stream, NULL, seek_stream, close_stream});
    if (memory->stream && registry_add(&streams, memory->stream, memory))
        return memory->stream;
    if (memory->stream)
        fclose(memory->stream);
    free(memory);
    errno = ENOMEM;
    return NULL;
}

struct memory_stream *memory_stream_of(FILE *stream)
{
    return registry_find(&streams, stream);
}

int memory_stream_descriptor(struct memory_stream *memory)
{
    flockfile(memory->stream);
    if (memory->fd < 0) {
        memory->fd =
            stand_in_open(memory->path, ENTRY_FILE, memory->data, memory->size, memory->flags);
        if (memory->fd >= 0 && memory->position)
            NEXT(lseek)(memory->fd, memory->position, SEEK_SET);
    }
    funlockfile(memory->stream);
    return memory->fd;
}

FILE *memory_stream_reopen(struct memory_stream *memory, __typeof__(freopen) *next,
                           const char *path, const char *mode)
{
    /* glibc gives a stream from fopencookie bad values here, and its freopen uses them. */
    FILE *stream = memory->stream;
    stream->_fileno = memory_stream_descriptor(memory);
    stream->_wide_data = NULL;
    FILE *result = next(path, mode, stream);
    free(registry_take(&streams, stream));
    return result;
}
