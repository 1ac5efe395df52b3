/*
 * The wait check. Each memory instruction takes the next ticket of its counter, and a wait declares
 * the tickets up to some number done. A register is pending from a load until then.
 */
#pragma once

#include "kmd/observe/check/registers.h"

struct checked_wave;

struct pending_result {
    uint64_t pc;
    uint64_t lanes;
    uint32_t ticket;
    enum counter counter;
};

/* A load that goes straight to LDS. */
struct pending_lds_load {
    uint64_t pc;
    uint32_t start, end;
    uint32_t ticket;
};

enum {
    MAX_OUTSTANDING = 64 /* for any counter of any generation */
};

struct queued_result {
    uint32_t ticket;
    struct registers registers;
};

struct wave_waits {
    uint32_t issued[COUNTER_COUNT], done[COUNTER_COUNT];
    uint32_t queue_start[COUNTER_COUNT], queue_end[COUNTER_COUNT];
    uint32_t lds_write_ticket; /* of the last one */
    uint64_t lds_write_pc;
    uint32_t lds_loads_issued, lds_loads_done;
    struct pending_lds_load lds_loads[MAX_OUTSTANDING];
    struct queued_result queues[COUNTER_COUNT][MAX_OUTSTANDING]; /* rings, by age */
    struct pending_result results[REGISTER_COUNT];
};

struct workgroup_waits {
    uint32_t waves_loading_lds; /* a bit for each that may be */
};

void waits_begin_wave(struct wave_waits *waits);

/* For an operation that uses a pending register. */
void check_pending(struct checked_wave *checked, const struct ir_op *op, bool begins_instruction,
                   const struct register_uses *uses);

/* Then for one whose instruction is counted. An access needs the workgroup's pieces. */
void note_counted(struct checked_wave *checked, const struct ir_op *op, bool begins_instruction);

void note_wait(struct checked_wave *checked, const struct ir_op *wait);
void check_waits_at_barrier(struct checked_wave *checked, const struct ir_op *signal);
