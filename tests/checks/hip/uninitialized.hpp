// Uses of global memory, LDS and scratch that nothing wrote. A report names the use and the load.
#pragma once

#include "private_table.hpp"

// GROUP zeros, of which the buggy twin's lack the last.
template <bool BUG> struct MostlyZeroed : Fresh<unsigned> {
    MostlyZeroed() : Fresh(GROUP)
    {
        HIP(hipMemset(data, 0, (GROUP - BUG) * sizeof *data));
    }
};

template <bool BUG> __global__ void global_copied(unsigned *out, const unsigned *in)
{
    const unsigned value = in[threadIdx.x]; // [init]
    out[threadIdx.x] = value;               // [init]
}

TWINS(global_copied)
{
    EXPECT_EACH(results_of(global_copied<BUG>, ONE_GROUP, MostlyZeroed<BUG>()), 0);
}

template <bool BUG> __global__ void global_in_arithmetic(unsigned *out, const float *in)
{
    const float value = in[threadIdx.x];                      // [init]
    out[threadIdx.x] = static_cast<unsigned>(value * 3 + 10); // [init]
}

TWINS(global_in_arithmetic)
{
    const Fresh<float> in(GROUP);
    if (!BUG)
        HIP(hipMemset(in, 0, GROUP * sizeof(float)));
    EXPECT_EACH(results_of(global_in_arithmetic<BUG>, ONE_GROUP, in), 10);
}

template <bool BUG> __global__ void global_as_address(unsigned *out, const unsigned *in)
{
    const unsigned offset = in[threadIdx.x]; // [init]
    out[threadIdx.x ^ (offset & 1)] = 1;     // [init]
}

TWINS(global_as_address)
{
    EXPECT_EACH(results_of(global_as_address<BUG>, ONE_GROUP, MostlyZeroed<BUG>()), 1);
}

template <bool BUG> __global__ void global_in_branch(unsigned *out, const unsigned *in)
{
    const unsigned flag = in[threadIdx.x]; // [init]
    if (flag == 0)                         // [init]
        out[threadIdx.x] = 2;
}

TWINS(global_in_branch)
{
    EXPECT_EACH(results_of(global_in_branch<BUG>, ONE_GROUP, MostlyZeroed<BUG>()), 2);
}

template <bool BUG>
__global__ void scalar_in_branch(unsigned *__restrict__ out, const unsigned *__restrict__ in)
{
    const unsigned flag = in[GROUP - 1]; // [init]
    if (flag == 0)                       // [init]
        out[threadIdx.x] = 3;
}

TWINS(scalar_in_branch)
{
    EXPECT_EACH(results_of(scalar_in_branch<BUG>, ONE_GROUP, MostlyZeroed<BUG>()), 3);
}

template <bool BUG> __global__ void global_as_atomic_operand(unsigned *out, const unsigned *in)
{
    const unsigned value = in[threadIdx.x];  // [init]
    atomicAdd(&out[threadIdx.x], value + 4); // [init]
}

TWINS(global_as_atomic_operand)
{
    EXPECT_EACH(results_of(global_as_atomic_operand<BUG>, ONE_GROUP, MostlyZeroed<BUG>()), 4);
}

template <bool BUG> __global__ void counter_never_zeroed(unsigned *out, unsigned *counters)
{
    atomicAdd(&counters[threadIdx.x], 1); // [init]
    out[threadIdx.x] = 5;
}

TWINS(counter_never_zeroed)
{
    EXPECT_EACH(results_of(counter_never_zeroed<BUG>, ONE_GROUP, MostlyZeroed<BUG>()), 5);
}

template <bool BUG> __global__ void memset_one_byte_short(unsigned *out, const unsigned *in)
{
    const unsigned value = in[threadIdx.x]; // [init]
    out[threadIdx.x] = value * 3 + 6;       // [init]
}

