/* Which workgroups a thread runs. */
#pragma once

#include "kmd/shader/exec/dispatch.h"

typedef void recruiter(struct shader_dispatch *dispatch, void *context);

/*
 * Runs workgroups on this thread until none is left for it, or the dispatch stops. Calls recruit,
 * if given, once the work proves to be worth more threads.
 */
void schedule_workgroups(struct shader_dispatch *dispatch, recruiter *recruit, void *context);
