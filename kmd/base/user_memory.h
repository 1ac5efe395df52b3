/* Access to addresses that the client passed in. A bad one gives -EFAULT, never a signal. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int copy_from_user(void *to, uint64_t from, size_t size);
int copy_to_user(uint64_t to, const void *from, size_t size);
