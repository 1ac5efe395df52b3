/* The observer that counts the active lanes of each instruction. */
#pragma once

#include "kmd/shader/steps/observer.h"

struct counting_observer {
    struct shader_observer base;
    /* The counter of an instruction that is being translated, as in counts.h; or NULL. */
    _Atomic uint64_t *(*find_counter)(uint64_t pc, const struct instruction *instruction,
                                      bool begins_block);
    atomic_bool has_new_code; /* set when an instruction may have run for the first time */
};

/* Fills in the base. */
void counting_observer_init(struct counting_observer *observer);
