#pragma once

#include "agents.h"
#include "span.h"

enum attempt {
    VERIFIED,
    UNSUITED, /* no GPU takes it; this is not yet reported */
    FAILED,
};

/*
 * Loads a code object on each GPU that it suits, checks what arrived, and fills in `entry`. The
 * target's features may be narrower than the code object's own.
 */
enum attempt load_code_object(struct span data, const struct target *target,
                              const struct gpus *gpus, cJSON *entry);
