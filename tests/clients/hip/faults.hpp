// Kernels that go wrong. The runtime ends the process, so none of these cases returns.
#pragma once

#include "cases.hpp"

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

static void expect_the_end()
{
    const hipError_t error = hipDeviceSynchronize();
    FAIL("the process outlived its kernel's fault, with %s", hipGetErrorName(error));
}

NAMED_CASE(failed_assert)
{
    asserting_kernel<<<2, 64>>>(128);
    HIP(hipDeviceSynchronize());
    asserting_kernel<<<2, 64>>>(127);
    expect_the_end();
}

NAMED_CASE(trap)
{
    trapping_kernel<<<2, 64>>>(127);
    expect_the_end();
}

NAMED_CASE(store_to_unmapped_address)
{
    storing_kernel<<<1, 1>>>(reinterpret_cast<unsigned *>(0x12345000));
    expect_the_end();
}

NAMED_CASE(store_to_host_heap)
{
    std::vector<unsigned> unregistered(1 << 20);
    storing_kernel<<<1, 1>>>(&unregistered[1 << 19]);
    expect_the_end();
}

NAMED_CASE(illegal_instruction)
{
    undecodable_kernel<<<1, 1>>>();
    expect_the_end();
}
