/* What AQL and PM4 dispatches share: limits, running the launch, and reporting how it ended. */
#pragma once

#include "kmd/gpu/queue/queue.h"

/* tmpring_size is the COMPUTE_TMPRING_SIZE register. */
void dispatch_set_scratch(const struct gpu *gpu, uint64_t base, uint32_t tmpring_size,
                          struct shader_launch *launch);

/* Checks the workgroup's size and its LDS against the GPU's limits. */
bool dispatch_check(struct queue *queue, const struct shader_launch *launch);

/* kernel_object is the kernel descriptor's address, or 0 for PM4, which has none. */
bool dispatch_run(struct queue *queue, struct shader_launch *launch, uint64_t kernel_object);
