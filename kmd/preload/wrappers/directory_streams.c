/* opendir, readdir and their kin. */
#include "kmd/base/user_memory.h"
#include "kmd/base/util.h"
#include "kmd/preload/listing.h"
#include "kmd/preload/next.h"
#include "kmd/preload/stand_in.h"
#include "kmd/preload/watch.h"

#include <stddef.h>
#include <string.h>
#include <sys/syscall.h>

EXPORT DIR *fdopendir(int fd)
{
    if (fd >= 0 && is_watched(fd))
        return listing_adopt(fd);
    int saved_errno = errno;
    DIR *stream = NEXT(fdopendir)(fd);
    if (stream || errno != ENOTDIR || !is_stand_in(fd))
        return stream;
    errno = saved_errno;
    return listing_adopt(fd);
}

EXPORT DIR *opendir(const char *path)
{
    int saved_errno = errno;
    DIR *stream = NEXT(opendir)(path);
    if (!lookup_needs_route(AT_FDCWD, path, !stream))
        return stream;
    if (stream)
        NEXT(closedir)(stream);
    errno = saved_errno;
    return listing_open(AT_FDCWD, path);
}

EXPORT int closedir(DIR *stream)
{
    struct listing *listing = listing_of(stream);
    return listing ? NEXT(close)(listing_free(listing)) : NEXT(closedir)(stream);
}

EXPORT int dirfd(DIR *stream)
{
    struct listing *listing = listing_of(stream);
    return listing ? listing->fd : NEXT(dirfd)(stream);
}

static void *next_entry(struct listing *listing)
{
    if (listing->position >= listing->count && listing->error)
        errno = listing->error;
    return listing->position < listing->count ? &listing->entries[listing->position++] : NULL;
}

#define WRAP_READDIR(suffix)                                                                       \
    EXPORT struct dirent##suffix *readdir##suffix(DIR *stream)                                     \
    {                                                                                              \
        struct listing *listing = listing_of(stream);                                              \
        return listing ? next_entry(listing) : NEXT(readdir##suffix)(stream);                      \
    }                                                                                              \
    EXPORT int readdir##suffix##_r(DIR *stream, struct dirent##suffix *buffer,                     \
                                   struct dirent##suffix **result)                                 \
    {                                                                                              \
        struct listing *listing = listing_of(stream);                                              \
        if (!listing)                                                                              \
            return NEXT(readdir##suffix##_r)(stream, buffer, result);                              \
        const struct dirent *entry = next_entry(listing);                                          \
        *result = entry ? memcpy(buffer, entry, directory_entry_size(entry)) : NULL;               \
        return entry ? 0 : listing->error;                                                         \
    }

WRAP_READDIR()
WRAP_READDIR(64)

EXPORT void rewinddir(DIR *stream)
{
    struct listing *listing = listing_of(stream);
    if (listing)
        listing_rewind(listing);
    else
        NEXT(rewinddir)(stream);
}

EXPORT long telldir(DIR *stream)
{
    struct listing *listing = listing_of(stream);
    return listing ? (long)listing->position : NEXT(telldir)(stream);
}

EXPORT void seekdir(DIR *stream, long position)
{
    struct listing *listing = listing_of(stream);
    if (listing)
        listing->position = position;
    else
        NEXT(seekdir)(stream, position);
}

/* Copies entries from position on, as long as they fit. Returns their size or a negative errno. */
static ssize_t copy_entries(struct listing *listing, char *buffer, size_t capacity)
{
    size_t size = 0;
    for (; listing->position < listing->count; listing->position++) {
        struct dirent entry = listing->entries[listing->position];
        entry.d_reclen = round_up(directory_entry_size(&entry), _Alignof(struct dirent));
        entry.d_off = FIRST_ENTRY_OFFSET - entry.d_off;
        if (size + entry.d_reclen > capacity)
            return size ? (ssize_t)size : -EINVAL;
        if (copy_to_user((uintptr_t)buffer + size, &entry, entry.d_reclen))
            return -EFAULT;
        size += entry.d_reclen;
    }
    return size || !listing->error ? (ssize_t)size : -listing->error;
}

SLOW_PATH static ssize_t read_stand_in(int fd, void *buffer, size_t capacity)
{
    struct listing *listing = listing_of(listing_adopt(fd));
    if (!listing)
        return -1;
    off_t offset = NEXT(lseek)(fd, 0, SEEK_CUR);
    listing->position = offset > 0 ? FIRST_ENTRY_OFFSET - offset : 0;
    ssize_t size = copy_entries(listing, buffer, capacity);
    NEXT(lseek)(fd, FIRST_ENTRY_OFFSET - (off_t)listing->position, SEEK_SET);
    listing_free(listing);
    return size < 0 ? fail_with((int)-size) : size;
}

/* Made directly, as glibc has this function only since 2.30. */
EXPORT ssize_t getdents64(int fd, void *buffer, size_t capacity)
{
    ssize_t size = syscall(SYS_getdents64, fd, buffer, min_u64(capacity, INT_MAX));
    return size < 0 && errno == ENOTDIR && is_stand_in(fd) ? read_stand_in(fd, buffer, capacity)
                                                           : size;
}
