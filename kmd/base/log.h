/* Everything the library prints. Each call writes one whole line and keeps errno. */
#pragma once

#include <stdbool.h>

/* "libkmd: <message>" on stderr, for what would leave a user lost. */
void log_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether KMD_TRACE asks for a trace. The first call opens its file. */
bool trace_enabled(void);

/* "kmd[<pid>] <message>" in the trace, if there is one. */
void trace(const char *format, ...) __attribute__((format(printf, 1, 2)));
