/* What the GPU's queues tell the checks, and ask of them. */
#pragma once

#include "kmd/observe/report/finding.h"

/* Once, before any queue runs. False, after one line on stderr, if a file is refused. */
bool checker_start(const struct check_options *options);

/* When /dev/kfd is opened, with no lock held: ROCr looks for its tools soon after. */
void checker_load_hsa_tool(void);

/* For a core's configuration. NULL with checking off. */
struct shader_observer *checker_observer(void);

enum kernel_owner {
    KERNEL_OF_PROGRAM,
    KERNEL_OF_RUNTIME,
    KERNEL_WITHOUT_RUNTIME,
};

/* Sets the launch's observer_state, if it needs one. False if memory is short. */
bool checker_begin_dispatch(struct shader_launch *launch, const struct kernel_identity *kernel,
                            enum kernel_owner owner, uint32_t gfx_target_version);
void checker_end_dispatch(struct shader_launch *launch);

/* The calls that a wave is in, from its observer_state. NULL with checking off. */
const struct call_stack *checked_call_stack(const void *wave_state);
