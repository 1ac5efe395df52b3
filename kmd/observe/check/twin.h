/*
 * How undefined values are followed through registers. Each wave has a twin, which has loaded other
 * bytes wherever memory was undefined, and which repeats every operation on them. A value is
 * undefined where the two differ. So a mask, a select or a shift ends it exactly as far as it
 * should, and no operation needs a rule of its own.
 *
 * The twin keeps only the registers that differ: those in the wave's set, undefined.
 */
#pragma once

#include "kmd/observe/check/registers.h"
#include "kmd/observe/pieces.h"
#include "kmd/shader/steps/step.h"

/* The load that an undefined value came from. */
struct origin {
    uint64_t pc : 48;
    uint64_t region : 2;
    uint64_t is_computed : 1;  /* or else only moved, as padding is */
    uint64_t is_unwritten : 1; /* nothing had written any of its allocation */
};

struct twin {
    struct wave *wave;    /* made on first use, and kept from one wave to the next */
    uint64_t decision_pc; /* of the last comparison whose outcome was undefined */
    struct origin origins[REGISTER_COUNT];
};

struct checked_wave;

/* The bits in which the twin differs. */
uint32_t difference_at(const struct checked_wave *checked, unsigned number, unsigned lane);

/* Once the wave has written these lanes of a register. Their differences are stride words apart,
 * or else NULL for none. */
void set_differences(struct checked_wave *checked, unsigned number, uint64_t lanes,
                     const uint32_t *differences, size_t stride, struct origin origin);

/* Runs a step that only computes, on both. */
void run_with_twin(struct checked_wave *checked, const struct step *step,
                   const struct register_uses *uses);
