// Accesses outside the LDS, the scratch and the registers that a kernel has asked for. Indices are
// arguments, or the compiler would remove an access that it knows to be out of bounds.
#pragma once

#include "private_table.hpp"

// The hardware rounds LDS up, so the extra element of this array has room there.
template <bool BUG> __global__ void lds_write_past_end(unsigned *out, unsigned count)
{
    __shared__ unsigned tile[50];
    if (threadIdx.x < count + BUG)
        tile[threadIdx.x] = threadIdx.x; // [memory]
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x % count];
}

TWINS(lds_write_past_end)
{
    EXPECT_EACH(results_of(lds_write_past_end<BUG>, ONE_GROUP, 50), i % 50);
}

template <bool BUG> __global__ void lds_read_past_end(unsigned *out, unsigned step)
{
    __shared__ unsigned tile[GROUP];
    tile[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = tile[BUG ? threadIdx.x + step : (threadIdx.x + step) % GROUP]; // [memory]
}

TWINS(lds_read_past_end)
{
    EXPECT_EACH(results_of(lds_read_past_end<BUG>, ONE_GROUP, 1), (i + 1) % GROUP);
}

template <bool BUG> __global__ void lds_read_before_start(unsigned *out, int step)
{
    __shared__ unsigned tile[GROUP];
    const int left = static_cast<int>(threadIdx.x) - step;
    tile[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = tile[BUG ? left : max(left, 0)]; // [memory]
}

// Unoptimised, it is a flat access below the aperture, and so a plain fault.
FAULTING_TWINS_IF(lds_read_before_start, IS_OPTIMIZED)
{
    EXPECT_EACH(results_of(lds_read_before_start<BUG>, ONE_GROUP, 1), i ? i - 1 : 0);
}

template <bool BUG> __global__ void lds_atomic_past_end(unsigned *out, unsigned count)
{
    __shared__ unsigned bins[32];
    if (threadIdx.x < count)
        bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[threadIdx.x % (count + BUG)], 1); // [memory]
    __syncthreads();
    out[threadIdx.x] = bins[threadIdx.x % count];
}

TWINS(lds_atomic_past_end)
{
    EXPECT_EACH(results_of(lds_atomic_past_end<BUG>, ONE_GROUP, 32), GROUP / 32);
}

template <bool BUG> __global__ void dynamic_lds_sized_in_elements(unsigned *out)
{
    dynamic_words[threadIdx.x] = threadIdx.x; // [memory]
    __syncthreads();
    out[threadIdx.x] = dynamic_words[mirror(threadIdx.x)];
}

TWINS(dynamic_lds_sized_in_elements)
{
    const Launch launch{.dynamic_lds = BUG ? GROUP : GROUP * 4};
    EXPECT_EACH(results_of(dynamic_lds_sized_in_elements<BUG>, launch), mirror(i));
}

template <bool BUG> __global__ void dynamic_lds_after_static(unsigned *out)
{
    __shared__ unsigned fixed[GROUP];
    extern __shared__ uint8_t bytes[];
    fixed[threadIdx.x] = 1000 + threadIdx.x;
    bytes[threadIdx.x] = threadIdx.x; // [memory]
    __syncthreads();
    out[threadIdx.x] = fixed[mirror(threadIdx.x)] + bytes[threadIdx.x / 2];
}

TWINS(dynamic_lds_after_static)
{
    EXPECT_EACH(results_of(dynamic_lds_after_static<BUG>, {.dynamic_lds = GROUP - BUG}),
                1000 + mirror(i) + i / 2);
}

template <bool BUG> __global__ void dynamic_lds_forgotten(unsigned *out)
{
    dynamic_words[threadIdx.x] = threadIdx.x * 2; // [memory]
    __syncthreads();
    out[threadIdx.x] = dynamic_words[threadIdx.x ^ 1];
}

TWINS(dynamic_lds_forgotten)
{
    const Launch launch{.dynamic_lds = BUG ? 0 : GROUP * 4};
    EXPECT_EACH(results_of(dynamic_lds_forgotten<BUG>, launch), (i ^ 1) * 2);
}

template <bool BUG> __global__ void private_read_past_end(unsigned *out, int index)
{
    const PrivateTable table;
    out[threadIdx.x] = table.entries[index]; // [memory]
}

// The index clears the frame's padding. At -O0 it would be among the other variables.
TWINS_IF(private_read_past_end, IS_OPTIMIZED)
{
    EXPECT_EACH(results_of(private_read_past_end<BUG>, FEW_THREADS, BUG ? 108 : 99), 99 + i);
}

template <bool BUG> __global__ void private_write_far_past_end(unsigned *out, int index)
{
    PrivateTable table;
    table.entries[index] = 0; // [memory]
    out[threadIdx.x] = table.entries[threadIdx.x];
}

FAULTING_TWINS(private_write_far_past_end)
{
    EXPECT_EACH(results_of(private_write_far_past_end<BUG>, FEW_THREADS, BUG ? 1000 : 10),
                i == 10 ? 0 : 2 * i);
}

template <bool BUG> __global__ void private_read_before_start(unsigned *out, int index)
{
    const PrivateTable table;
    out[threadIdx.x] = table.entries[index] + 1; // [memory]
}

// Unoptimised, it is a flat access below the aperture, and so a plain fault.
FAULTING_TWINS_IF(private_read_before_start, IS_OPTIMIZED)
{
    EXPECT_EACH(results_of(private_read_before_start<BUG>, FEW_THREADS, BUG ? -64 : 0), i + 1);
}

// The compiler declares the registers that assembly names as clobbered, and no others.
template <bool BUG> __global__ void undeclared_vgpr(unsigned *out)
{
    if constexpr (!BUG)
        asm volatile("" ::: "v100");
    unsigned value = threadIdx.x;
    asm volatile("v_mov_b32 v100, %0\n v_mov_b32 %0, v100" : "+v"(value)); // [memory]
    out[threadIdx.x] = value;
}

FAULTING_TWINS(undeclared_vgpr)
{
    EXPECT_EACH(results_of(undeclared_vgpr<BUG>, FEW_THREADS), i);
}

// Only the last register of the pair is past the 96 that are declared.
template <bool BUG> __global__ void undeclared_half_of_vgpr_pair([[maybe_unused]] unsigned *out)
{
#if defined(__HIP_DEVICE_COMPILE__) && !defined(__GFX9__)
    if constexpr (!BUG)
        asm volatile("" ::: "v96");
    asm volatile("v_lshlrev_b64 v[95:96], 1, 3" ::: "v95"); // [memory]
    asm volatile("v_mov_b32 %0, v95" : "=v"(out[threadIdx.x]));
#endif
}

// CDNA's pairs start at even registers.
TWINS_IF(undeclared_half_of_vgpr_pair, !is_cdna())
{
    EXPECT_EACH(results_of(undeclared_half_of_vgpr_pair<BUG>, FEW_THREADS), 6);
}

template <bool BUG> __global__ void undeclared_agpr(unsigned *out)
{
    unsigned value = threadIdx.x;
#ifdef __GFX9__
    if constexpr (!BUG)
        asm volatile("" ::: "a60");
    asm volatile("v_accvgpr_write_b32 a60, %0\n s_nop 4" ::"v"(value)); // [memory]
    asm volatile("v_accvgpr_read_b32 %0, a60" : "=v"(value));
#endif
    out[threadIdx.x] = value;
}

TWINS_IF(undeclared_agpr, is_cdna())
{
    EXPECT_EACH(results_of(undeclared_agpr<BUG>, FEW_THREADS), i);
}

template <bool BUG> __global__ void undeclared_sgpr(unsigned *out)
{
    if constexpr (!BUG)
        asm volatile("" ::: "s90");
    unsigned value;
    asm volatile("s_mov_b32 s90, 17\n v_mov_b32 %0, s90" : "=v"(value)); // [memory]
    out[threadIdx.x] = value;
}

// An RDNA wave always has all of the scalar registers.
TWINS_IF(undeclared_sgpr, is_cdna())
{
    EXPECT_EACH(results_of(undeclared_sgpr<BUG>, FEW_THREADS), 17);
}

__device__ __noinline__ unsigned fibonacci(unsigned n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

// The stack is larger than the code object says, and calls save registers that nothing wrote.
__global__ void recursion(unsigned *out)
{
    out[threadIdx.x] = fibonacci(threadIdx.x % 6);
}

IDIOM(recursion)
{
    const unsigned sequence[] = {0, 1, 1, 2, 3, 5};
    CHECK_EACH(results_of(recursion, FEW_THREADS), sequence[i % 6]);
}
