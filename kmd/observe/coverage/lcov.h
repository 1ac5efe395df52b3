/* An lcov tracefile that any number of processes add their counts to. */
#pragma once

#include "kmd/observe/coverage/array.h"
#include "kmd/observe/options.h"

struct lcov_record {
    const char *path;
    const char *function; /* NULL for a line */
    uint32_t line;        /* zero if a function's is not known */
    int64_t count;        /* negative to take back what was added before */
};

typedef ARRAY_OF(struct lcov_record) lcov_records;

/* Sorts them, and sums those of one line or function. */
void lcov_combine(lcov_records *records);

/* Makes the file if there is none. additions may be NULL. */
bool lcov_add(const char *path, const lcov_records *additions, struct refusal *refusal);

/* Makes the file if there is none, and refuses one that holds something else. */
static inline bool lcov_file_prepare(const char *path, struct refusal *refusal)
{
    return lcov_add(path, NULL, refusal);
}
