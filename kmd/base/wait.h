/* Clocks, and sleeping until a counter changes. Unlike a condition wait, no cancellation point. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>
#include <time.h>

#define MICROSECOND ((uint64_t)1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
#define NO_DEADLINE UINT64_MAX

uint64_t clock_nanoseconds(clockid_t clock);

static inline uint64_t monotonic_now(void)
{
    return clock_nanoseconds(CLOCK_MONOTONIC);
}

/*
 * Sleeps while *counter is seen, until deadline on CLOCK_MONOTONIC. Returns 0, which may be
 * spurious, -ETIMEDOUT or -EINTR.
 */
int wait_for_change(atomic_uint *counter, unsigned seen, uint64_t deadline);

/* Advances *counter and wakes all who wait on it. */
void announce_change(atomic_uint *counter);
