/* Path resolution over the host's files with the tree laid on top. Everything here keeps errno. */
#pragma once

#include "kmd/sysfs/paths.h"

#include <limits.h>

enum route_kind {
    ROUTE_HOST,   /* never enters the tree */
    ROUTE_DETOUR, /* enters the tree and leaves it again */
    ROUTE_TREE,   /* ends in the tree, perhaps at nothing */
    ROUTE_DEVICE,
    ROUTE_ERROR,
};

struct route {
    enum route_kind kind;
    int error;                 /* for ROUTE_ERROR */
    struct device_node device; /* for ROUTE_DEVICE */
    bool is_merged;            /* a host directory to which the tree adds entries */
    const char *real;          /* what to give the kernel, with the same dirfd, to reach the file */
    char *path;                /* absolute and normal, as the program knows it; "" if unknown */
    char buffer[2 * PATH_MAX]; /* the tree's root, and path right after it */
};

/* path must be readable. follow says whether a link in the last component is followed. */
void route_path(struct route *route, int dirfd, const char *path, bool follow);

/* The errno for a ROUTE_TREE to nothing: the given one, unless its directory is missing too. */
int route_error_if_absent(const struct route *route, int error_in_directory);

/* The route to what fd, or AT_FDCWD, has open. Returns false if that is plainly the host's. */
bool route_descriptor(struct route *route, int fd);

/* Whether libc, walking down from path by itself, would miss files of ours. */
bool hierarchy_is_emulated(const char *path);

/* Whether fd is a file of the tree that was opened by its emulated path. Quick for most others. */
bool is_open_in_tree(int fd);

/*
 * Rewrites in place what a link under /proc shows of a tree or a device, to what the program
 * opened. Returns whether it did.
 */
bool disguise_proc_link(const char *link, char *target, size_t capacity);

static inline bool route_is_emulated(const struct route *route)
{
    return route->kind == ROUTE_TREE || route->kind == ROUTE_DEVICE;
}
