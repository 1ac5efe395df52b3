/* The function of each kind of operation, apart from those in lanes/. */
#pragma once

#include "kmd/shader/steps/step.h"

step_function *scalar_step(enum scalar_operation operation);
step_function *scalar_access_step(const struct access *access);

step_function run_lane_table, run_gather_lanes, run_scatter_lanes, run_read_lane;
step_function run_read_first_lane, run_write_lane, run_transpose, run_matrix_source;
step_function run_read_indexed, run_write_indexed;
step_function run_convert_scaled;
step_function run_atomic, run_typed_access, run_image_access;
step_function run_fence, run_release;
step_function run_set_rounding, run_read_clock, run_interrupt, run_invalidate_code;
step_function run_barrier_signal, run_barrier_wait, run_global_sync;
step_function run_sleep, run_shuffle_point, run_branch, run_jump, run_jump_indirect, run_trap,
    run_end;

/* The bytes that each lane of an IR_TYPED_ACCESS moves. */
unsigned typed_element_size(const struct wave *wave, const struct ir_op *op);

/* Returns how many bytes of an IR_SCALAR_ACCESS are in range. */
uint32_t find_scalar_address(const struct wave *wave, const struct ir_op *op, uint64_t *address);
