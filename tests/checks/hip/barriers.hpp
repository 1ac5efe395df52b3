// Waves of a workgroup that meet at different barriers. A report names both.
#pragma once

#include "twins.hpp"

// At -O0, __syncthreads() is a function, and all of its callers share one barrier instruction.
__device__ __forceinline__ void inline_barrier()
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// In the twin, each workgroup as a whole takes one side.
template <bool BUG> __global__ void barrier_on_each_side(unsigned *out)
{
    unsigned *result = &out[thread_index()];
    if (BUG ? threadIdx.x < GROUP / 2 : blockIdx.x == 0) {
        atomicAdd(result, 1);
        __syncthreads(); // [barrier]
        atomicOr(result, 4);
    } else {
        atomicOr(result, 2);
        __syncthreads(); // [barrier]
        atomicAdd(result, 8);
    }
}

TWINS_IF(barrier_on_each_side, IS_OPTIMIZED)
{
    EXPECT_EACH(results_of(barrier_on_each_side<BUG>, {.blocks = 2}), i < GROUP ? 5 : 10);
}

template <bool BUG> __global__ void barrier_skipped_by_last_wave(unsigned *out, unsigned count)
{
    if (threadIdx.x < count) {
        out[threadIdx.x] = 1;
        if (BUG)
            inline_barrier(); // [barrier]
    }
    if (!BUG)
        inline_barrier();
    out[threadIdx.x] += 2;
    inline_barrier(); // [barrier]
    out[mirror(threadIdx.x)] += 4;
}

TWINS(barrier_skipped_by_last_wave)
{
    EXPECT_EACH(results_of(barrier_skipped_by_last_wave<BUG>, ONE_GROUP, 192), i < 192 ? 7 : 6);
}

template <bool BUG> __global__ void barrier_in_uneven_loop(unsigned *out, unsigned count)
{
#pragma nounroll
    for (unsigned start = 0; start + (BUG ? threadIdx.x : 0) < count; start += GROUP) {
        out[threadIdx.x] += start + threadIdx.x < count;
        inline_barrier(); // [barrier]
    }
    out[threadIdx.x] *= 10;
    inline_barrier(); // [barrier]
    out[mirror(threadIdx.x)] += 1;
}

TWINS(barrier_in_uneven_loop)
{
    EXPECT_EACH(results_of(barrier_in_uneven_loop<BUG>, ONE_GROUP, 2 * GROUP + 64),
                i < 64 ? 31 : 21);
}

template <bool BUG> __global__ void barrier_by_data(unsigned *out, const unsigned *has_work)
{
    if (has_work[BUG ? thread_index() : blockIdx.x * GROUP]) {
        out[thread_index()] = 1;
        inline_barrier(); // [barrier]
    }
    out[thread_index()] += 2;
    inline_barrier(); // [barrier]
    out[thread_index()] += 4;
}

// Only the last of the workgroups has waves that disagree.
TWINS(barrier_by_data)
{
    std::vector<unsigned> has_work(5ul * GROUP, 1);
    std::fill_n(has_work.rbegin(), WIDEST_WAVE, 0);
    EXPECT_EACH(results_of(barrier_by_data<BUG>, {.blocks = 5}, Buffer<unsigned>(has_work)), 7);
}

__device__ __noinline__ void add_and_meet(unsigned *result)
{
    *result += 1;
    inline_barrier(); // [barrier]
}

template <bool BUG> __global__ void barrier_in_function_and_kernel(unsigned *out)
{
    if (!BUG || threadIdx.x >= WIDEST_WAVE)
        add_and_meet(&out[threadIdx.x]);
    inline_barrier(); // [barrier]
    out[mirror(threadIdx.x)] += 2;
}

TWINS(barrier_in_function_and_kernel)
{
    EXPECT_EACH(results_of(barrier_in_function_and_kernel<BUG>, ONE_GROUP), 3);
}

__device__ __noinline__ void produce(unsigned *result)
{
    *result = 5;
    inline_barrier(); // [barrier]
}

__device__ __noinline__ void consume(unsigned *result)
{
    inline_barrier(); // [barrier]
    *result += 6;
}

template <bool BUG> __global__ void barriers_in_two_functions(unsigned *out)
{
    if (BUG ? threadIdx.x < WIDEST_WAVE : blockIdx.x == 0)
        produce(&out[thread_index()]);
    else
        consume(&out[thread_index()]);
}

TWINS(barriers_in_two_functions)
{
    EXPECT_EACH(results_of(barriers_in_two_functions<BUG>, {.blocks = 2}), i < GROUP ? 5 : 6);
}

// Whole waves and part of one have ended, and the hardware no longer counts them.
__global__ void early_exit_before_barrier(unsigned *out, unsigned count)
{
    __shared__ unsigned tile[GROUP];
    if (threadIdx.x >= count)
        return;
    tile[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = tile[count - 1 - threadIdx.x];
}

IDIOM(early_exit_before_barrier)
{
    CHECK_EACH(results_of(early_exit_before_barrier, ONE_GROUP, 100), i < 100 ? 99 - i : 0);
}

// Fewer waves come to each barrier than to the one before.
__global__ void exit_after_each_step(unsigned *out, const unsigned *in)
{
    __shared__ unsigned sums[GROUP];
    sums[threadIdx.x] = in[threadIdx.x];
    for (unsigned stride = GROUP / 2; stride > 0; stride /= 2) {
        __syncthreads();
        if (threadIdx.x >= stride)
            return;
        sums[threadIdx.x] += sums[threadIdx.x + stride];
    }
    *out = sums[0];
}

IDIOM(exit_after_each_step)
{
    CHECK_EACH(results_of(exit_after_each_step, {.results = 1}, noise_buffer(GROUP)),
               sum_of_noise(0, GROUP));
}

// At -O0, the compiler cannot build the device library's reduction for RDNA.
#ifdef __OPTIMIZE__
__global__ void barrier_that_counts(unsigned *out)
{
    out[threadIdx.x] = __syncthreads_count(threadIdx.x % 4 == 0);
    out[threadIdx.x] += __syncthreads_or(threadIdx.x == 200);
}

IDIOM(barrier_that_counts)
{
    CHECK_EACH(results_of(barrier_that_counts, ONE_GROUP), GROUP / 4 + 1);
}
#endif
