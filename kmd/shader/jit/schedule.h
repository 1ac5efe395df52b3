/* The order in which a trace's nodes become a program. */
#pragma once

#include "kmd/shader/jit/expand.h"

struct scheduler {
    struct expansion expansion;
    uint8_t stages[MAX_NODES];         /* enum stage */
    uint16_t first_commits[MAX_NODES]; /* counted from one */
    uint16_t next_commits[ARRAY_SIZE(((struct trace *)NULL)->commits)];
};

/* Adds trace to program, which is empty. Its pointers take sites from *next_site on. */
void schedule_trace(struct scheduler *scheduler, const struct trace *trace, struct program *program,
                    unsigned *next_site);
