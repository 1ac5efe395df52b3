// Atomics whose address is not a multiple of their size.
#pragma once

#include "twins.hpp"

template <class T> __device__ __forceinline__ T *at_byte(void *base, unsigned offset)
{
    return reinterpret_cast<T *>(static_cast<char *>(base) + offset);
}

template <bool BUG> __global__ void misaligned_atomic(unsigned *out, unsigned offset)
{
    atomicAdd(at_byte<unsigned>(out, offset), 1); // [memory]
}

FAULTING_TWINS(misaligned_atomic)
{
    EXPECT_EACH(results_of(misaligned_atomic<BUG>, {.results = 2}, BUG ? 2 : 4), i * GROUP);
}

template <bool BUG> __global__ void misaligned_wide_atomic(unsigned *out, unsigned offset)
{
    atomicMax(at_byte<unsigned long long>(out, offset), 8ull); // [memory]
}

FAULTING_TWINS(misaligned_wide_atomic)
{
    EXPECT_EACH(results_of(misaligned_wide_atomic<BUG>, FEW_THREADS, BUG ? 4 : 8), i == 2 ? 8 : 0);
}

template <bool BUG> __global__ void misaligned_lds_atomic(unsigned *out, unsigned offset)
{
    __shared__ unsigned counts[GROUP];
    counts[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(at_byte<unsigned>(counts, offset), 1); // [memory]
    __syncthreads();
    out[threadIdx.x] = counts[threadIdx.x];
}

FAULTING_TWINS(misaligned_lds_atomic)
{
    EXPECT_EACH(results_of(misaligned_lds_atomic<BUG>, ONE_GROUP, BUG ? 1 : 4), i == 1 ? GROUP : 0);
}

// Plain accesses may have any address.
__global__ void misaligned_load(unsigned *out, const uint8_t *bytes)
{
    unsigned word;
    __builtin_memcpy(&word, bytes + threadIdx.x, sizeof word);
    out[threadIdx.x] = word;
}

IDIOM(misaligned_load)
{
    CHECK_EACH(results_of(misaligned_load, ONE_GROUP, Buffer<uint8_t>(GROUP + 3, 1)), 0x01010101);
}
