/* What the init check must know of the work of copy engines and packet processors. */
#pragma once

#include <stdint.h>

void check_write(uint64_t address, uint64_t size);
void check_copy(uint64_t to, uint64_t from, uint64_t size);

/* For the same copy, when a runtime's kernel makes it. */
void report_copy_of_unwritten(uint64_t allocation_size);
