/* Environment variables that may name a file. */
#pragma once

#include <stdlib.h>

/* NULL if it is unset or empty, or if the program runs with privileges that its caller lacks. */
static inline const char *secure_setting(const char *variable)
{
    const char *value = secure_getenv(variable);
    return value && *value ? value : NULL;
}
