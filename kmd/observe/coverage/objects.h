/* The code objects of this process, from their loading until their counts are filed. One thread at
 * a time. */
#pragma once

#include "kmd/observe/coverage/lcov.h"
#include "kmd/profile/profile.h"
#include "kmd/shader/isa/decode.h"

/* Catches up with the runtime's list. Returns whether an object is new. */
bool objects_update(void);

/* Whether an object that is loaded has code there. */
bool objects_have_code_at(uint64_t pc);

/* NULL if the instruction is not to be counted. */
_Atomic uint64_t *objects_find_counter(uint64_t pc, const struct instruction *instruction);

/* Adds to the file what has changed since the last call. */
bool objects_file(const char *path, const struct machine *machine, struct refusal *refusal);

/* Whether the program has code, none of which has a line, and nothing has been said of that. */
bool objects_lack_lines(void);

/* Neither locks nor frees. */
void objects_forget_parent(void);
