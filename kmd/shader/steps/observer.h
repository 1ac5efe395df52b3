/* What watches a run. A core with an observer lowers its IR to instrumented steps, and compiles
 * nothing. */
#pragma once

#include "kmd/shader/steps/step.h"

struct shader_observer {
    /*
     * Called before each instruction, on any thread, with the count steps that hold its IR.
     * Returning false stops the dispatch with the wave at that instruction, which is not reported
     * again.
     */
    bool (*before_instruction)(struct shader_observer *observer, struct wave *wave,
                               const struct step *steps, size_t count);
};
