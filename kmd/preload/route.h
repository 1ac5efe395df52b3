/* Path resolution over the host's files with the tree laid on top. Everything here keeps errno. */
#pragma once

#include "kmd/sysfs/paths.h"
#include "kmd/sysfs/tree.h"

#include <limits.h>

enum route_kind {
    ROUTE_HOST,   /* never enters the tree */
    ROUTE_DETOUR, /* enters the tree and leaves it again */
    ROUTE_TREE,   /* ends at a file, directory or link of the tree */
    ROUTE_DEVICE,
    ROUTE_ERROR,
};

struct route {
    enum route_kind kind;
    int error;                 /* for ROUTE_ERROR */
    bool lacks_only_name;      /* the error is that a directory of the tree has no such entry */
    struct device_node device; /* for ROUTE_DEVICE */
    bool is_merged;            /* a host directory to which the tree adds entries */
    int dirfd;                 /* where it started */
    const char *real;          /* what to give Linux with dirfd; NULL unless it ends on the host */
    char path[PATH_MAX];       /* absolute and normal, as the program knows it; "" if unknown */
    struct tree_file file;     /* for ROUTE_TREE and ROUTE_DEVICE */
};

/* path must be readable. follow says whether a link in the last component is followed. */
void route_path(struct route *route, int dirfd, const char *path, bool follow);

/* The route to what fd, or AT_FDCWD, has open. */
void route_descriptor(struct route *route, int fd);

/* Which of /sys, /dev and /proc an emulated path is under. */
const char *mount_point(const char *path);

/* The same, or "/" if the host lacks it. */
const char *present_mount_point(const char *path);

/* For calls that only ask about a file: its real path, or that of the file system it seems on. */
static inline const char *route_host_path(const struct route *route)
{
    return route->real ? route->real : present_mount_point(route->path);
}

/* Whether libc, walking down from path by itself, would miss files of ours. */
bool hierarchy_is_emulated(const char *path);

/*
 * Rewrites in place what a link under /proc shows of a stand-in or a device, to what the program
 * opened. Returns whether it did.
 */
bool disguise_proc_link(const char *link, char *target, size_t capacity);

static inline bool route_is_emulated(const struct route *route)
{
    return route->kind == ROUTE_TREE || route->kind == ROUTE_DEVICE;
}

static inline bool route_is_tree_directory(const struct route *route)
{
    return route->kind == ROUTE_TREE && route->file.type == ENTRY_DIRECTORY;
}
