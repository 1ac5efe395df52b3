// Accesses to an allocation that has been freed.
#pragma once

#include "twins.hpp"

#include <optional>

// An array of zeros, which the buggy twin frees too early.
template <bool BUG> class Stale
{
  public:
    explicit Stale(size_t count, Memory memory = Memory::DEVICE)
        : array(std::in_place, count, memory), data(array->data)
    {
        HIP(hipMemset(data, 0, GROUP * sizeof *data));
        HIP(hipDeviceSynchronize());
        if (BUG)
            array.reset();
    }
    operator unsigned *() const
    {
        return data;
    }

  private:
    std::optional<Fresh<unsigned>> array;
    unsigned *data;
};

template <bool BUG> __global__ void read_after_free(unsigned *out, const unsigned *stale)
{
    out[threadIdx.x] = stale[threadIdx.x] + 1; // [memory]
}

TWINS(read_after_free)
{
    EXPECT_EACH(results_of(read_after_free<BUG>, ONE_GROUP, Stale<BUG>(1000)), 1);
}

template <bool BUG> __global__ void write_after_free_and_reuse(unsigned *out, unsigned *stale)
{
    stale[threadIdx.x] = 4; // [memory]
    out[threadIdx.x] += 1;
}

// An allocator that held nothing back would put the results where the freed array was.
TWINS(write_after_free_and_reuse)
{
    EXPECT_EACH(results_of(write_after_free_and_reuse<BUG>, ONE_GROUP, Stale<BUG>(GROUP)), 1);
}

template <bool BUG> __global__ void atomic_after_free(unsigned *out, unsigned *stale)
{
    out[threadIdx.x] = atomicAdd(&stale[threadIdx.x], 1) + 2; // [memory]
}

TWINS(atomic_after_free)
{
    EXPECT_EACH(results_of(atomic_after_free<BUG>, ONE_GROUP, Stale<BUG>(GROUP)), 2);
}

template <bool BUG>
__global__ void scalar_load_after_free(unsigned *__restrict__ out,
                                       const unsigned *__restrict__ stale)
{
    out[threadIdx.x] = *stale + 3; // [memory]
}

TWINS(scalar_load_after_free)
{
    EXPECT_EACH(results_of(scalar_load_after_free<BUG>, ONE_GROUP, Stale<BUG>(GROUP)), 3);
}

template <bool BUG> __global__ void large_array_after_free(unsigned *out, const unsigned *stale)
{
    out[threadIdx.x] = stale[threadIdx.x] + 4; // [memory]
}

// The runtime gives one of this size straight back to the driver.
TWINS(large_array_after_free)
{
    EXPECT_EACH(results_of(large_array_after_free<BUG>, ONE_GROUP, Stale<BUG>(2 << 20)), 4);
}

template <bool BUG> __global__ void host_array_after_free(unsigned *out, const unsigned *stale)
{
    out[threadIdx.x] = stale[threadIdx.x] + 5; // [memory]
}

TWINS(host_array_after_free)
{
    const Stale<BUG> stale(GROUP, Memory::HOST);
    EXPECT_EACH(results_of(host_array_after_free<BUG>, ONE_GROUP, stale), 5);
}

template <bool BUG> __global__ void managed_array_after_free(unsigned *out, const unsigned *stale)
{
    out[threadIdx.x] = stale[threadIdx.x] + 6; // [memory]
}

TWINS(managed_array_after_free)
{
    const Stale<BUG> stale(GROUP, Memory::MANAGED);
    EXPECT_EACH(results_of(managed_array_after_free<BUG>, ONE_GROUP, stale), 6);
}
