/* Everything the library prints. Each call writes one whole line and keeps errno. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* "libkmd: <message>" on stderr, for what would leave a user lost. */
void log_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same, but only the first time that the process comes to this place. */
#define log_error_once(...)                                                                        \
    do {                                                                                           \
        static atomic_flag said = ATOMIC_FLAG_INIT;                                                \
        if (!atomic_flag_test_and_set(&said))                                                      \
            log_error(__VA_ARGS__);                                                                \
    } while (0)

/* Whether KMD_TRACE asks for a trace. The first call opens its file. */
bool trace_enabled(void);

/* "kmd[<pid>] <message>" in the trace, if there is one. */
void trace(const char *format, ...) __attribute__((format(printf, 1, 2)));
