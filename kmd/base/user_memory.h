/* Access to addresses that the client passed in. A bad one gives -EFAULT, never a signal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int copy_from_user(void *to, uint64_t from, size_t size);
int copy_to_user(uint64_t to, const void *from, size_t size);

/* A malloc'd copy of an array. Like Linux's, it refuses a huge one with -ENOMEM. */
int duplicate_from_user(void *copy_pointer, uint64_t from, size_t count, size_t element_size);

/* Whether every page of the range is mapped, with whatever protection. */
bool user_range_is_mapped(uint64_t start, uint64_t size);

bool user_range_is_readable(uint64_t start, uint64_t size);

/* Faults the range in, as the driver does to pin it. False if a page does not allow the access. */
bool user_range_populate(uint64_t start, uint64_t size, bool for_writing);

/* A hint that the range is about to be written: faults it in at once if its middle is untouched. */
void user_range_prefault(uint64_t start, uint64_t size);
