/* One copy of each path and function name of a code object, in a form that fits on a line of lcov.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* All zero if it is empty. */
struct names {
    char **slots;
    size_t count, capacity;
};

/* These two give NULL if memory is short. */
const char *keep_path(struct names *names, const char *path);
const char *keep_function_name(struct names *names, const char *name);

void names_clear(struct names *names);
