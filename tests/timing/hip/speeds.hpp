// Kernels that one part of the GPU bounds, at sizes that only a sample can run.
#pragma once

#include "counted.hpp"

__global__ void copy_vectors(const float4 *in, float4 *out)
{
    out[thread_index()] = in[thread_index()];
}

__global__ void sum_lds(float *out, int stride)
{
    auto *word =
        (volatile __attribute__((address_space(3))) float *)&lds_words[threadIdx.x % 64 * stride];
    float sum = 0;
#pragma unroll 16
    for (int round = 0; round < 1024; round++)
        sum += *word;
    out[thread_index()] = sum;
}

__global__ void chase_lines(const unsigned *zeros, unsigned *out)
{
    unsigned at = thread_index();
    for (int step = 0; step < 32; step++)
        at += zeros[at] + gridDim.x * blockDim.x;
    out[thread_index()] = at;
}

__global__ void add_to_bins(float *bins, unsigned mask)
{
    unsigned bin = thread_index() & mask;
    asm volatile("" : "+v"(bin));
    atomicAdd(reinterpret_cast<unsigned *>(bins) + bin, 1);
}

NAMED_CASE(speeds)
{
    constexpr unsigned vectors = 1 << 27; // 2 GiB
    auto *in = allocate<float4>(vectors), *out = allocate<float4>(vectors);
    auto *floats = reinterpret_cast<float *>(in), *results = reinterpret_cast<float *>(out);
    // HIP counts an RDNA GPU's pairs of compute units.
    const unsigned units = properties().multiProcessorCount;

    measure("launch", [] { empty<<<1, 64>>>(); });
    measure("copy_2GiB", [&] { copy_vectors<<<vectors / 256, 256>>>(in, out); });
    measure("multiply_add", [&] { multiply_add<<<units * 64, 256>>>(results, 1000); });
    measure("one_round", [&] { multiply_add<<<units, 1024>>>(results, 1000); });
    measure("one_workgroup_more", [&] { multiply_add<<<units + 1, 1024>>>(results, 1000); });
    measure("matrices", [&] {
        multiply_matrices<<<units * 32, 256>>>(reinterpret_cast<float4_vector *>(out), 4096);
    });
    measure("dense", [&] { gather<1><<<1 << 14, 256>>>(floats, results); });
    measure("strided", [&] { gather<64><<<1 << 14, 256>>>(floats, results); });
    measure("lds_spread", [&] { sum_lds<<<units * 16, 256, 8448>>>(results, 33); });
    measure("lds_one_bank", [&] { sum_lds<<<units * 16, 256, 8448>>>(results, 32); });
    auto *words = reinterpret_cast<unsigned *>(in), *ends = reinterpret_cast<unsigned *>(out);
    measure("full_occupancy", [&] { chase_lines<<<units * 256, 64>>>(words, ends); });
    measure("low_occupancy", [&] { chase_lines<<<units * 256, 64, 65536>>>(words, ends); });
    measure("atomics_spread", [&] { add_to_bins<<<4096, 256>>>(results, ~0U); });
    measure("atomics_together", [&] { add_to_bins<<<4096, 256>>>(results, 0); });
}
