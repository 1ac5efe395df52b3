// Accesses just outside an allocation, by each kind of instruction.
#pragma once

#include "twins.hpp"

enum class Edge : uint8_t {
    BEFORE,
    AFTER
};

// A place is reported once, so each kind of memory and each size has its own copy of the kernel.
template <bool BUG, Edge EDGE, Memory, size_t SIZE> __global__ void mark_edge(uint8_t *bytes)
{
    const ptrdiff_t index = EDGE == Edge::BEFORE ? 0 - BUG : ptrdiff_t{SIZE} - 1 + BUG;
    bytes[index] = 7; // [memory]
}

template <bool BUG, Edge EDGE, Memory MEMORY, size_t SIZE> void touch_edge()
{
    // With no gaps, the stray byte would be a valid one of a neighbour.
    const Fresh<uint8_t> below(SIZE, MEMORY), bytes(SIZE, MEMORY), above(SIZE, MEMORY);
    mark_edge<BUG, EDGE, MEMORY, SIZE><<<1, 1>>>(bytes);
    HIP(hipDeviceSynchronize());
    uint8_t mark = 0;
    HIP(hipMemcpy(&mark, bytes + (EDGE == Edge::BEFORE ? 0 : SIZE - 1), 1, hipMemcpyDefault));
    CHECK(BUG || mark == 7);
}

#define EDGE_TWINS(name, edge, memory, size)                                                       \
    REGISTER(name, true, (touch_edge<true, Edge::edge, Memory::memory, size>),                     \
             (touch_edge<false, Edge::edge, Memory::memory, size>))

EDGE_TWINS(byte_after_device_1001, AFTER, DEVICE, 1001);
EDGE_TWINS(byte_after_device_4096, AFTER, DEVICE, 4096);
EDGE_TWINS(byte_after_device_2097152, AFTER, DEVICE, 2097152);
EDGE_TWINS(byte_after_host_1001, AFTER, HOST, 1001);
EDGE_TWINS(byte_after_host_4096, AFTER, HOST, 4096);
EDGE_TWINS(byte_after_host_2097152, AFTER, HOST, 2097152);
EDGE_TWINS(byte_after_managed_1001, AFTER, MANAGED, 1001);
EDGE_TWINS(byte_after_managed_4096, AFTER, MANAGED, 4096);
EDGE_TWINS(byte_after_managed_2097152, AFTER, MANAGED, 2097152);
EDGE_TWINS(byte_before_device_1001, BEFORE, DEVICE, 1001);
EDGE_TWINS(byte_before_device_4096, BEFORE, DEVICE, 4096);
EDGE_TWINS(byte_before_device_2097152, BEFORE, DEVICE, 2097152);
EDGE_TWINS(byte_before_host_1001, BEFORE, HOST, 1001);
EDGE_TWINS(byte_before_host_4096, BEFORE, HOST, 4096);
EDGE_TWINS(byte_before_host_2097152, BEFORE, HOST, 2097152);
EDGE_TWINS(byte_before_managed_1001, BEFORE, MANAGED, 1001);
EDGE_TWINS(byte_before_managed_4096, BEFORE, MANAGED, 4096);
EDGE_TWINS(byte_before_managed_2097152, BEFORE, MANAGED, 2097152);

template <bool BUG> __global__ void grid_rounded_up(unsigned *out, unsigned count)
{
    const unsigned i = thread_index();
    if (BUG || i < count)
        out[i] = i * 3; // [memory]
}

TWINS(grid_rounded_up)
{
    EXPECT_EACH(results_of(grid_rounded_up<BUG>, {.blocks = 3, .results = 700}, 700), i * 3);
}

template <bool BUG> __global__ void left_neighbour(unsigned *out, const unsigned *in)
{
    const int i = static_cast<int>(threadIdx.x);
    if (BUG || i > 0)
        out[i] = in[i - 1]; // [memory]
}

TWINS(left_neighbour)
{
    EXPECT_EACH(results_of(left_neighbour<BUG>, ONE_GROUP, noise_buffer(GROUP)),
                i ? noise(i - 1) : 0);
}

