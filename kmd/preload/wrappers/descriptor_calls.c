/* What programs do with an open device: ioctl, mmap, lseek, and the calls that close it. */
#include "kmd/base/address_limit.h"
#include "kmd/base/host_pages.h"
#include "kmd/base/util.h"
#include "kmd/gpu/memory/share.h"
#include "kmd/gpu/system.h"
#include "kmd/preload/device.h"
#include "kmd/preload/next.h"

#include <stdarg.h>

/* Linux answers these for every file, before it asks a driver. */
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
    if (request->length == 0 || request->offset % host_page_size() != 0)
        return -EINVAL;
    return file->operations->mmap ? file->operations->mmap(file, request) : -ENODEV;
}

/* Only a process that has opened a device pays for the look. */
static bool is_dmabuf(int fd, struct range *extent)
{
    struct dmabuf dmabuf;
    if (!gpu_system_current() || !dmabuf_describe(fd, &dmabuf))
        return false;
    *extent = dmabuf.extent;
    return true;
}

static void note_mapping(void *address, size_t length, bool maps_dmabuf)
{
    struct gpu_system *system = gpu_system_current();
    if (!system)
        return;
    svm_note_map(&system->memory.svm,
                 (struct range){(uintptr_t)address, round_up_to_host_page(length)});
    if (maps_dmabuf)
        system->memory.svm.device_mappings.is_incomplete = true;
}

static void *map(__typeof__(mmap) *next, void *address, size_t length, int protection, int flags,
                 int fd, off_t offset)
{
    struct device_file *file = flags & MAP_ANONYMOUS ? NULL : device_file_of(fd);
    struct range buffer;
    bool maps_dmabuf = !file && !(flags & MAP_ANONYMOUS) && is_dmabuf(fd, &buffer);
    if (maps_dmabuf) {
        if ((uint64_t)offset > buffer.size || length > buffer.size - (uint64_t)offset) {
            errno = EINVAL;
            return MAP_FAILED;
        }
        offset += (off_t)buffer.start;
    }
    if (!file) {
        void *result = next(address, length, protection, flags, fd, offset);
        if (result != MAP_FAILED)
            note_mapping(result, length, maps_dmabuf);
        /* ROCr reserves addresses this way, and aborts with no reason given if it cannot. */
        if (result == MAP_FAILED && protection == PROT_NONE && gpu_system_current())
            blame_address_limit(length);
        return result;
    }

    int saved_errno = errno;
    struct map_request request = {address, length, protection, flags, offset};
    int error = map_device(file, &request);
    device_file_put(file);
    errno = error ? -error : saved_errno;
    if (error)
        blame_address_limit(length);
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

EXPORT int munmap(void *address, size_t length)
{
    struct gpu_system *system = gpu_system_current();
    struct range pages = {untagged_address((uintptr_t)address), round_up_to_host_page(length)};
    /* Beforehand, as another thread may map the addresses again at once. */
    if (system && pages.start % host_page_size() == 0 && length < GPU_ADDRESS_LIMIT)
        gpu_system_note_unmap(system, pages);
    return NEXT(munmap)(address, length);
}

/* The devices cannot seek, and a dma-buf allows only the two seeks that tell its size. */
static off_t seek(__typeof__(lseek) *next, int fd, off_t offset, int whence)
{
    if (gpu_system_current() && descriptor_device(fd))
        return fail_with(ESPIPE);

    struct range buffer;
    if (whence == SEEK_CUR || !is_dmabuf(fd, &buffer))
        return next(fd, offset, whence);
    if (offset != 0 || (whence != SEEK_SET && whence != SEEK_END))
        return fail_with(EINVAL);
    return whence == SEEK_END ? (off_t)buffer.size : 0;
}

EXPORT off_t lseek(int fd, off_t offset, int whence)
{
    return seek(NEXT(lseek), fd, offset, whence);
}

EXPORT off_t lseek64(int fd, off_t offset, int whence)
{
    return seek(NEXT(lseek64), fd, offset, whence);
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
