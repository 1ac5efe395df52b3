/* What programs do with an open device: ioctl, mmap, and the calls that close it. */
#include "kmd/preload/device.h"
#include "kmd/preload/next.h"

#include <stdarg.h>

/* The kernel answers these for every file, before it asks a driver. */
static bool is_generic_request(unsigned request)
{
    return request == FIOCLEX || request == FIONCLEX || request == FIONBIO || request == FIOASYNC;
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);

    struct device_file *file = is_generic_request(request) ? NULL : device_file_of(fd);
    if (!file)
        return NEXT(ioctl)(fd, request, argument);

    int saved_errno = errno;
    const struct device_operations *operations = file->operations;
    int result =
        operations->ioctl ? operations->ioctl(file, request, (uintptr_t)argument) : -ENOTTY;
    device_file_put(file);
    errno = saved_errno;
    return result < 0 ? fail_with(-result) : result;
}

static int map_device(struct device_file *file, struct map_request *request)
{
    if (request->length == 0 || request->offset % getpagesize() != 0)
        return -EINVAL;
    return file->operations->mmap ? file->operations->mmap(file, request) : -ENODEV;
}

static void *map(__typeof__(mmap) *next, void *address, size_t length, int protection, int flags,
                 int fd, off_t offset)
{
    struct device_file *file = flags & MAP_ANONYMOUS ? NULL : device_file_of(fd);
    if (!file)
        return next(address, length, protection, flags, fd, offset);

    int saved_errno = errno;
    struct map_request request = {address, length, protection, flags, offset};
    int error = map_device(file, &request);
    device_file_put(file);
    errno = error ? -error : saved_errno;
    return error ? MAP_FAILED : request.address;
}

EXPORT void *mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset)
{
    return map(NEXT(mmap), address, length, protection, flags, fd, offset);
}

EXPORT void *mmap64(void *address, size_t length, int protection, int flags, int fd, off_t offset)
{
    return map(NEXT(mmap64), address, length, protection, flags, fd, offset);
}

#define WRAP_CLOSING(name, parameters, arguments, closed_fd)                                       \
    EXPORT int name parameters                                                                     \
    {                                                                                              \
        bool may_release = descriptor_prepare_close(closed_fd);                                    \
        int result = NEXT(name) arguments;                                                         \
        if (may_release)                                                                           \
            descriptor_release_closed();                                                           \
        return result;                                                                             \
    }

WRAP_CLOSING(close, (int fd), (fd), fd)
WRAP_CLOSING(dup2, (int from, int to), (from, to), to)
WRAP_CLOSING(dup3, (int from, int to, int flags), (from, to, flags), to)
WRAP_CLOSING(close_range, (unsigned first, unsigned last, int flags), (first, last, flags), -1)

EXPORT void closefrom(int first)
{
    bool may_release = descriptor_prepare_close(-1);
    NEXT(closefrom)(first);
    if (may_release)
        descriptor_release_closed();
}
