// Grids, kernel arguments, LDS and barriers.
#pragma once

#include "../../harness/hip_cases.hpp"

#include <hip/hip_cooperative_groups.h>

__global__ void add_own_position(unsigned *cells)
{
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x, width = gridDim.x * blockDim.x;
    const unsigned y = blockIdx.y * blockDim.y + threadIdx.y, height = gridDim.y * blockDim.y;
    const unsigned z = blockIdx.z * blockDim.z + threadIdx.z;
    atomicAdd(&cells[(z * height + y) * width + x], 1 + x + (y << 11) + (z << 22));
}

CASE(grids_in_three_dimensions)
{
    const dim3 shapes[][2] = {{{3, 4, 5}, {5, 3, 7}},    {{1, 1, 1}, {1, 1, 1}},
                              {{2, 1, 1}, {1024, 1, 1}}, {{1, 2, 1}, {1, 1024, 1}},
                              {{1, 1, 3}, {4, 4, 64}},   {{1, 700, 2}, {33, 1, 1}}};
    for (const auto &[grid, block] : shapes) {
        const size_t width = grid.x * block.x, height = grid.y * block.y;
        Buffer<unsigned> cells(width * height * grid.z * block.z);
        add_own_position<<<grid, block>>>(cells);
        CHECK_EACH(cells.read(),
                   1 + i % width + (i / width % height << 11) + (i / width / height << 22));
    }
}

struct LargeArgument {
    unsigned words[300];
};

// With kernarg preload, the first of these arrive in registers.
__global__ void copy_arguments(double *out, int8_t a, uint16_t b, int c, uint64_t d, float e,
                               double f, uint8_t g, int h, LargeArgument large, short last)
{
    const double all[] = {double(a), double(b), double(c), double(d),   e,
                          f,         double(g), double(h), double(last)};
    out[threadIdx.x] = threadIdx.x < 9 ? all[threadIdx.x] : large.words[threadIdx.x - 9];
}

CASE(arguments_of_every_size)
{
    std::vector<double> expected = {-3, 60000, -70000, 0x1p40, 0.5, 1e300, 200, 8, -9};
    LargeArgument large;
    for (unsigned i = 0; i < 300; i++)
        expected.push_back(large.words[i] = noise(i));
    Buffer<double> out(expected.size());
    copy_arguments<<<1, out.count>>>(out, -3, 60000, -70000, 1ul << 40, 0.5, 1e300, 200, 8, large,
                                     -9);
    CHECK_EACH(out.read(), expected[i]);
}

__global__ void prefix_sums(unsigned *values)
{
    __shared__ unsigned sums[1024];
    sums[threadIdx.x] = values[thread_index()];
    for (unsigned step = 1; step < blockDim.x; step *= 2) {
        __syncthreads();
        const unsigned earlier = threadIdx.x >= step ? sums[threadIdx.x - step] : 0;
        __syncthreads();
        sums[threadIdx.x] += earlier;
    }
    values[thread_index()] = sums[threadIdx.x];
}

CASE(barriers)
{
    for (unsigned threads : {1, 65, 200, 1024}) {
        auto expected = noise_vector<unsigned>(threads * 5ul);
        Buffer<unsigned> values(expected);
        prefix_sums<<<5, threads>>>(values);
        for (size_t i = 0; i < expected.size(); i++)
            expected[i] += i % threads ? expected[i - 1] : 0;
        CHECK_EACH(values.read(), expected[i]);
    }
}

#ifdef __OPTIMIZE__ // these use the wave scan
CASE(barriers_that_count)
{
    const auto results = tabulate<int>(2, 300, [] __device__(unsigned) {
        const int count = __syncthreads_count(threadIdx.x % 3 == 0);
        const int any = __syncthreads_or(threadIdx.x == 299);
        return count * 100 + !!any * 10 + !!__syncthreads_and(threadIdx.x != 299);
    });
    CHECK_EACH(results, 10010);
}
#endif

CASE(waves_that_have_ended_do_not_hold_a_barrier)
{
    const auto results = tabulate<unsigned>(3, 256, [] __device__(unsigned i) {
        __shared__ unsigned exchange[128];
        if (threadIdx.x >= 128)
            __builtin_amdgcn_endpgm();
        exchange[threadIdx.x] = i;
        __syncthreads();
        return exchange[127 - threadIdx.x];
    });
    CHECK_EACH(results, i % 256 < 128 ? i ^ 127 : 0);
}

