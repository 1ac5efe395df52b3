/* Numbers that are the same on every host for one seed, which libc's are not. */
#pragma once

#include "kmd/base/hash.h"

/* SplitMix64. Any value will do as a state. */
static inline uint64_t next_random(uint64_t *state)
{
    return scramble(*state += 0x9e3779b97f4a7c15);
}
