/* The process's machine, which is loaded at first need. A failure is reported once. */
#pragma once

#include "kmd/sysfs/paths.h"
#include "kmd/sysfs/tree.h"

/* NULL if the selected profile is bad. */
const struct machine *emulated_machine(void);

/* The machine's files, with this process's readings. There must be a machine. */
struct tree emulated_tree(void);

/* Loads the machine only if the answer depends on it. path is as in sysfs/paths.h. */
enum path_owner emulated_path_owner(const char *path);

/* Whether this thread is inside one of the above, whose own calls must see the host as it is. */
bool routing_is_suspended(void);
