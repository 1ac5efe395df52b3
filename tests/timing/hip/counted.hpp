// Kernels whose counts test_counters.py works out by hand.
#pragma once

#include "stopwatch.hpp"

#include <sys/wait.h>
#include <unistd.h>

// Nothing but this assembly and s_endpgm. Lanes 0 to 15 of each wave run the loop's body.
extern "C" __global__ void by_hand(float *)
{
#ifdef __GFX9__
#define SIXTEEN_LANES "s_mov_b64 exec, 0xffff\n"
#else
#define SIXTEEN_LANES "s_mov_b32 exec_lo, 0xffff\n"
#endif
    asm volatile("s_load_dwordx2 s[20:21], %0, 0\n"
                 "v_lshlrev_b32 v1, 2, v0\n"
                 "s_waitcnt lgkmcnt(0)\n"
                 "global_load_dword v2, v1, s[20:21]\n"
                 "s_waitcnt vmcnt(0)\n"
                 "ds_write_b32 v1, v2\n"
                 "s_waitcnt lgkmcnt(0)\n"
                 "s_barrier\n" SIXTEEN_LANES "s_mov_b32 s22, 10\n"
                 "1: v_add_f32 v2, v2, v2\n"
                 "s_sub_u32 s22, s22, 1\n"
                 "s_cmp_lg_u32 s22, 0\n"
                 "s_cbranch_scc1 1b\n"
                 "global_store_dword v1, v2, s[20:21]\n"
                 :
                 : "s"(__builtin_amdgcn_kernarg_segment_ptr())
                 : "s20", "s21", "s22", "v1", "v2", "memory");
}

template <int STRIDE> __global__ void gather(const float *in, float *out)
{
    out[thread_index()] = in[thread_index() * STRIDE];
}

extern __shared__ float lds_words[];

template <int STRIDE> __global__ void read_lds(float *out)
{
    asm volatile("" : : : "memory");
    out[thread_index()] = lds_words[threadIdx.x * STRIDE];
}

extern "C" __global__ void count_up(unsigned *bins)
{
    __shared__ unsigned local[64];
    unsigned bin = threadIdx.x % 2;
    asm volatile("" : "+v"(bin) : "v"(local) : "memory");
    atomicAdd(&local[bin], 1);
    atomicAdd(&bins[bin], 1);
}

extern "C" __global__ void spill(int index)
{
    int table[64];
    auto *in_scratch = (volatile __attribute__((address_space(5))) int *)table;
    in_scratch[index] = 1;
    in_scratch[index + 1] = 2;
    asm volatile("" : : "v"(in_scratch[index + 2]));
}

using float4_vector = float __attribute__((ext_vector_type(4)));
using half4_vector = _Float16 __attribute__((ext_vector_type(4)));

// Four independent products of 16 x 16 x 16 in each round.
extern "C" __global__ void multiply_matrices([[maybe_unused]] float4_vector *out,
                                             [[maybe_unused]] int rounds)
{
#ifdef __GFX9__
    float4_vector sums[4] = {};
    half4_vector factor = {};
    asm volatile("" : "+v"(factor), "+v"(sums[0]), "+v"(sums[1]), "+v"(sums[2]), "+v"(sums[3]));
    for (int round = 0; round < rounds; round++)
        for (float4_vector &sum : sums)
            sum = __builtin_amdgcn_mfma_f32_16x16x16f16(factor, factor, sum, 0, 0, 0);
    out[threadIdx.x] = sums[0] + sums[1] + sums[2] + sums[3];
#endif
}

NAMED_CASE(counted)
{
    const Buffer<float> in(1 << 16), out(1 << 16);
    const Buffer<unsigned> bins(2);
    for (int launch = 0; launch < 2; launch++)
        by_hand<<<3, 128, 512>>>(out);
    gather<1><<<4, 256>>>(in, out);
    gather<2><<<4, 256>>>(in, out);
    gather<64><<<4, 256>>>(in, out);
    read_lds<0><<<1, 64, 256>>>(out);
    read_lds<1><<<1, 64, 256>>>(out);
    read_lds<2><<<1, 64, 512>>>(out);
    read_lds<32><<<1, 64, 32768>>>(out);
    read_lds<33><<<1, 64, 16384>>>(out);
    count_up<<<5, 64>>>(bins);
    spill<<<2, 64>>>(3);
    multiply_matrices<<<2, 64>>>(reinterpret_cast<float4_vector *>(out.data), 5);
    CHECK_EACH(bins.read(), 160);
}

// Enough workgroups for threads to share them, and for their code to get hot.
NAMED_CASE(many_workgroups)
{
    const Buffer<float> in(1 << 20), out(1 << 19);
    gather<2><<<2048, 256>>>(in, out);
    multiply_add<<<16, 256>>>(out, 300);
}

NAMED_CASE(one_launch)
{
    empty<<<1, 64>>>();
    HIP(hipDeviceSynchronize());
}

// The child inherits the parent's launch in memory, and must not add it again.
NAMED_CASE(fork_and_exit)
{
    const pid_t child = fork();
    if (child == 0)
        _exit(0);
    CHECK(waitpid(child, nullptr, 0) == child);
    _exit(0);
}

NAMED_CASE(fault)
{
    gather<1><<<1, 64>>>(nullptr, nullptr);
}
