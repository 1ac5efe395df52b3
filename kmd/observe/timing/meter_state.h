/* What the meter keeps for a workgroup and for a wave. */
#pragma once

#include "kmd/observe/timing/line_history.h"
#include "kmd/observe/timing/meter.h"
#include "kmd/shader/wave/workgroup.h"

struct wave_meter {
    struct counts counts; /* of all the waves that have had its place */
    struct meter_run *run;
    struct workgroup_meter *workgroup;
    struct wave_clock *clock; /* NULL, and the rest unused, unless the run keeps time */

    uint64_t next_pc;
    uint64_t instructions;
    unsigned barriers; /* that it has reached */
    bool is_at_barrier, has_read_clock;

    /* See struct meter_reading. */
    uint64_t loop_pc; /* zero until the window opens */
    struct counts counts_before_window;
    struct moment window_start;
    bool is_cut_short;
};

struct workgroup_meter {
    struct moment barrier_full[2]; /* by the parity of the barrier */
    struct line_history lines;
    struct wave_meter *waves[MAX_WORKGROUP_WAVES];
};

/* Counts an access, and if the wave keeps time, returns when it is done. */
struct moment meter_access(struct wave_meter *meter, struct wave *wave, const struct ir_op *op);

bool meter_begin_wave(struct shader_observer *observer, struct wave *wave);