TWINS(memset_one_byte_short)
{
    const Fresh<unsigned> in(GROUP);
    HIP(hipMemset(in, 0, GROUP * sizeof(unsigned) - BUG));
    EXPECT_EACH(results_of(memset_one_byte_short<BUG>, ONE_GROUP, in), 6);
}

template <bool BUG> __global__ void upload_sized_in_elements(unsigned *out, const unsigned *in)
{
    const unsigned value = in[threadIdx.x]; // [init]
    out[threadIdx.x] = value + 7;           // [init]
}

TWINS(upload_sized_in_elements)
{
    const Fresh<unsigned> in(GROUP);
    const auto values = noise_vector<unsigned>(GROUP);
    HIP(hipMemcpy(in, values.data(), BUG ? GROUP : GROUP * 4, hipMemcpyHostToDevice));
    EXPECT_EACH(results_of(upload_sized_in_elements<BUG>, ONE_GROUP, in), noise(i) + 7);
}

template <bool BUG> __global__ void large_upload_short(unsigned *out, const unsigned *last)
{
    const unsigned value = last[threadIdx.x]; // [init]
    out[threadIdx.x] = value + 8;             // [init]
}

// The runtime copies this much with SDMA and not with a kernel.
TWINS(large_upload_short)
{
    const size_t count = 1 << 19;
    const Fresh<unsigned> in(count);
    const std::vector<unsigned> ones(count, 1);
    HIP(hipMemcpy(in, ones.data(), (count - BUG) * 4, hipMemcpyHostToDevice));
    EXPECT_EACH(results_of(large_upload_short<BUG>, ONE_GROUP, in + count - GROUP), 9);
}

template <bool BUG> __global__ void device_copy_short(unsigned *out, const unsigned *in)
{
    const unsigned value = in[threadIdx.x]; // [init]
    out[threadIdx.x] = value + 9;           // [init]
}

TWINS(device_copy_short)
{
    const Fresh<unsigned> in(GROUP);
    HIP(hipMemcpy(in, noise_buffer(GROUP), (GROUP - BUG) * 4ul, hipMemcpyDeviceToDevice));
    EXPECT_EACH(results_of(device_copy_short<BUG>, ONE_GROUP, in), noise(i) + 9);
}

template <bool BUG> __global__ void managed_loop_short(unsigned *out, const unsigned *in)
{
    const unsigned value = in[threadIdx.x]; // [init]
    out[threadIdx.x] = value + 11;          // [init]
}

TWINS(managed_loop_short)
{
    const Fresh<unsigned> in(GROUP, Memory::MANAGED);
    std::fill_n(in.data, GROUP - BUG, 0);
    EXPECT_EACH(results_of(managed_loop_short<BUG>, ONE_GROUP, in), 11);
}

__global__ void write_indices(unsigned *out)
{
    out[thread_index()] = thread_index();
}

template <bool BUG> __global__ void earlier_grid_rounded_down(unsigned *out, const unsigned *in)
{
    const unsigned value = in[threadIdx.x]; // [init]
    out[threadIdx.x] = value + 12;          // [init]
}

TWINS(earlier_grid_rounded_down)
{
    const Fresh<unsigned> in(GROUP);
    write_indices<<<BUG ? 3 : 4, GROUP / 4>>>(in);
    EXPECT_EACH(results_of(earlier_grid_rounded_down<BUG>, ONE_GROUP, in), i + 12);
}

template <bool BUG> __global__ void contents_of_earlier_array(unsigned *out, const unsigned *in)
{
    const unsigned value = in[threadIdx.x]; // [init]
    out[threadIdx.x] = value + 13;          // [init]
}

// Without checks, the second array is where the first was and has its values.
TWINS(contents_of_earlier_array)
{
    write_indices<<<1, GROUP>>>(Fresh<unsigned>(GROUP));
    const Fresh<unsigned> in(GROUP);
    if (!BUG)
        write_indices<<<1, GROUP>>>(in);
    EXPECT_EACH(results_of(contents_of_earlier_array<BUG>, ONE_GROUP, in), i + 13);
}

