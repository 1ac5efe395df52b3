/* Files, numbers and spellings, as every reader of this directory needs them. */
#pragma once

#include "kmd/profile/profile.h"

/*
 * Returns the file's bytes and a NUL, to free, or NULL with errno set and error filled. It may be a
 * pipe. The message starts with the path.
 */
char *read_file(const char *path, size_t limit, size_t *size, struct profile_error *error);

/*
 * Reads a decimal or 0x number with no sign or space in front. With a NULL end, the number must be
 * all of text.
 */
bool parse_number(const char *text, uint64_t *value, const char **end);

/* The nearest to a mistyped word of the candidates offered so far, or NULL if none is near. */
struct suggestion {
    const char *best;
    unsigned distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *typed, const char *candidate);
