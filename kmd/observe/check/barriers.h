/* The barrier check: threads of a workgroup that do not meet at one barrier. */
#pragma once

#include "kmd/observe/report/finding.h"
#include "kmd/shader/ir/ir.h"
#include "kmd/shader/wave/workgroup.h"

struct checked_wave;

struct workgroup_barrier {
    /* Where the first wave has arrived, in this phase. */
    struct place first;
    struct call_stack stack;
    bool has_ended_wave;
    struct place end; /* of the first such */
};

/* These come before the operation. */
void note_branch(struct checked_wave *checked, const struct ir_op *branch);
void check_barrier(struct checked_wave *checked, const struct ir_op *signal);
void check_wave_end(struct checked_wave *checked, const struct ir_op *end);
