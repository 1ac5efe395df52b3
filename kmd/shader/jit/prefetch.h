/*
 * The CPU cannot look ahead from one wave to the next. But a wave's access mostly moves by the same
 * stride from one workgroup, or one round of a loop, to the next, so machine code prefetches for a
 * later one.
 */
#pragma once

#include "kmd/shader/jit/expand.h"

/*
 * For the regular accesses to memory among the nodes whose flag is set. It comes after all guards.
 */
void expand_prefetches(struct expansion *e, const uint8_t is_used[]);
