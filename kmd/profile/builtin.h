/* The files of configs/, which embed.cmake turns into this table. */
#pragma once

struct builtin_profile {
    const char *name;
    const char *text;
};

/* In alphabetical order, and ended by a NULL name. */
extern const struct builtin_profile builtin_profiles[];
