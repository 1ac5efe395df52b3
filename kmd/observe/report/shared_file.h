/* A text file that any number of processes add their results to, one at a time. */
#pragma once

#include <stdio.h>

#include "kmd/observe/options.h"

struct shared_format {
    const char *name;  /* completes "libkmd's" */
    const char *start; /* a file that starts otherwise is left alone */
    uint64_t size_limit;
    /* Writes the whole new file. It may change the old one's text. False, with errno set, leaves
     * the file as it was. */
    bool (*merge)(FILE *out, char *old, void *context);
};

/* Makes the file if there is none. */
bool shared_file_update(const char *path, const struct shared_format *format, void *context,
                        struct refusal *refusal);

/*
 * For the file that a variable names: prepares it, and returns a path to free that holds if the
 * program changes directory. NULL after one line on stderr.
 */
char *claim_shared_file(const char *variable, const char *path,
                        bool (*prepare)(const char *path, struct refusal *refusal));
