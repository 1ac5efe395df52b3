/*
 * KMD_COVERAGE: which lines of device code have run. Any thread may call these, and with coverage
 * off they do nothing.
 */
#pragma once

#include "kmd/profile/profile.h"

/* Once, before any queue runs. False, after one line on stderr, if the file is refused. */
bool coverage_start(const struct machine *machine);

/* For a core's configuration. NULL with coverage off. */
struct shader_observer *coverage_observer(void);

/*
 * At an invalidation of the instruction cache. The runtime does that as it loads a code object:
 * after it has taken one that had the same addresses off its list, and before it adds the new one.
 */
void coverage_expect_code(void);

/* Looks for code that is expected, before the program can unload it. */
void coverage_poll(void);

/* Before the program learns that the dispatch has ended. */
void coverage_end_dispatch(void);
