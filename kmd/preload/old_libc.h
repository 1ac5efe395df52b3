/*
 * Stand-ins for the wrapped functions that an old glibc lacks. The wrappers are exported there too,
 * so a program that looks for one by name finds it, and it must work.
 */
#pragma once

#include "kmd/preload/next.h"

void old_libc_fill_gaps(struct next_functions *functions);
