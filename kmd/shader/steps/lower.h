/* From IR to steps. */
#pragma once

#include "kmd/shader/steps/observer.h"

struct lowering {
    enum lane_width width;
    struct observer_list observers;
    const struct instruction *instructions; /* of the block at hand, if there are observers */
    bool shuffles;      /* a wave may lose its turn before any memory instruction */
    bool host_reorders; /* any two accesses, where x86 only lets a load pass a store */
    unsigned next_site;
};

/* Returns how many steps the operations take, and writes them unless steps is NULL. */
size_t lower_to_steps(struct lowering *lowering, const struct ir_op *ops, size_t count,
                      unsigned lanes, struct step *steps);
