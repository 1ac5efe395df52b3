/* A SARIF 2.1.0 file that any number of processes add their findings to. */
#pragma once

#include "kmd/observe/options.h"
#include "kmd/observe/report/source.h"

struct sarif_result {
    enum check check;
    uint64_t fingerprint; /* equal for one place in any process */
    const char *message;
    const struct frame *frame; /* or NULL, like the next */
    const struct frame *other_frame;
    const char *other_message;
};

/* The members of a result as JSON, to free; NULL if memory is short. */
char *sarif_format(const struct sarif_result *result);

struct sarif_addition {
    uint64_t fingerprint;
    const char *members;
    uint64_t occurrences;
};

/* Makes the file if there is none. A result that is there already only has its count raised. */
bool sarif_add(const char *path, const struct sarif_addition *additions, size_t count,
               struct refusal *refusal);
