/* Finds out what the host has written in an allocation, which no hook sees. */
#pragma once

#include "kmd/observe/check/allocations.h"

/* For a new allocation. False if its kind or size rules that out. */
bool watch_host_writes(const struct allocation *allocation);

/* Defines what the host may have written of the range, which lies within the allocation. */
void notice_host_writes(struct allocation *allocation, uint64_t offset, uint64_t size);

/* What watch_host_writes leaves in managed memory. It serves as garbage too. */
bool fill_with_marks(const struct allocation *allocation);
