// What KMD_KERNELS=sample must get through.
#pragma once

#include "../../clients/hip_ordering/chain.hpp"
#include "stopwatch.hpp"

#include <hip/hip_cooperative_groups.h>

__global__ void meet(unsigned *arrivals, int rounds_before, bool counts_polls)
{
    float sum = 0;
    for (int round = 0; round < rounds_before; round++)
        asm volatile("v_fma_f32 %0, %0, 0.5, 1.0" : "+v"(sum));
    unsigned polls = 0;
    if (threadIdx.x == 0) {
        atomicAdd(arrivals, 1);
        while (*static_cast<volatile unsigned *>(arrivals) < gridDim.x)
            polls += counts_polls;
    }
    __syncthreads();
    arrivals[1 + blockIdx.x] = polls;
}

__global__ void synchronize_grid()
{
    cooperative_groups::this_grid().sync();
    cooperative_groups::this_grid().sync();
}

__global__ void take_turns(unsigned *turn)
{
    if (threadIdx.x == 0)
        while (atomicCAS(turn, blockIdx.x, blockIdx.x + 1) != blockIdx.x)
            continue;
}

NAMED_CASE(waiting)
{
    const auto run = [](const char *name, auto launch) {
        std::vector<unsigned> words(64);
        words[0] = strcmp(name, "chain") == 0;
        const Buffer<unsigned> state(words);
        measure(name, [&] { launch(state.data); });
    };
    run("chain", [](unsigned *links) { extend_chain<true><<<16, 64>>>(links); });
    run("barrier", [](unsigned *arrivals) { meet<<<8, 128>>>(arrivals, 0, false); });
    run("late_barrier", [](unsigned *arrivals) { meet<<<8, 128>>>(arrivals, 20'000, true); });
    run("lock", [](unsigned *turn) { take_turns<<<8, 64>>>(turn); });
    run("cooperative", [](unsigned *) {
        HIP(hipLaunchCooperativeKernel(synchronize_grid, 8, 64, nullptr, 0, nullptr));
    });
}

// Each lane follows the pointer that it has just stored, and loops as often as that says.
__global__ void read_back(volatile int *rounds)
{
    const int before = rounds[thread_index()];
    rounds[thread_index()] = before + 5000;
    for (int round = rounds[thread_index()]; round > 0; round--)
        asm volatile("v_nop");
}

NAMED_CASE(own_writes)
{
    const Buffer<int> rounds(4 * 64);
    measure("read_back", [&] { read_back<<<4, 64>>>(rounds); });
    printf("result %d\n", rounds.read()[0]);
}

NAMED_CASE(greeting)
{
    tabulate<int>(1, 1, [] __device__(unsigned) { return printf("hello\n"); });
}
