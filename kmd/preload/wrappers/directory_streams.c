/* opendir, readdir and their kin. */
#include "kmd/preload/listing.h"
#include "kmd/preload/next.h"
#include "kmd/preload/watch.h"

#include <stddef.h>
#include <string.h>

EXPORT DIR *fdopendir(int fd)
{
    DIR *stream = NEXT(fdopendir)(fd);
    if (stream && is_watched(fd))
        listing_attach(stream);
    return stream;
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
    if (listing)
        listing_detach(listing);
    return NEXT(closedir)(stream);
}

static void *next_entry(struct listing *listing)
{
    if (listing->position == listing->count && listing->error)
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
    NEXT(rewinddir)(stream);
    struct listing *listing = listing_of(stream);
    if (listing)
        listing->position = 0;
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
