// Scratch memory, calls and stacks.
#pragma once

#include "../../harness/hip_cases.hpp"

template <unsigned size> __host__ __device__ unsigned walk_private_array(unsigned seed)
{
    volatile unsigned words[size];
    volatile uint8_t bytes[13];
    for (unsigned i = 0; i < size; i++)
        words[i] = seed * 31 + i;
    for (unsigned i = 0; i < 13; i++)
        bytes[i] = seed + i;
    unsigned sum = 0;
    for (unsigned i = 0; i < 8; i++)
        sum += words[noise(sum + seed) % size] + bytes[noise(sum) % 13];
    return sum;
}

template <unsigned size> void check_private_array()
{
    const auto results = tabulate<unsigned>(
        3, 100, [] __device__(unsigned i) { return walk_private_array<size>(i); });
    CHECK_EACH(results, walk_private_array<size>(i));
}

// Each larger need stops the queue until the runtime has given it more scratch.
CASE(scratch_grows_on_demand)
{
    check_private_array<16>();
    check_private_array<300>();
    check_private_array<4000>();
    check_private_array<16>();
}

__host__ __device__ __noinline__ unsigned count_paths(unsigned depth, unsigned seed)
{
    if (depth < 2)
        return noise(seed);
    return count_paths(depth - 1, seed + 1) * 3 ^ count_paths(depth - 2, seed * 5);
}

CASE(recursion_that_diverges)
{
    HIP(hipDeviceSetLimit(hipLimitStackSize, 4096));
    const auto results =
        tabulate<unsigned>(2, 96, [] __device__(unsigned i) { return count_paths(i % 9, i); });
    CHECK_EACH(results, count_paths(i % 9, i));
}

__host__ __device__ __noinline__ unsigned sum_on_the_stack(unsigned count, unsigned seed)
{
    auto *words = static_cast<volatile unsigned *>(__builtin_alloca(count * sizeof(unsigned)));
    for (unsigned i = 0; i < count; i++)
        words[i] = noise(seed + i);
    unsigned sum = count_paths(3, seed);
    for (unsigned i = 0; i < count; i++)
        sum = sum * 3 + words[i];
    return sum;
}

CASE(stack_arrays_sized_at_run_time)
{
    HIP(hipDeviceSetLimit(hipLimitStackSize, 4096));
    const auto results = tabulate<unsigned>(
        2, 96, [] __device__(unsigned i) { return sum_on_the_stack(1 + i % 50, i); });
    CHECK_EACH(results, sum_on_the_stack(1 + i % 50, i));
}

struct Shape {
    __device__ virtual unsigned area(unsigned side) const
    {
        return side * side;
    }
};

struct Triangle : Shape {
    __device__ unsigned area(unsigned side) const override
    {
        return side * (side + 1) / 2;
    }
};

__device__ __noinline__ unsigned area_of(const Shape &shape, unsigned side)
{
    return shape.area(side);
}

CASE(virtual_calls)
{
    const auto results = tabulate<unsigned>(2, 96, [] __device__(unsigned i) {
        const Shape square;
        const Triangle triangle;
        return area_of(i % 3 ? square : triangle, i);
    });
    CHECK_EACH(results, i % 3 ? i * i : i * (i + 1) / 2);
}

__device__ __noinline__ void increment(uint64_t *anywhere)
{
    *anywhere += 0x100000001;
}

CASE(one_pointer_into_three_address_spaces)
{
    Buffer<uint64_t> memory(96, 30);
    const auto results = tabulate<uint64_t>(1, 96, [global = memory.data] __device__(unsigned i) {
        __shared__ uint64_t lds[96];
        uint64_t own = 10;
        lds[i] = 20;
        uint64_t *const places[] = {&own, &lds[i], &global[i]};
        increment(places[i % 3]);
        return own + lds[i] * 2 + global[i] * 3;
    });
    CHECK_EACH(results, 140 + (i % 3 + 1) * 0x100000001);
}
