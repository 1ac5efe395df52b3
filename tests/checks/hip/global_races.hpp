// Races in global memory, within a workgroup and between workgroups, with no attempt at order.
#pragma once

#include "twins.hpp"

template <bool BUG> __global__ void group_read_after_write(unsigned *out, unsigned *staging)
{
    staging[threadIdx.x] = threadIdx.x + 1; // [race]
    if (!BUG)
        __syncthreads();
    out[threadIdx.x] = staging[mirror(threadIdx.x)]; // [race]
}

TWINS(group_read_after_write)
{
    EXPECT_EACH(results_of(group_read_after_write<BUG>, ONE_GROUP, Buffer<unsigned>(GROUP)),
                mirror(i) + 1);
}

template <bool BUG> __global__ void group_write_after_read(unsigned *values)
{
    values[threadIdx.x] = threadIdx.x;
    __syncthreads();
    const unsigned other = values[mirror(threadIdx.x)]; // [race]
    if (!BUG)
        __syncthreads();
    values[threadIdx.x] = other + GROUP; // [race]
}

TWINS(group_write_after_read)
{
    EXPECT_EACH(results_of(group_write_after_read<BUG>, ONE_GROUP), mirror(i) + GROUP);
}

template <bool BUG> __global__ void group_write_after_write(unsigned *out, unsigned special)
{
    out[threadIdx.x] = 1; // [race]
    if (!BUG)
        __syncthreads();
    if (threadIdx.x == 0)
        out[special] = 2; // [race]
}

TWINS(group_write_after_write)
{
    EXPECT_EACH(results_of(group_write_after_write<BUG>, ONE_GROUP, 150), i == 150 ? 2 : 1);
}

template <bool BUG> __global__ void grid_index_without_block(unsigned *out)
{
    out[BUG ? threadIdx.x : thread_index()] = blockIdx.x + 1; // [race]
}

TWINS(grid_index_without_block)
{
    EXPECT_EACH(results_of(grid_index_without_block<BUG>, {.blocks = 2}), i / GROUP + 1);
}

template <bool BUG> __global__ void grid_ranges_overlap(unsigned *out, unsigned length)
{
    if (threadIdx.x < length + BUG)
        out[blockIdx.x * length + threadIdx.x] = blockIdx.x + 1; // [race]
}

TWINS(grid_ranges_overlap)
{
    EXPECT_EACH(results_of(grid_ranges_overlap<BUG>, {.blocks = 3, .results = 301}, 100),
                i < 300 ? i / 100 + 1 : 0);
}

// Hundreds of workgroups come between the two that race.
template <bool BUG> __global__ void grid_first_against_last(unsigned *out)
{
    out[BUG ? blockIdx.x % (gridDim.x - 1) : blockIdx.x] = blockIdx.x + 1; // [race]
}

TWINS(grid_first_against_last)
{
    EXPECT_EACH(results_of(grid_first_against_last<BUG>, {.blocks = 700, .threads = 1}), i + 1);
}

template <bool BUG> __global__ void grid_writes_of_one_value(unsigned *changed)
{
    if (threadIdx.x % 50 == 0)
        *changed = BUG ? blockIdx.x + 1 : 1; // [race]
}

TWINS(grid_writes_of_one_value)
{
    EXPECT_EACH(results_of(grid_writes_of_one_value<BUG>, {.blocks = 4, .results = 1}), 1);
}

template <bool BUG> __global__ void grid_bins_without_atomics(unsigned *bins)
{
    if (BUG)
        bins[threadIdx.x] += blockIdx.x + 1; // [race]
    else
        atomicAdd(&bins[threadIdx.x], blockIdx.x + 1);
}

TWINS(grid_bins_without_atomics)
{
    EXPECT_EACH(results_of(grid_bins_without_atomics<BUG>, {.blocks = 4, .results = GROUP}), 10);
}

template <bool BUG> __global__ void grid_stencil_in_place(unsigned *out, unsigned *in)
{
    const unsigned right = in[thread_index() + 1]; // [race]
    __syncthreads();
    (BUG ? in : out)[thread_index()] = right; // [race]
}

TWINS(grid_stencil_in_place)
{
    EXPECT_EACH(results_of(grid_stencil_in_place<BUG>, {.blocks = 2}, noise_buffer(2 * GROUP + 1)),
                noise(i + 1));
}

