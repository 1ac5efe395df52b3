#include "kmd/gpu/clock.h"

#include "kmd/base/wait.h"
#include "kmd/observe/timing/counts.h"

/*
 * Modelled time passes more slowly than the host's. It starts this far ahead, so that no command
 * seems to run before the host has submitted it.
 */
#define MODELLED_START (24 * 3600 * SECOND)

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
    clock->modelled_ticks = to_ticks(clock, MODELLED_START);
}

/* Strictly increasing, as ROCr divides by the difference of two readings. */
static uint64_t host_ticks(struct gpu_clock *clock, uint64_t nanoseconds)
{
    uint64_t ticks = to_ticks(clock, nanoseconds), last = clock->last_host_ticks, next;
    do {
        next = ticks > last ? ticks : last + 1;
    } while (!atomic_compare_exchange_weak(&clock->last_host_ticks, &last, next));
    return next;
}

uint64_t gpu_clock_read(struct gpu_clock *clock)
{
    return clock->is_modelled ? clock->modelled_ticks
                              : host_ticks(clock, clock_nanoseconds(CLOCK_MONOTONIC_RAW));
}

/*
 * ROCr converts by the ratio of two pairs, and old versions tell the time by them. So under the
 * model they still follow the host, but lie exactly on one line.
 */
struct clock_pair gpu_clock_correlate(struct gpu_clock *clock)
{
    if (!clock->is_modelled)
        return (struct clock_pair){gpu_clock_read(clock), clock_nanoseconds(CLOCK_BOOTTIME)};
    uint64_t ticks = host_ticks(clock, clock_nanoseconds(CLOCK_BOOTTIME) - clock->boot_time);
    return (struct clock_pair){ticks, clock->boot_time + to_nanoseconds(clock, ticks)};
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
