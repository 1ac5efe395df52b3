// Shares a native baseline among threads.
#pragma once

#include <cstddef>
#include <thread>
#include <vector>

// Calls work(thread, first, end) on each thread, for its share of the indexes below count.
template <class Work> void in_parallel(unsigned threads, size_t count, const Work &work)
{
    std::vector<std::jthread> others;
    for (unsigned thread = 1; thread < threads; thread++)
        others.emplace_back(work, thread, count * thread / threads, count * (thread + 1) / threads);
    work(0U, size_t{0}, count / threads);
}
