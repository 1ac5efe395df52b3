/* Freed memory that is held back, so that its addresses are not used again at once. Any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef void releaser(void *pointer, uint64_t size);

/* Releases the oldest blocks, or this one, as its limits ask. */
void quarantine_add(void *pointer, uint64_t size, releaser *release);

/* Releases all. False if there was nothing. */
bool quarantine_empty(void);

/* Releases none: for when the runtime is gone, and all its memory with it. */
void quarantine_forget(void);
