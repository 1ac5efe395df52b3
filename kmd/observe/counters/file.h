/* KMD_COUNTERS: this process's counters, which are added to the file when it ends. */
#pragma once

#include "kmd/observe/options.h"

struct hardware;
struct measurement;

/* Makes the file if there is none, and refuses one that holds something else. */
bool counters_file_prepare(const char *path, struct refusal *refusal);

/* Before any queue runs. False, after one line on stderr, if the file is refused. */
bool counters_start(const char *path);

/* Any thread may call it. */
void counters_add(const char *symbol, uint32_t target, const struct hardware *hardware,
                  const struct measurement *measurement);
