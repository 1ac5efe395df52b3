/* The findings of this process: said once for each place, counted, and summed up at exit. */
#pragma once

#include "kmd/observe/report/finding.h"

/* Call it before any queue runs. False, after one line on stderr, if a file is refused. */
bool findings_start(const struct check_options *options);

/* Findings are of one kind if they have one format. Any thread may call these three. */
void report_finding(const struct finding *finding, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* For what stops a queue, whose own line has been printed: counts it, and may add its place. */
void report_stop(const struct finding *finding, const char *message, bool prints_place);

/* A line of text after two spaces, and then the place. */
void report_place(const struct kernel_identity *kernel, const char *text,
                  const struct place *place);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* Prints the summary, and returns the status to exit with. Async-signal-safe if nothing was found.
 */
int findings_conclude(int status);