template <bool BUG> __global__ void string_length(unsigned *out, const char *text, unsigned size)
{
    unsigned end = threadIdx.x;
    for (; end < size + BUG; end++)
        if (text[end] == 0) // [memory]
            break;
    out[threadIdx.x] = end;
}

TWINS(string_length)
{
    EXPECT_EACH(results_of(string_length<BUG>, FEW_THREADS, Buffer<char>(77, 'x'), 77), 77);
}

template <bool BUG>
__global__ void swapped_pitch(unsigned *out, const uint16_t *in, unsigned rows, unsigned columns)
{
    const unsigned row = threadIdx.x / columns, column = threadIdx.x % columns;
    out[threadIdx.x] = in[row * (BUG ? rows : columns) + column]; // [memory]
}

TWINS(swapped_pitch)
{
    const Buffer<uint16_t> matrix(noise_vector<uint16_t>(72));
    EXPECT_EACH(results_of(swapped_pitch<BUG>, {.threads = 72}, matrix, 9, 8), noise(i) & 0xffff);
}

template <bool BUG> __global__ void wide_load_of_tail(unsigned *out, const Quad *in, unsigned count)
{
    if (threadIdx.x < (BUG ? count + 3 : count) / 4) {
        const Quad quad = in[threadIdx.x]; // [memory]
        out[threadIdx.x] = quad.x + quad.y + quad.z + quad.w;
    }
}

TWINS(wide_load_of_tail)
{
    const auto in = noise_buffer(103);
    EXPECT_EACH(
        results_of(wide_load_of_tail<BUG>, FEW_THREADS, reinterpret_cast<Quad *>(in.data), 103),
        i < 25 ? sum_of_noise(4 * i, 4) : 0);
}

template <bool BUG> __global__ void wide_store_of_tail(unsigned *out, unsigned count)
{
    if (threadIdx.x < (BUG ? count + 3 : count) / 4)
        reinterpret_cast<Quad *>(out)[threadIdx.x] = Quad{5, 5, 5, 5}; // [memory]
}

TWINS(wide_store_of_tail)
{
    EXPECT_EACH(results_of(wide_store_of_tail<BUG>, {.results = 103}, 103), i < 100 ? 5 : 0);
}

template <bool BUG>
__global__ void scalar_load(unsigned *__restrict__ out, const unsigned *__restrict__ offsets)
{
    out[thread_index()] = offsets[blockIdx.x + 1]; // [memory]
}

TWINS(scalar_load)
{
    EXPECT_EACH(results_of(scalar_load<BUG>, {.blocks = 5}, noise_buffer(BUG ? 5 : 6)),
                noise(i / GROUP + 1));
}

template <bool BUG>
__global__ void wide_scalar_load(unsigned *__restrict__ out, const Quad *__restrict__ weights)
{
    const Quad quad = *weights; // [memory]
    out[threadIdx.x] = quad.x + quad.y + quad.z + quad.w;
}

TWINS(wide_scalar_load)
{
    const auto weights = noise_buffer(BUG ? 2 : 4);
    EXPECT_EACH(
        results_of(wide_scalar_load<BUG>, FEW_THREADS, reinterpret_cast<Quad *>(weights.data)),
        sum_of_noise(0, 4));
}

template <bool BUG> __global__ void atomic_on_extra_bin(unsigned *bins, unsigned count)
{
    atomicAdd(&bins[threadIdx.x % (count + BUG)], 1); // [memory]
}

TWINS(atomic_on_extra_bin)
{
    EXPECT_EACH(results_of(atomic_on_extra_bin<BUG>, {.results = 16}, 16), GROUP / 16);
}

template <bool BUG> __global__ void atomic_wider_than_counter(unsigned *counter)
{
    using Counter = std::conditional_t<BUG, unsigned long long, unsigned>;
    atomicCAS(reinterpret_cast<Counter *>(counter), Counter{0}, Counter{9}); // [memory]
}

