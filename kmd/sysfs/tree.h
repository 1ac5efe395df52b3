/*
 * The files that the driver shows under /sys, /dev and /proc. They are stored nowhere: each
 * question is answered from the machine's description, with no allocation and no lock.
 *
 * Paths are as in paths.h, and have no link before their last component.
 */
#pragma once

#include "kmd/gpu/memory/usage.h"
#include "kmd/gpu/process_status.h"
#include "kmd/profile/profile.h"

#include <sys/types.h>

#define SYSFS_PAGE 4096
#define SYSFS_PATH_MAX 160
#define KFD_DIRECTORY "/sys/devices/virtual/kfd/kfd"

enum entry_type {
    ENTRY_DIRECTORY,
    ENTRY_FILE,
    ENTRY_DEVICE,
    ENTRY_LINK, /* its data is the target, which is relative and inside the tree */
};

/* Where the files that change get their values: the driver's functions, or a test's. */
struct readings {
    struct memory_usage (*memory_usage)(unsigned gpu_index);
    bool (*read_process)(const struct machine *machine, pid_t pid, struct process_status *status);
    void (*list_processes)(const struct machine *machine, void (*visit)(pid_t pid, void *context),
                           void *context);
};

struct tree {
    const struct machine *machine;
    const struct readings *readings; /* NULL for a machine that nobody uses */
};

struct tree_file {
    enum entry_type type;
    size_t size;
    char data[SYSFS_PAGE];
};

/* Returns whether there is anything at path. */
bool sysfs_tree_find(struct tree tree, const char *path, struct tree_file *file);

typedef void entry_visitor(const char *name, enum entry_type type, void *context);

/* Visits the entries of a directory, some perhaps more than once. */
void sysfs_tree_list(struct tree tree, const char *path, entry_visitor *visit, void *context);

/* Writes real files into directory, which must be empty or absent. Devices become empty files. */
bool sysfs_tree_export(const struct machine *machine, const char *directory,
                       struct profile_error *error);
