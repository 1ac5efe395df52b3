/* The few files whose text is made when they are opened. The tree holds their idle text. */
#pragma once

#include "kmd/gpu/usage.h"
#include "kmd/profile/machine.h"

/* Whether a file with this last component may be live: a test to make before resolving links. */
bool sysfs_name_may_be_live(const char *name);

/*
 * Returns the text of a live file, to free, or NULL if path is not one. path is as in paths.h,
 * with its links resolved. usage is gpu_memory_usage, or a test's stand-in.
 */
char *sysfs_live_text(const struct machine *machine, const char *path,
                      struct memory_usage (*usage)(unsigned gpu_index));
