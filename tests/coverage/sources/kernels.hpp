// Each comment gives the work-items that run its line in one launch of two workgroups of 64.
#include <hip/hip_runtime.h>

__device__ __noinline__ void called(int *out, int i) // runs: 32
{
    out[i] = 3 * i; // runs: 32
}

__device__ __noinline__ void never_called(int *out) // runs: 0
{
    out[1] = out[2] * 5; // runs: 0
}

// It is inlined twice, for 10 work-items and for 64.
__device__ __forceinline__ void inlined(volatile int *out, int i) // runs: 74
{
    out[i] = 1; // runs: 74
}

__device__ __forceinline__ void inlined_in_vain(volatile int *out) // runs: 0
{
    out[3] = 9; // runs: 0
}

template <int N> __device__ __noinline__ void instantiated(int *out) // runs: 128
{
    out[threadIdx.x] = N; // runs: 128
}

// absent is -1.
__global__ void branches(int *out, int absent) // runs: 128
{
    volatile int *kept = out;
    int i = blockIdx.x * 64 + threadIdx.x; // runs: 128
    if (i < 10)                            // runs: 128
        inlined(kept + 128, i);            // runs: 10
    if (i == absent)                       // runs: 128
        kept[i] = 7;                       // runs: 0
    if (i % 4 == 0)                        // runs: 128
        called(out + 256, i);              // runs: 32
    if (i == 2 * absent)
        never_called(out); // runs: 0
    if (i == 3 * absent)
        inlined_in_vain(kept); // runs: 0
    __syncthreads();           // runs: 128
    if (i % 2)
        inlined(kept + 384, i); // runs: 64
    else
        atomicAdd(&out[512 + i], i); // runs: 64
#pragma nounroll
    for (int j = 0; j < i % 4; j++)
        kept[640 + i] = j; // runs: 192
    auto lambda = [=](int value) {
        kept[900 + i] = value; // runs: 0
    };
    if (i == 4 * absent)
        lambda(1); // runs: 0
    instantiated<1>(out + 768);
    if (absent > 0)
        instantiated<2>(out + 768); // runs: 0
}

// Its waves take turns between the load and the store. The first does more, so its time slices
// end while the others wait there.
__global__ void exchange(int *out, int rounds) // runs: 0
{
    __shared__ volatile int words[256];
#pragma nounroll
    for (int round = 0; round < rounds; round++) {
        words[threadIdx.x] = words[255 - threadIdx.x] + round; // line: exchange
        if (threadIdx.x < 64)
            asm volatile("s_nop 0\ns_nop 0\ns_nop 0");
    }
    out[threadIdx.x] = words[0]; // runs: 0
}

__global__ void faults(volatile int *out, volatile int *nowhere) // runs: 0
{
    out[threadIdx.x] = 1;     // line: before_fault
    nowhere[threadIdx.x] = 2; // runs: 0
    out[threadIdx.x] = 3;     // line: after_fault
}
