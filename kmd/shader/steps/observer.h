/*
 * What watches a run. An observer may put a step of its own, a hook, before the step of any
 * operation.
 */
#pragma once

#include "kmd/shader/steps/step.h"

/* Where an operation stands. */
struct op_position {
    const struct ir_op *block;             /* its block's first operation */
    bool is_first;                         /* in its instruction */
    const struct instruction *instruction; /* NULL in a wave's start-up */
};

struct shader_observer {
    /*
     * Called when a block is lowered. Returns the hook for op, or NULL, and may fill in its notes.
     * A hook runs on any thread, and goes on with next_step. That of the last observer has op in
     * the next step, and may instead call run_alone and go on after that step. At an instruction's
     * first operation a hook may also stop the dispatch, with pause_wave and WAVE_STOPPED; it then
     * runs again when the wave goes on.
     */
    step_function *(*choose_hook)(struct shader_observer *observer, const struct ir_op *op,
                                  struct op_position position, void *notes);

    /* These two may be NULL. Waves begin in order, and false means that memory is short. Only one
     * of a core's observers can keep an observer_state. */
    bool (*begin_wave)(struct shader_observer *observer, struct wave *wave);
    void (*free_workgroup_state)(void *state);

    /* Its hooks have no notes, and stand only at operations that machine code leaves to steps.
     * Under any other observer nothing is compiled. */
    bool allows_compiling;
};

/* Those that watch one dispatch. */
struct observer_list {
    unsigned count;
    struct shader_observer *items[1 + SHADER_MAX_OBSERVERS];
};

/* A hook has no operands, so its notes take their place. */
#define HOOK_NOTES_SIZE (sizeof(struct ir_op) - offsetof(struct ir_op, dst))

static inline void *hook_notes(struct step *hook)
{
    return (char *)&hook->op + offsetof(struct ir_op, dst);
}

/* The step that a hook stands before. Its operation must not be IR_NOTHING. */
static inline struct step *hooked_step(struct step *hook)
{
    while (hook->op.kind == IR_NOTHING)
        hook++;
    return hook;
}

/* Runs one step that neither jumps nor pauses the wave. False if the wave fails. */
bool run_alone(struct wave *wave, const struct step *step);
