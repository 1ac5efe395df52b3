/* The three things to do with a machine's entries: name them, write them, and look for them. */
#pragma once

#include "kmd/profile/machine.h"

uint64_t tree_hash(const struct machine *machine);

/* root is a descriptor of an empty directory. Returns 0 or an errno. */
int tree_write(const struct machine *machine, int root);

bool tree_is_complete(const struct machine *machine, int root);

/* Removes name and all under it, if it is there. */
void tree_remove(int parent, const char *name);
