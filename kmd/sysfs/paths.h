/*
 * Which paths the tree answers for. A path here is absolute and normal: no ".", "..", doubled or
 * final slash.
 */
#pragma once

#include "kmd/profile/machine.h"

#include <sys/types.h>

#define DRM_DEVICE_MAJOR 226
/* The kernel picks this one at boot. Ours is from the range kept for local use. */
#define KFD_DEVICE_MAJOR 127

/* The path from directory down to path: "" if they are the same, NULL if path is not under it. */
const char *path_within(const char *path, const char *directory);

enum path_owner {
    PATH_HOST,   /* not ours */
    PATH_HIDDEN, /* absent on every machine, whatever the host has there */
    PATH_TREE,   /* the tree alone answers, if only with ENOENT: that hides the host's GPUs */
    PATH_MERGED, /* a host directory to which the tree adds entries; the tree's if the host lacks it
                  */
};

/*
 * The owner of path if that is the same on every machine, else PATH_MERGED: only sysfs_path_owner
 * can tell. Reads no profile and makes no system call.
 */
enum path_owner sysfs_path_may_be_ours(const char *path);

/* Whether path is a merged directory on every machine, such as /sys/class. As cheap as the above.
 */
bool sysfs_path_is_ancestor(const char *path);

/*
 * A merged directory lists the tree's entries, and those of the host's whose own path is
 * PATH_HOST or PATH_MERGED. A host's AMD GPU under /sys/bus/pci/devices is PATH_TREE, and so
 * hidden.
 */
enum path_owner sysfs_path_owner(const struct machine *machine, const char *path);

enum device_kind {
    DEVICE_KFD,
    DEVICE_RENDER,
    DEVICE_CARD,
};

struct device_node {
    enum device_kind kind;
    const struct machine_gpu *gpu; /* NULL for /dev/kfd */
    dev_t number;
};

/* Whether path, with its links resolved, is a character device of the machine. */
bool sysfs_device_node(const struct machine *machine, const char *path, struct device_node *node);