template <bool BUG> __global__ void global_through_lds(unsigned *out, const unsigned *in)
{
    __shared__ unsigned tile[GROUP];
    tile[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = tile[mirror(threadIdx.x)] + 14; // [init]
}

TWINS(global_through_lds)
{
    EXPECT_EACH(results_of(global_through_lds<BUG>, ONE_GROUP, MostlyZeroed<BUG>()), 14);
}

// Only the first lane of a wave stores, and the value comes from the last.
template <bool BUG> __global__ void global_through_shuffles(unsigned *out, const unsigned *in)
{
    unsigned sum = in[threadIdx.x]; // [init]
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_down(sum, distance, 32);
    if (threadIdx.x % 32 == 0)
        out[threadIdx.x / 32] = sum + 15; // [init]
}

TWINS(global_through_shuffles)
{
    const Launch launch{.results = GROUP / 32};
    EXPECT_EACH(results_of(global_through_shuffles<BUG>, launch, MostlyZeroed<BUG>()), 15);
}

// An LDS array whose first elements are their own indices.
__device__ __forceinline__ const unsigned *filled_tile(unsigned count)
{
    __shared__ unsigned tile[GROUP];
    if (threadIdx.x < count)
        tile[threadIdx.x] = threadIdx.x;
    __syncthreads();
    return tile;
}

template <bool BUG> __global__ void lds_stored(unsigned *out, unsigned filled)
{
    const unsigned *tile = filled_tile(filled);
    const unsigned value = tile[mirror(threadIdx.x)]; // [init]
    out[threadIdx.x] = value * 5;                     // [init]
}

TWINS(lds_stored)
{
    EXPECT_EACH(results_of(lds_stored<BUG>, ONE_GROUP, GROUP - BUG), mirror(i) * 5);
}

template <bool BUG>
__global__ void lds_as_address(unsigned *out, const unsigned *in, unsigned filled)
{
    const unsigned *tile = filled_tile(filled);
    const unsigned index = tile[mirror(threadIdx.x)]; // [init]
    const unsigned value = in[index % GROUP];         // [init]
    out[threadIdx.x] = value;
}

TWINS(lds_as_address)
{
    EXPECT_EACH(results_of(lds_as_address<BUG>, ONE_GROUP, noise_buffer(GROUP), GROUP - BUG),
                noise(mirror(i)));
}

template <bool BUG> __global__ void lds_as_lds_address(unsigned *out, unsigned filled)
{
    const unsigned *tile = filled_tile(filled);
    const unsigned parent = tile[threadIdx.x];     // [init]
    const unsigned ancestor = tile[parent % 128u]; // [init]
    out[threadIdx.x] = ancestor;
}

TWINS(lds_as_lds_address)
{
    EXPECT_EACH(results_of(lds_as_lds_address<BUG>, ONE_GROUP, GROUP - BUG), i % 128);
}

template <bool BUG> __global__ void lds_in_branch(unsigned *out, unsigned filled)
{
    const unsigned *tile = filled_tile(filled);
    const unsigned value = tile[mirror(threadIdx.x)]; // [init]
    if (value % 2)                                    // [init]
        out[threadIdx.x] = 1;
}

TWINS(lds_in_branch)
{
    EXPECT_EACH(results_of(lds_in_branch<BUG>, ONE_GROUP, GROUP - BUG), mirror(i) % 2);
}

template <bool BUG> __global__ void lds_as_atomic_operand(unsigned *out, unsigned filled)
{
    const unsigned *tile = filled_tile(filled);
    const unsigned value = tile[threadIdx.x]; // [init]
    atomicMax(&out[threadIdx.x % 2], value);  // [init]
}

TWINS(lds_as_atomic_operand)
{
    EXPECT_EACH(results_of(lds_as_atomic_operand<BUG>, {.results = 2}, GROUP - BUG), GROUP - 2 + i);
}

// The atomics write the bins, but what they leave there still depends on the first contents.
template <bool BUG> __global__ void lds_bins_never_zeroed(unsigned *out)
{
    __shared__ unsigned bins[8];
    if (!BUG && threadIdx.x < 8)
        bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[threadIdx.x % 8], 1);
    __syncthreads();
    out[threadIdx.x] = bins[threadIdx.x % 8]; // [init]
}

