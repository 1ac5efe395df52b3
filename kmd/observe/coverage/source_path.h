/* Which source files are reported, and under what path. */
#pragma once

#include "kmd/observe/coverage/dwarf/debug_info.h"

enum source_kind {
    SOURCE_OF_USER,
    SOURCE_OF_TOOLCHAIN,
    SOURCE_VANISHED, /* it was compiled at run time, from a temporary file */
};

/* *path is to free, and is NULL only if memory is short. */
enum source_kind find_source(const struct source_file *file, char **path);
