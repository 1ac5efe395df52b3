// Workgroups that each wait for their predecessor, as those of a single-pass scan do.
#pragma once

#include "../../harness/hip_cases.hpp"

// Link 0 is given. No link is 0 once it has been written.
template <bool SLEEPS> __global__ void extend_chain(uint32_t *links)
{
    __shared__ uint32_t previous;
    if (threadIdx.x == 0) {
        uint32_t link;
        while (!(link = __scoped_atomic_load_n(&links[blockIdx.x], __ATOMIC_ACQUIRE,
                                               __MEMORY_SCOPE_DEVICE))) {
            if constexpr (SLEEPS)
                __builtin_amdgcn_s_sleep(1);
        }
        previous = link;
    }
    __syncthreads();
    if (threadIdx.x == blockDim.x - 1)
        __scoped_atomic_store_n(&links[blockIdx.x + 1], previous + 1, __ATOMIC_RELEASE,
                                __MEMORY_SCOPE_DEVICE);
}

inline void chain()
{
    constexpr unsigned workgroups = 100'000;
    std::vector<uint32_t> first_link(workgroups + 1);
    first_link[0] = 1;
    for (const auto kernel : {extend_chain<false>, extend_chain<true>}) {
        for (const unsigned threads : {1, 64, 256}) {
            // Often enough that threads which crowd each other out miss the time-out.
            for (int repetition = 0; repetition < 4; repetition++) {
                const Buffer<uint32_t> links(first_link);
                kernel<<<workgroups, threads>>>(links);
                CHECK_EACH(links.read(), i + 1);
            }
        }
    }
}
