/*
 * What watches a run. A core with an observer compiles nothing, and lets the observer put a step of
 * its own, a hook, before the step of any operation.
 */
#pragma once

#include "kmd/shader/steps/step.h"

/* Where an operation stands. */
struct op_position {
    const struct ir_op *block; /* its block's first operation */
    bool is_first;             /* in its instruction */
};

struct shader_observer {
    /*
     * Called when a block is lowered. Returns the hook for op, or NULL, and may fill in its notes.
     * A hook runs on any thread, with op in the next step. It goes on with next_step, or calls
     * run_alone and goes on after that step. At an instruction's first operation it may also stop
     * the dispatch, with pause_wave and WAVE_STOPPED; it then runs again when the wave goes on.
     */
    step_function *(*choose_hook)(struct shader_observer *observer, const struct ir_op *op,
                                  struct op_position position, void *notes);

    /* These two may be NULL. Waves begin in order, and false means that memory is short. */
    bool (*begin_wave)(struct shader_observer *observer, struct wave *wave);
    void (*free_workgroup_state)(void *state);
};

/* A hook has no operands, so its notes take their place. */
#define HOOK_NOTES_SIZE (sizeof(struct ir_op) - offsetof(struct ir_op, dst))

static inline void *hook_notes(struct step *hook)
{
    return (char *)&hook->op + offsetof(struct ir_op, dst);
}

/* Runs one step that neither jumps nor pauses the wave. False if the wave fails. */
bool run_alone(struct wave *wave, const struct step *step);