TWINS(lds_bins_never_zeroed)
{
    EXPECT_EACH(results_of(lds_bins_never_zeroed<BUG>, ONE_GROUP), GROUP / 8);
}

template <bool BUG> __global__ void lds_left_by_earlier_group(unsigned *out)
{
    const unsigned *tile = filled_tile(BUG && blockIdx.x > 0 ? 0 : GROUP);
    const unsigned value = tile[threadIdx.x]; // [init]
    out[thread_index()] = value + 1;          // [init]
}

TWINS(lds_left_by_earlier_group)
{
    EXPECT_EACH(results_of(lds_left_by_earlier_group<BUG>, {.blocks = 8}), i % GROUP + 1);
}

template <bool BUG> __global__ void dynamic_lds_halo(unsigned *out)
{
    dynamic_words[threadIdx.x] = 1;
    if (!BUG && threadIdx.x == 0)
        dynamic_words[GROUP] = 1;
    __syncthreads();
    const unsigned right = dynamic_words[threadIdx.x + 1]; // [init]
    out[threadIdx.x] = right * 2;                          // [init]
}

TWINS(dynamic_lds_halo)
{
    EXPECT_EACH(results_of(dynamic_lds_halo<BUG>, {.dynamic_lds = (GROUP + 1) * 4}), 2);
}

template <bool BUG> __global__ void private_stored(unsigned *out, int filled)
{
    const PrivateTable table(filled);
    const unsigned value = table.entries[threadIdx.x]; // [init]
    out[threadIdx.x] = value + 1;                      // [init]
}

TWINS(private_stored)
{
    EXPECT_EACH(results_of(private_stored<BUG>, FEW_THREADS, WIDEST_WAVE - BUG), 2 * i + 1);
}

template <bool BUG> __global__ void private_as_address(unsigned *out, int filled)
{
    const PrivateTable table(filled);
    const unsigned twice = table.entries[threadIdx.x]; // [init]
    out[twice / 2 % WIDEST_WAVE] = 1;                  // [init]
}

TWINS(private_as_address)
{
    EXPECT_EACH(results_of(private_as_address<BUG>, FEW_THREADS, WIDEST_WAVE - BUG), 1);
}

template <bool BUG> __global__ void private_in_branch(unsigned *out, int filled)
{
    const PrivateTable table(filled);
    const unsigned value = table.entries[threadIdx.x]; // [init]
    if (value > 20)                                    // [init]
        out[threadIdx.x] = 1;
}

TWINS(private_in_branch)
{
    EXPECT_EACH(results_of(private_in_branch<BUG>, FEW_THREADS, WIDEST_WAVE - BUG), i > 10);
}

template <bool BUG> __global__ void private_as_atomic_operand(unsigned *out, int filled)
{
    const PrivateTable table(filled);
    const unsigned value = table.entries[threadIdx.x]; // [init]
    atomicOr(&out[threadIdx.x], value);                // [init]
}

TWINS(private_as_atomic_operand)
{
    EXPECT_EACH(results_of(private_as_atomic_operand<BUG>, FEW_THREADS, WIDEST_WAVE - BUG), 2 * i);
}

// The twin loads the same unwritten elements, and then selects others.
template <bool BUG> __global__ void tile_masked_by_select(unsigned *out, unsigned filled)
{
    const volatile unsigned *tile = filled_tile(filled);
    const unsigned value = tile[threadIdx.x];                  // [init]
    out[threadIdx.x] = threadIdx.x < filled + BUG ? value : 0; // [init]
}

TWINS(tile_masked_by_select)
{
    EXPECT_EACH(results_of(tile_masked_by_select<BUG>, ONE_GROUP, 100), i < 100 ? i : 0);
}

