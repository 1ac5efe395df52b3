/* The library's own threads. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/*
 * Starts a thread that takes none of the program's signals, but for the two that guard_host_memory
 * needs. -ENOMEM, after one line, if it fails.
 */
int start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* Whether start_thread made the calling thread. */
bool is_library_thread(void);
