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

/* The errno with which the kernel would refuse a normal user this open of a tree path, or 0. */
int open_refusal(const struct route *route, int flags);

/* For any route but ROUTE_HOST. Returns a descriptor, or -1 with errno set. */
int open_route(const struct route *route, int flags, mode_t mode);

/* Watches fd, opened at the end of a route to the host, if paths from it could reach the tree. */
void watch_if_near_tree(const struct route *route, int fd);
