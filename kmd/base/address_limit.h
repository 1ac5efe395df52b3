/* The limit on a process's addresses, ulimit -v, which GPU programs reach long before its memory.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * For after an mmap of size bytes has failed. Returns whether the limit may be why, which the first
 * such call says in one line. Keeps errno.
 */
bool blame_address_limit(uint64_t size);
