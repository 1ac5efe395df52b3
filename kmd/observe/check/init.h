/* The init check: undefined values on their way through memory, and the uses that are reported. */
#pragma once

#include "kmd/observe/check/local_shadow.h"

struct wave_init {
    struct local_shadow scratch;
    uint64_t unwritten_size; /* of the last allocation that it read before anything wrote there */
    struct twin twin;
};

/* The bytes in which the twin's data of an access differs, lane after lane. */
struct data_differences {
    bool exists;               /* if not, the rest is not filled in */
    struct origin origins[16]; /* by word */
    uint32_t words[MAX_LANES][MAX_LANE_BYTES / 4];
};

/*
 * Before an access: checks its address and what it stores, and finds what it will load.
 * continues_item: a store of the same block fills the bytes just below it.
 */
void check_init_of_access(struct checked_wave *checked, const struct step *step,
                          bool continues_item, bool uses_undefined,
                          struct data_differences *loaded);

/* After it. */
void follow_load(struct checked_wave *checked, const struct ir_op *op,
                 const struct data_differences *loaded);

/* Before an operation that leaves its block, and after any that may have changed EXEC. */
void check_branch(struct checked_wave *checked, uint64_t pc, struct registers condition);

/* For the same block. */
bool continues_item(const struct ir_op *store, const struct ir_op *block);