template <bool BUG> __global__ void grid_barrier_of_one_group(unsigned *out, unsigned *staging)
{
    staging[thread_index()] = threadIdx.x + 1; // [race]
    __syncthreads();
    const unsigned block = BUG ? blockIdx.x ^ 1 : blockIdx.x;
    out[thread_index()] = staging[block * GROUP + mirror(threadIdx.x)]; // [race]
}

TWINS(grid_barrier_of_one_group)
{
    const Buffer<unsigned> staging(2ul * GROUP);
    EXPECT_EACH(results_of(grid_barrier_of_one_group<BUG>, {.blocks = 2}, staging),
                mirror(i % GROUP) + 1);
}

template <bool BUG> __global__ void grid_scalar_load_against_write(unsigned *out, unsigned *scales)
{
    const unsigned scale = scales[0]; // [race]
    if (thread_index() == GROUP)
        scales[!BUG] = 9; // [race]
    out[thread_index()] = scale;
}

TWINS(grid_scalar_load_against_write)
{
    const Buffer<unsigned> scales(2, 4);
    EXPECT_EACH(results_of(grid_scalar_load_against_write<BUG>, {.blocks = 2}, scales), 4);
}

// In the twin, four workgroups each write their own byte of a word.
template <bool BUG> __global__ void grid_bytes_of_one_word(unsigned *words)
{
    auto *bytes = reinterpret_cast<uint8_t *>(&words[threadIdx.x]);
    bytes[BUG ? blockIdx.x % 3 : blockIdx.x] = blockIdx.x + 1; // [race]
}

TWINS(grid_bytes_of_one_word)
{
    EXPECT_EACH(results_of(grid_bytes_of_one_word<BUG>, {.blocks = 4, .results = GROUP}),
                0x04030201);
}

template <bool BUG> __global__ void grid_read_against_atomics(unsigned *out, unsigned *counts)
{
    unsigned *count = &counts[threadIdx.x];
    if (blockIdx.x == 0)
        atomicAdd(count, 2); // [race]
    else if (BUG)
        out[threadIdx.x] = *count % 2; // [race]
    else
        out[threadIdx.x] = __hip_atomic_load(count, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT) % 2;
}

TWINS(grid_read_against_atomics)
{
    const Launch launch{.blocks = 2, .results = GROUP};
    EXPECT_EACH(results_of(grid_read_against_atomics<BUG>, launch, Buffer<unsigned>(GROUP, 1)), 1);
}

template <bool BUG> __global__ void grid_write_against_atomics(unsigned *maxima)
{
    unsigned *maximum = &maxima[threadIdx.x];
    if (blockIdx.x > 0)
        atomicMax(maximum, blockIdx.x); // [race]
    else if (BUG)
        *maximum = 9; // [race]
    else
        __hip_atomic_store(maximum, 9, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

// On the other GPUs, a relaxed atomic store is the same instruction as a plain one.
TWINS_IF(grid_write_against_atomics, is_cdna3() || generation() >= 12)
{
    EXPECT_EACH(results_of(grid_write_against_atomics<BUG>, {.blocks = 3, .results = GROUP}), 9);
}

template <bool BUG> __global__ void grid_in_host_memory(unsigned *out, unsigned *pinned)
{
    pinned[BUG ? 0 : blockIdx.x] = blockIdx.x + 1; // [race]
    out[blockIdx.x] = 1;
}

TWINS(grid_in_host_memory)
{
    const Fresh<unsigned> pinned(2, Memory::HOST);
    EXPECT_EACH(results_of(grid_in_host_memory<BUG>, {.blocks = 2, .threads = 1}, pinned), 1);
}

__global__ void add_to_shifted(unsigned *values, unsigned shift)
{
    values[(thread_index() + shift) % (gridDim.x * blockDim.x)] += shift;
}

IDIOM(kernels_ordered_by_a_stream_and_an_event)
{
    const Buffer<unsigned> values(4ul * GROUP);
    hipStream_t stream;
    hipEvent_t event;
    HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    HIP(hipEventCreate(&event));
    add_to_shifted<<<4, GROUP>>>(values, 100);
    add_to_shifted<<<4, GROUP>>>(values, 400);
    HIP(hipEventRecord(event));
    HIP(hipStreamWaitEvent(stream, event));
    add_to_shifted<<<4, GROUP, 0, stream>>>(values, 700);
    CHECK_EACH(values.read(), 1200);
    HIP(hipEventDestroy(event));
    HIP(hipStreamDestroy(stream));
}
