/* The process's machine and its tree, each made at first need. A failure is reported once. */
#pragma once

#include "kmd/sysfs/paths.h"

#include <stddef.h>

/* NULL if the selected profile is bad. */
const struct machine *emulated_machine(void);

/* NULL if there is no machine or its tree cannot be built. */
const char *emulated_tree_root(void);

/* Loads the machine only if the answer depends on it. path is as in sysfs/paths.h. */
enum path_owner emulated_path_owner(const char *path);

/* The present text of a file of the tree, to free, or NULL if it never changes. */
char *emulated_live_text(const char *path);

/* Whether this thread is inside one of the above, whose own calls must see the host as it is. */
bool routing_is_suspended(void);

/* The length of the root of a tree, of any profile, at the start of a canonical path; else 0. */
size_t tree_root_length(const char *host_path);