TWINS(atomic_wider_than_counter)
{
    EXPECT_EACH(results_of(atomic_wider_than_counter<BUG>, ONE_THREAD), 9);
}

// Out of line, a pointer may be to any kind of memory, so the store is a flat one.
__device__ __noinline__ void store_through_flat_pointer(unsigned *target, unsigned value)
{
    *target = value; // [memory]
}

template <bool BUG> __global__ void flat_store_in_function(unsigned *out)
{
    store_through_flat_pointer(out + GROUP - threadIdx.x - !BUG, threadIdx.x);
}

TWINS(flat_store_in_function)
{
    EXPECT_EACH(results_of(flat_store_in_function<BUG>, ONE_GROUP), mirror(i));
}

__device__ __forceinline__ auto descriptor_of(unsigned *words, unsigned count)
{
#ifdef __GFX9__
    constexpr int RAW_32_BIT_FORMAT = 0x00020000;
#else
    constexpr int RAW_32_BIT_FORMAT = 0x31014000;
#endif
    return __builtin_amdgcn_make_buffer_rsrc(words, 0, count * 4, RAW_32_BIT_FORMAT);
}

// The twins also go past the end, but their descriptors drop those lanes.
template <bool BUG> __global__ void buffer_load(unsigned *out, unsigned *in, unsigned count)
{
    const auto source = descriptor_of(in, count + BUG);
    const unsigned i = threadIdx.x;
    out[i] = __builtin_amdgcn_raw_buffer_load_b32(source, i * 4, 0, 0); // [memory]
}

TWINS(buffer_load)
{
    EXPECT_EACH(results_of(buffer_load<BUG>, ONE_GROUP, noise_buffer(99), 99),
                i < 99 ? noise(i) : 0);
}

template <bool BUG> __global__ void buffer_store(unsigned *out, unsigned count)
{
    const auto target = descriptor_of(out, count + BUG);
    __builtin_amdgcn_raw_buffer_store_b32(threadIdx.x, target, threadIdx.x * 4, 0, 0); // [memory]
}

TWINS(buffer_store)
{
    EXPECT_EACH(results_of(buffer_store<BUG>, {.results = 99}, 99), i);
}

// The compiler reads a whole aligned word for this byte, as most GPUs have no narrower scalar load.
__global__ void widened_scalar_load(unsigned *out, const uint8_t *bytes)
{
    using Constant = const __attribute__((address_space(4))) uint8_t;
    const auto address = reinterpret_cast<uintptr_t>(bytes) & ~uintptr_t{3};
    out[threadIdx.x] = reinterpret_cast<Constant *>(address)[4];
}

IDIOM(widened_scalar_load)
{
    CHECK_EACH(results_of(widened_scalar_load, FEW_THREADS, Buffer<uint8_t>(5, 3)), 3);
}

__device__ unsigned module_table[WIDEST_WAVE];
__constant__ unsigned module_constants[2] = {11, 12};

// These belong to the code object and to no allocation.
__global__ void module_variables(unsigned *out)
{
    out[threadIdx.x] = module_table[threadIdx.x]++ + module_constants[threadIdx.x % 2];
}

IDIOM(module_variables)
{
    CHECK_EACH(results_of(module_variables, FEW_THREADS), 11 + i % 2);
}

__global__ void registered_host_memory(unsigned *out, const unsigned *in)
{
    out[threadIdx.x] = in[threadIdx.x] + 1;
}

IDIOM(registered_host_memory)
{
    auto values = noise_vector<unsigned>(GROUP);
    void *on_gpu;
    HIP(hipHostRegister(values.data(), GROUP * sizeof(unsigned), hipHostRegisterMapped));
    HIP(hipHostGetDevicePointer(&on_gpu, values.data(), 0));
    CHECK_EACH(results_of(registered_host_memory, ONE_GROUP, static_cast<unsigned *>(on_gpu)),
               noise(i) + 1);
    HIP(hipHostUnregister(values.data()));
}
