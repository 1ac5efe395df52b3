/* A step is an IR operation and the function that does it for a whole wave. */
#pragma once

#include "kmd/shader/memory/spans.h"
#include "kmd/shader/wave/operands.h"

/*
 * Runs step and those after it. Returns the step that a jump leads to, or NULL if the wave stops.
 */
typedef struct step *step_function(struct wave *wave, struct step *step);

struct step {
    step_function *run;
    union {
        struct site site;             /* of an access */
        _Atomic(struct block *) link; /* of a jump: where it led last */
        void *owner;                  /* of a step that stands for no operation */
    };
    struct ir_op op;
};

/* How every step that does not jump ends. The compiler makes it a jump. */
ALWAYS_INLINE struct step *next_step(struct wave *wave, struct step *step)
{
    return step[1].run(wave, step + 1);
}

/* Gives up the wave's turn. It goes on with resume, which must begin an instruction or be safe to
 * begin again. */
ALWAYS_INLINE struct step *pause_wave(struct wave *wave, enum wave_state state, struct step *resume)
{
    wave->state = state;
    wave->resume = resume;
    return NULL;
}

/* Whether the two belong to one instruction. */
static inline bool in_same_instruction(const struct ir_op *a, const struct ir_op *b)
{
    return a->pc == b->pc && a->count == b->count;
}
