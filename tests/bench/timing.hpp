// How the benchmark's programs take times and hand them to session.py.
#pragma once

#include <cstdio>
#include <ctime>
#include <string>

inline double seconds_of(clockid_t clock)
{
    timespec time{};
    clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

// Prints a line for each sample: the mean wall and CPU seconds of so many calls.
template <class Work>
void print_samples(const char *name, unsigned samples, unsigned calls, const Work &work)
{
    for (unsigned sample = 0; sample < samples; sample++) {
        const double wall = seconds_of(CLOCK_MONOTONIC), cpu = seconds_of(CLOCK_PROCESS_CPUTIME_ID);
        for (unsigned call = 0; call < calls; call++)
            work();
        printf("%s %g %g\n", name, (seconds_of(CLOCK_MONOTONIC) - wall) / calls,
               (seconds_of(CLOCK_PROCESS_CPUTIME_ID) - cpu) / calls);
    }
}

// The same after a warm-up.
template <class Work>
void take_samples(const char *name, unsigned samples, unsigned calls, const Work &work)
{
    work();
    print_samples(name, samples, calls, work);
}

// For work of unknown length: a sample has as many calls as fit in 20 ms, and at least one.
template <class Work>
void take_long_samples(const std::string &name, unsigned samples, const Work &work)
{
    work(); // may load or compile code
    unsigned calls = 0;
    for (const double end = seconds_of(CLOCK_MONOTONIC) + 0.02; seconds_of(CLOCK_MONOTONIC) < end;
         calls++)
        work();
    print_samples(name.c_str(), samples, calls, work);
}