template <bool BUG>
__global__ void tile_masked_by_and(unsigned *out, const unsigned *masks, unsigned filled)
{
    const unsigned *tile = filled_tile(filled);
    const unsigned value = tile[threadIdx.x];      // [init]
    out[threadIdx.x] = value & masks[threadIdx.x]; // [init]
}

TWINS(tile_masked_by_and)
{
    std::vector<unsigned> masks(GROUP);
    std::fill_n(masks.begin(), 100 + BUG, ~0u);
    EXPECT_EACH(results_of(tile_masked_by_and<BUG>, ONE_GROUP, Buffer<unsigned>(masks), 100),
                i < 100 ? i : 0);
}

template <bool BUG> __global__ void byte_of_partly_written_word(unsigned *out)
{
    __shared__ volatile unsigned words[GROUP];
    reinterpret_cast<volatile uint8_t *>(words)[threadIdx.x * 4] = threadIdx.x;
    const unsigned word = words[threadIdx.x];          // [init]
    out[threadIdx.x] = (BUG ? word >> 8 : word) & 255; // [init]
}

TWINS(byte_of_partly_written_word)
{
    EXPECT_EACH(results_of(byte_of_partly_written_word<BUG>, ONE_GROUP), i);
}

// Three bytes of padding in one word, and a whole word of it.
struct alignas(16) Padded {
    uint8_t tag;
    unsigned key;
    unsigned weight;
};

template <bool BUG> __global__ void write_fields(Padded *records)
{
    records[threadIdx.x].tag = 1;
    records[threadIdx.x].key = threadIdx.x;
    if (!BUG)
        records[threadIdx.x].weight = 2;
}

__global__ void reverse_records(Padded *to, const Padded *from)
{
    __shared__ Padded staged[GROUP];
    staged[threadIdx.x] = from[threadIdx.x];
    __syncthreads();
    to[threadIdx.x] = staged[mirror(threadIdx.x)];
}

__global__ void sum_fields(unsigned *out, const Padded *records)
{
    const Padded record = records[threadIdx.x];
    out[threadIdx.x] = record.tag + record.key + record.weight;
}

IDIOM(padding_copied)
{
    const Fresh<Padded> written(GROUP), reversed(GROUP);
    write_fields<false><<<1, GROUP>>>(written);
    reverse_records<<<1, GROUP>>>(reversed, written);
    CHECK_EACH(results_of(sum_fields, ONE_GROUP, reversed), 3 + mirror(i));
}

template <bool BUG> __global__ void field_never_set(unsigned *out, const Padded *records)
{
    const Padded record = records[threadIdx.x];                 // [init]
    out[threadIdx.x] = record.tag + record.key + record.weight; // [init]
}

TWINS(field_never_set)
{
    const Fresh<Padded> records(GROUP);
    write_fields<BUG><<<1, GROUP>>>(records);
    EXPECT_EACH(results_of(field_never_set<BUG>, ONE_GROUP, records), 3 + i);
}

IDIOM(half_written_array_copied_by_the_runtime)
{
    const Fresh<unsigned> half(GROUP), copy(GROUP);
    write_indices<<<1, GROUP / 2>>>(half);
    HIP(hipMemcpy(copy, half, GROUP * sizeof(unsigned), hipMemcpyDeviceToDevice));
    std::vector<unsigned> values(GROUP);
    HIP(hipMemcpy(values.data(), copy, GROUP * sizeof(unsigned), hipMemcpyDeviceToHost));
    values.resize(GROUP / 2);
    CHECK_EACH(values, i);
}

// A program may write any byte, so none can stand for "unwritten".
IDIOM(host_writes_every_byte_value)
{
    const Fresh<unsigned> in(GROUP, Memory::HOST);
    for (unsigned i = 0; i < GROUP; i++)
        in.data[i] = i * 0x01010101;
    CHECK_EACH(results_of(managed_loop_short<false>, ONE_GROUP, in), i * 0x01010101 + 11);
}
