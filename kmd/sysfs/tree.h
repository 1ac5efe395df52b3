/*
 * The files that the driver shows under /sys, /dev and /proc, as a real directory tree.
 *
 * The tree mirrors absolute paths under its root, and its symbolic links are relative and stay
 * inside it. Device nodes are empty regular files there; see paths.h. Its files are read-only.
 */
#pragma once

#include "kmd/profile/profile.h"

/*
 * Finds this user's tree for machine, or builds it. Returns its root, a canonical absolute path to
 * free, or NULL with error filled. The root is $TMPDIR/libkmd-<uid>/<hash of the content>.
 */
char *sysfs_tree_root(const struct machine *machine, struct profile_error *error);

/* Writes the tree into directory, which must be empty or absent. */
bool sysfs_tree_export(const struct machine *machine, const char *directory,
                       struct profile_error *error);
