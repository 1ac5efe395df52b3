/* open(2) for the files that routes end in. */
#pragma once

#include "kmd/preload/route.h"

#include <fcntl.h>

/* Whether an open with these flags leaves the host as it was, so that it may be tried first. */
static inline bool open_is_lookup(int flags)
{
    return (flags & O_ACCMODE) == O_RDONLY && !(flags & (O_CREAT | O_TRUNC));
}

static inline bool open_follows_links(int flags)
{
    return !(flags & O_NOFOLLOW) && (flags & (O_CREAT | O_EXCL)) != (O_CREAT | O_EXCL);
}

/* Returns a descriptor, or -1 with errno set. */
int open_route(const struct route *route, int flags, mode_t mode);

/* The same, but of a real directory for fchdir. route must not end on the host. */
int open_working_directory(const struct route *route);

/* Watches fd, opened at the end of a route to the host, if paths from it could reach the tree. */
void watch_if_near_tree(const struct route *route, int fd);
