// Kernels that go wrong. Each case prints the error that the wait for its kernel returns.
#pragma once

#include "../../harness/hip_cases.hpp"

#include <cassert>

extern "C" __global__ void asserting_kernel(unsigned limit)
{
    assert(thread_index() < limit);
}

extern "C" __global__ void trapping_kernel(unsigned limit)
{
    if (thread_index() >= limit)
        __builtin_trap();
}

extern "C" __global__ void storing_kernel(unsigned *at)
{
    *at = 1;
}

extern "C" __global__ void undecodable_kernel()
{
    asm volatile(".long 0xffffffff, 0xffffffff");
}

static void print_outcome()
{
    puts(hipGetErrorName(hipDeviceSynchronize()));
}

NAMED_CASE(failed_assert)
{
    asserting_kernel<<<2, 64>>>(128);
    HIP(hipDeviceSynchronize());
    asserting_kernel<<<2, 64>>>(127);
    print_outcome();
}

NAMED_CASE(trap)
{
    trapping_kernel<<<2, 64>>>(127);
    print_outcome();
}

NAMED_CASE(store_to_unmapped_address)
{
    storing_kernel<<<1, 1>>>(reinterpret_cast<unsigned *>(0x12345000));
    print_outcome();
}

NAMED_CASE(store_to_host_heap)
{
    std::vector<unsigned> unregistered(1 << 20);
    storing_kernel<<<1, 1>>>(&unregistered[1 << 19]);
    print_outcome();
}

NAMED_CASE(illegal_instruction)
{
    undecodable_kernel<<<1, 1>>>();
    print_outcome();
}
