/* The process's machine and its tree, each made at first need. A failure is reported once. */
#pragma once

#include "kmd/profile/machine.h"

#include <stddef.h>

/* NULL if the selected profile is bad. */
const struct machine *emulated_machine(void);

/* NULL if there is no machine or its tree cannot be built. */
const char *emulated_tree_root(void);

/* Whether this thread is inside one of the above, whose own calls must see the host as it is. */
bool emulation_is_loading(void);

/* The length of the root of a tree, of any profile, at the start of a canonical path; else 0. */
size_t tree_root_length(const char *host_path);