__global__ void reverse_through_lds(unsigned *values, unsigned count)
{
    extern __shared__ unsigned lds[];
    unsigned *own = values + static_cast<size_t>(blockIdx.x) * count;
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x)
        lds[i] = own[i];
    __syncthreads();
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x)
        own[i] = lds[count - 1 - i];
}

CASE(all_of_the_lds)
{
    const size_t bytes = properties().sharedMemPerBlock, count = bytes / 4;
    CHECK(bytes >= 65536);
    Buffer<unsigned> values(noise_vector<unsigned>(count * 3));
    reverse_through_lds<<<3, 256, bytes>>>(values, count);
    CHECK_EACH(values.read(), noise(i / count * count + count - 1 - i % count));
}

// At -O0, the compiler cannot build grid.sync() for GPUs that have no global wave sync.
#ifdef __OPTIMIZE__
__global__ void rotate_between_blocks(unsigned *values, unsigned rounds)
{
    const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    for (unsigned round = 0; round < rounds; round++) {
        const unsigned next = values[(thread_index() + blockDim.x) % grid.size()];
        grid.sync();
        values[thread_index()] = next;
        grid.sync();
    }
}

CASE(cooperative_launch)
{
    // Every block must be alive at once, though there are far more than the host has cores.
    const unsigned blocks = properties().multiProcessorCount;
    Buffer<unsigned> values(noise_vector<unsigned>(blocks * 128ul));
    unsigned rounds = 3;
    void *arguments[] = {&values.data, &rounds};
    const hipError_t launched =
        hipLaunchCooperativeKernel(rotate_between_blocks, blocks, 128, arguments, 0, nullptr);
    // As on real cards, the driver offers it only where the firmware does.
    if (!properties().cooperativeLaunch) {
        CHECK(launched != hipSuccess && hipGetLastError() == launched);
        return;
    }
    HIP(launched);
    CHECK_EACH(values.read(), noise((i + rounds * 128ul) % values.count));
}
#endif

// The first wave lets the others pass a semaphore: one, then two, then all that wait.
__global__ void pass_semaphore([[maybe_unused]] unsigned *counts)
{
#if defined(__HIP_DEVICE_COMPILE__) && !defined(__GFX12__)
    constexpr unsigned semaphore = 0;
    unsigned *const is_ready = &counts[0], *const passed = &counts[1];
    if (blockIdx.x) {
        while (!atomicAdd(is_ready, 0))
            ;
        __builtin_amdgcn_ds_gws_sema_p(semaphore);
        atomicAdd(passed, 1);
        return;
    }
    const auto passed_after_waiting_for = [=](unsigned count) {
        for (int patience = 1000; patience; patience -= atomicAdd(passed, 0) >= count)
            __builtin_amdgcn_s_sleep(1);
        return atomicAdd(passed, 0);
    };
    __builtin_amdgcn_ds_gws_init(0, semaphore);
    __builtin_amdgcn_ds_gws_sema_release_all(semaphore); // None waits, so this is forgotten.
    atomicAdd(is_ready, 1);
    __builtin_amdgcn_ds_gws_sema_v(semaphore);
    counts[2] = passed_after_waiting_for(1);
    __builtin_amdgcn_ds_gws_sema_br(2, semaphore);
    counts[3] = passed_after_waiting_for(3);
    while (atomicAdd(passed, 0) < gridDim.x - 1)
        __builtin_amdgcn_ds_gws_sema_release_all(semaphore);
#endif
}

CASE(global_semaphores)
{
    if (!properties().cooperativeLaunch || properties().major >= 12)
        return;
    Buffer<unsigned> counts(4);
    void *arguments[] = {&counts.data};
    HIP(hipLaunchCooperativeKernel(pass_semaphore, 8, 1, arguments, 0, nullptr));
    CHECK(counts.read() == std::vector<unsigned>{1, 7, 1, 3});
}

CASE(blocks_that_wait_for_one_another)
{
    Buffer<unsigned> arrivals(1);
    const auto results = tabulate<unsigned>(8, 64, [count = arrivals.data] __device__(unsigned) {
        atomicAdd(count, 1);
        unsigned seen;
        do
            seen = __hip_atomic_load(count, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT);
        while (seen < 8 * 64);
        return seen;
    });
    CHECK_EACH(results, 8 * 64);
}
