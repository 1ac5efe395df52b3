#include "kmd/gpu/clock.h"

#include "kmd/base/wait.h"
#include "kmd/observe/timing/counts.h"

#define MODELLED_START SECOND
#define CORRELATION_LAG (10 * MILLISECOND)
/* Modelled time mostly passes more slowly than the host's. Converted, it starts this far ahead, so
 * that no command seems to run before the host has submitted it. */
#define MODELLED_LEAD (24 * 3600 * SECOND)

static uint64_t to_ticks(const struct gpu_clock *clock, uint64_t nanoseconds)
{
    return (uint64_t)((unsigned __int128)nanoseconds * clock->khz / MILLISECOND);
}

static uint64_t to_nanoseconds(const struct gpu_clock *clock, uint64_t ticks)
{
    return (uint64_t)((unsigned __int128)ticks * MILLISECOND / clock->khz);
}

void gpu_clock_init(struct gpu_clock *clock, uint32_t khz, bool is_modelled)
{
    *clock = (struct gpu_clock){khz, is_modelled, .boot_time = clock_nanoseconds(CLOCK_BOOTTIME)};
    pthread_mutex_init(&clock->lock, NULL);
    clock->modelled_ticks = to_ticks(clock, MODELLED_START);
}

/* Strictly increasing, as ROCr divides by the difference of two readings. */
static uint64_t next_reading(struct gpu_clock *clock, uint64_t ticks)
{
    uint64_t last = clock->last_reading, next;
    do {
        next = ticks > last ? ticks : last + 1;
    } while (!atomic_compare_exchange_weak(&clock->last_reading, &last, next));
    return next;
}

uint64_t gpu_clock_read(struct gpu_clock *clock)
{
    return clock->is_modelled
               ? clock->modelled_ticks
               : next_reading(clock, to_ticks(clock, clock_nanoseconds(CLOCK_MONOTONIC_RAW)));
}

/*
 * ROCr converts by the line through two pairs, so under the model all lie exactly on one line. It
 * distrusts a timestamp from before its first pair, and errs on one that is 62 ms past its latest.
 */
struct clock_pair gpu_clock_correlate(struct gpu_clock *clock)
{
    if (!clock->is_modelled)
        return (struct clock_pair){gpu_clock_read(clock), clock_nanoseconds(CLOCK_BOOTTIME)};
    uint64_t ticks = next_reading(clock, clock->modelled_ticks - to_ticks(clock, CORRELATION_LAG));
    return (struct clock_pair){ticks,
                               clock->boot_time + MODELLED_LEAD + to_nanoseconds(clock, ticks)};
}

uint64_t gpu_clock_spend(struct gpu_clock *clock, double nanoseconds)
{
    uint64_t ticks = to_ticks(clock, nearest_count(nanoseconds));
    clock->modelled_ticks += ticks;
    return ticks;
}

uint64_t gpu_clock_nanoseconds(const struct gpu_clock *clock, uint64_t ticks)
{
    return to_nanoseconds(clock, ticks) - (clock->is_modelled ? MODELLED_START : 0);
}
