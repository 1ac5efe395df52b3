// How the benchmark's programs take times and hand them to session.py.
#pragma once

#include <cstdio>
#include <ctime>

inline double seconds_of(clockid_t clock)
{
    timespec time{};
    clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

// After a warm-up, prints a line for each sample: the mean wall and CPU seconds of so many calls.
template <class Work>
void take_samples(const char *name, unsigned samples, unsigned calls, const Work &work)
{
    work();
    for (unsigned sample = 0; sample < samples; sample++) {
        const double wall = seconds_of(CLOCK_MONOTONIC), cpu = seconds_of(CLOCK_PROCESS_CPUTIME_ID);
        for (unsigned call = 0; call < calls; call++)
            work();
        printf("%s %g %g\n", name, (seconds_of(CLOCK_MONOTONIC) - wall) / calls,
               (seconds_of(CLOCK_PROCESS_CPUTIME_ID) - cpu) / calls);
    }
}
