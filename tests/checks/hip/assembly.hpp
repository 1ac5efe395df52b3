// Memory instructions and waits as inline assembly, to which the compiler adds no wait of its own.
#pragma once

#include "twins.hpp"

#ifdef __GFX12__
#define WAIT_FOR_LOADS "s_wait_loadcnt %0"
#define WAIT_FOR_STORES "s_wait_storecnt 0"
#define WAIT_FOR_LDS "s_wait_dscnt %0"
#define WAIT_FOR_SCALARS "s_wait_kmcnt %0"
#define BARRIER "s_barrier_signal -1\n s_barrier_wait -1"
#else
#define WAIT_FOR_LOADS "s_waitcnt vmcnt(%0)"
#ifdef __GFX9__
#define WAIT_FOR_STORES "s_waitcnt vmcnt(0)"
#else
#define WAIT_FOR_STORES "s_waitcnt_vscnt null, 0"
#endif
#define WAIT_FOR_LDS "s_waitcnt lgkmcnt(%0)"
#define WAIT_FOR_SCALARS WAIT_FOR_LDS
#define BARRIER "s_barrier"
#endif

#if defined(__GFX12__)
#define RETURNING "th:TH_ATOMIC_RETURN"
#elif defined(__gfx942__)
#define RETURNING "sc0"
#else
#define RETURNING "glc"
#endif

namespace assembly
{

// Each of these lets so many operations stay outstanding.
template <int LEFT = 0> __device__ __forceinline__ void wait_for_loads()
{
    asm volatile(WAIT_FOR_LOADS ::"n"(LEFT) : "memory");
}

template <int LEFT = 0> __device__ __forceinline__ void wait_for_lds()
{
    asm volatile(WAIT_FOR_LDS ::"n"(LEFT) : "memory");
}

template <int LEFT = 0> __device__ __forceinline__ void wait_for_scalars()
{
    asm volatile(WAIT_FOR_SCALARS ::"n"(LEFT) : "memory");
}

__device__ __forceinline__ void wait_for_stores()
{
    asm volatile(WAIT_FOR_STORES ::: "memory");
}

__device__ __forceinline__ void barrier()
{
    asm volatile(BARRIER ::: "memory");
}

// Makes the compiler wait for a kernel's argument here. Later, that wait would hide the bug.
__device__ __forceinline__ void fetch_argument(const unsigned *pointer)
{
    asm volatile("" ::"s"(pointer) : "memory");
}

// Reads a register at this point of the program.
__device__ __forceinline__ unsigned read(unsigned value)
{
    unsigned copy;
    asm volatile("v_mov_b32 %0, %1" : "=&v"(copy) : "v"(value));
    return copy;
}

__device__ __forceinline__ unsigned read_scalar(unsigned value)
{
    unsigned copy;
    asm volatile("v_mov_b32 %0, %1" : "=v"(copy) : "s"(value));
    return copy;
}

__device__ __forceinline__ unsigned load_global(const unsigned *source)
{
    unsigned value;
    asm volatile("global_load_dword %0, %1, off" : "=&v"(value) : "v"(source) : "memory");
    return value;
}

__device__ __forceinline__ Quad load_global_quad(const unsigned *source)
{
    Quad value;
    asm volatile("global_load_dwordx4 %0, %1, off" : "=&v"(value) : "v"(source) : "memory");
    return value;
}

__device__ __forceinline__ void store_global(unsigned *target, unsigned value)
{
    asm volatile("global_store_dword %0, %1, off" ::"v"(target), "v"(value) : "memory");
}

__device__ __forceinline__ unsigned fetch_and_add(unsigned *target, unsigned addend)
{
    unsigned old;
    asm volatile("global_atomic_add %0, %1, %2, off " RETURNING
                 : "=&v"(old)
                 : "v"(target), "v"(addend)
                 : "memory");
    return old;
}

__device__ __forceinline__ unsigned load_flat(const unsigned *source)
{
    unsigned value;
    asm volatile("flat_load_dword %0, %1" : "=&v"(value) : "v"(source) : "memory");
    return value;
}

__device__ __forceinline__ unsigned load_scalar(const unsigned *source)
{
    unsigned value;
    asm volatile("s_load_dword %0, %1, 0" : "=&s"(value) : "s"(source) : "memory");
    return value;
}

// The low half of a flat address in LDS is its offset there.
__device__ __forceinline__ unsigned lds_offset(const unsigned *flat)
{
    return reinterpret_cast<uintptr_t>(flat);
}

__device__ __forceinline__ unsigned load_lds(const unsigned *source)
{
    unsigned value;
    asm volatile("ds_read_b32 %0, %1" : "=&v"(value) : "v"(lds_offset(source)) : "memory");
    return value;
}

__device__ __forceinline__ void store_lds(unsigned *target, unsigned value)
{
    asm volatile("ds_write_b32 %0, %1" ::"v"(lds_offset(target)), "v"(value) : "memory");
}

__device__ __forceinline__ unsigned permute(unsigned value, unsigned lane)
{
    unsigned moved;
    asm volatile("ds_bpermute_b32 %0, %1, %2" : "=&v"(moved) : "v"(lane * 4), "v"(value));
    return moved;
}

// Each lane's word goes to its own element of the tile. CDNA 3 only.
__device__ __forceinline__ void load_into_lds([[maybe_unused]] unsigned *tile,
                                              [[maybe_unused]] const unsigned *source)
{
#ifdef __gfx942__
    asm volatile("s_mov_b32 m0, %0\n s_nop 0\n global_load_lds_dword %1, off"
                 :
                 : "s"(lds_offset(tile)), "v"(source)
                 : "memory");
#endif
}

} // namespace assembly
