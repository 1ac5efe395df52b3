// Waves of one workgroup that race in LDS. A report names both accesses.
#pragma once

#include "twins.hpp"

template <bool BUG> __global__ void lds_read_after_write(unsigned *out)
{
    __shared__ unsigned tile[GROUP];
    tile[threadIdx.x] = noise(threadIdx.x); // [race]
    if (!BUG)
        __syncthreads();
    out[threadIdx.x] = tile[(threadIdx.x + WIDEST_WAVE) % GROUP]; // [race]
}

TWINS(lds_read_after_write)
{
    EXPECT_EACH(results_of(lds_read_after_write<BUG>, ONE_GROUP), noise((i + WIDEST_WAVE) % GROUP));
}

// Waves that run in their own order get the right answer, and only one lane of each is at fault.
template <bool BUG> __global__ void lds_read_of_earlier_wave(unsigned *out)
{
    __shared__ volatile unsigned tile[GROUP];
    tile[threadIdx.x] = threadIdx.x + 1; // [race]
    if (!BUG)
        __syncthreads();
    if (threadIdx.x > 0)
        out[threadIdx.x] = tile[threadIdx.x - 1]; // [race]
}

TWINS(lds_read_of_earlier_wave)
{
    EXPECT_EACH(results_of(lds_read_of_earlier_wave<BUG>, ONE_GROUP), i);
}

template <bool BUG> __global__ void lds_broadcast(unsigned *out, unsigned scale)
{
    __shared__ volatile unsigned factor;
    if (threadIdx.x == GROUP - 1)
        factor = scale; // [race]
    if (!BUG)
        __syncthreads();
    out[threadIdx.x] = factor * threadIdx.x; // [race]
}

TWINS(lds_broadcast)
{
    EXPECT_EACH(results_of(lds_broadcast<BUG>, ONE_GROUP, 3), 3 * i);
}

template <bool BUG> __global__ void lds_tile_refilled_early(unsigned *out, unsigned tiles)
{
    __shared__ unsigned tile[GROUP];
    unsigned sum = 0;
#pragma nounroll
    for (unsigned k = 0; k < tiles; k++) {
        tile[threadIdx.x] = threadIdx.x + k; // [race]
        __syncthreads();
        sum += tile[mirror(threadIdx.x)]; // [race]
        if (!BUG)
            __syncthreads();
    }
    out[threadIdx.x] = sum;
}

TWINS(lds_tile_refilled_early)
{
    EXPECT_EACH(results_of(lds_tile_refilled_early<BUG>, ONE_GROUP, 3), 3 * mirror(i) + 3);
}

// With two buffers, one barrier in a round is enough.
template <bool BUG> __global__ void lds_double_buffer(unsigned *out, unsigned rounds)
{
    __shared__ unsigned tiles[2][GROUP];
    unsigned value = threadIdx.x;
#pragma nounroll
    for (unsigned round = 0; round < rounds; round++) {
        unsigned *tile = tiles[BUG ? round / 2 % 2 : round % 2];
        tile[threadIdx.x] = value; // [race]
        __syncthreads();
        value = tile[mirror(threadIdx.x)] + 1; // [race]
    }
    out[threadIdx.x] = value;
}

TWINS(lds_double_buffer)
{
    EXPECT_EACH(results_of(lds_double_buffer<BUG>, ONE_GROUP, 4), i + 4);
}

template <bool BUG> __global__ void lds_write_after_write(unsigned *out)
{
    __shared__ volatile unsigned marks[GROUP];
    marks[threadIdx.x] = 0; // [race]
    if (!BUG)
        __syncthreads();
    if (threadIdx.x == 0)
        marks[200] = 1; // [race]
    __syncthreads();
    out[threadIdx.x] = marks[threadIdx.x];
}

TWINS(lds_write_after_write)
{
    EXPECT_EACH(results_of(lds_write_after_write<BUG>, ONE_GROUP), i == 200);
}

template <bool BUG> __global__ void lds_writes_of_one_value(unsigned *out, unsigned value)
{
    __shared__ unsigned found;
    if (threadIdx.x % WIDEST_WAVE == 5)
        found = BUG ? threadIdx.x : value; // [race]
    __syncthreads();
    out[threadIdx.x] = found;
}

TWINS(lds_writes_of_one_value)
{
    EXPECT_EACH(results_of(lds_writes_of_one_value<BUG>, ONE_GROUP, 8), 8);
}

template <bool BUG> __global__ void lds_sum_without_atomics(unsigned *out)
{
    __shared__ unsigned total;
    if (threadIdx.x == 0)
        total = 0;
    __syncthreads();
    if (BUG)
        total += threadIdx.x + 1; // [race]
    else
        atomicAdd(&total, threadIdx.x + 1);
    __syncthreads();
    out[threadIdx.x] = total;
}

TWINS(lds_sum_without_atomics)
{
    EXPECT_EACH(results_of(lds_sum_without_atomics<BUG>, ONE_GROUP), GROUP * (GROUP + 1) / 2);
}

template <bool BUG> __global__ void lds_zeroing_against_atomics(unsigned *out)
{
    __shared__ unsigned bins[4];
    if (threadIdx.x < 4)
        bins[threadIdx.x] = 0; // [race]
    if (!BUG)
        __syncthreads();
    atomicAdd(&bins[threadIdx.x % 4], 1); // [race]
    __syncthreads();
    out[threadIdx.x] = bins[threadIdx.x % 4];
}

TWINS(lds_zeroing_against_atomics)
{
    EXPECT_EACH(results_of(lds_zeroing_against_atomics<BUG>, ONE_GROUP), GROUP / 4);
}

template <bool BUG> __global__ void lds_read_against_atomics(unsigned *out)
{
    __shared__ unsigned bins[4];
    if (threadIdx.x < 4)
        bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[threadIdx.x % 4], 2); // [race]
    if (!BUG)
        __syncthreads();
    out[threadIdx.x] = bins[(threadIdx.x + 1) % 4]; // [race]
}

TWINS(lds_read_against_atomics)
{
    EXPECT_EACH(results_of(lds_read_against_atomics<BUG>, ONE_GROUP), GROUP / 2);
}

// The last steps need no barrier, once all that they read was written by their own wave.
template <bool BUG> __global__ void warp_synchronous_reduction(unsigned *out, const unsigned *in)
{
    __shared__ volatile unsigned sums[GROUP];
    const unsigned i = threadIdx.x;
    sums[i] = in[i];
    __syncthreads();
    for (unsigned stride = GROUP / 2; stride > 0; stride /= 2) {
        if (i < stride)
            sums[i] = sums[i] + sums[i + stride]; // [race]
        if (stride > (BUG ? 2 : 1) * static_cast<unsigned>(warpSize))
            __syncthreads();
    }
    if (i == 0)
        *out = sums[0];
}

TWINS(warp_synchronous_reduction)
{
    EXPECT_EACH(results_of(warp_synchronous_reduction<BUG>, {.results = 1}, noise_buffer(GROUP)),
                sum_of_noise(0, GROUP));
}

template <bool BUG> __global__ void lds_scan_in_place(unsigned *out)
{
    __shared__ unsigned sums[GROUP];
    sums[threadIdx.x] = 1;
#pragma nounroll
    for (unsigned offset = 1; offset < GROUP; offset *= 2) {
        __syncthreads();
        const unsigned earlier = threadIdx.x >= offset ? sums[threadIdx.x - offset] : 0; // [race]
        if (!BUG)
            __syncthreads();
        sums[threadIdx.x] += earlier; // [race]
    }
    out[threadIdx.x] = sums[threadIdx.x];
}

TWINS(lds_scan_in_place)
{
    EXPECT_EACH(results_of(lds_scan_in_place<BUG>, ONE_GROUP), i + 1);
}

// In the twin, four waves each write their own byte of a word.
template <bool BUG> __global__ void lds_bytes_of_one_word(unsigned *out)
{
    __shared__ unsigned words[WIDEST_WAVE];
    const unsigned word = threadIdx.x % WIDEST_WAVE, byte = threadIdx.x / WIDEST_WAVE;
    reinterpret_cast<uint8_t *>(&words[word])[BUG ? byte % 3 : byte] = byte + 1; // [race]
    __syncthreads();
    out[threadIdx.x] = words[word];
}

TWINS(lds_bytes_of_one_word)
{
    EXPECT_EACH(results_of(lds_bytes_of_one_word<BUG>, ONE_GROUP), 0x04030201);
}

template <bool BUG> __global__ void lds_byte_inside_wide_write(unsigned *out)
{
    __shared__ volatile uint64_t pairs[GROUP];
    const auto *bytes = reinterpret_cast<volatile uint8_t *>(pairs);
    pairs[threadIdx.x] = uint64_t{threadIdx.x} << 56; // [race]
    if (!BUG)
        __syncthreads();
    out[threadIdx.x] = bytes[mirror(threadIdx.x) * 8 + 7]; // [race]
}

TWINS(lds_byte_inside_wide_write)
{
    EXPECT_EACH(results_of(lds_byte_inside_wide_write<BUG>, ONE_GROUP), mirror(i));
}

template <bool BUG> __global__ void lds_fence_for_barrier(unsigned *out)
{
    dynamic_words[threadIdx.x] = threadIdx.x + 1; // [race]
    if (BUG)
        __threadfence_block();
    else
        __syncthreads();
    out[threadIdx.x] = dynamic_words[threadIdx.x % 16 * 16 + threadIdx.x / 16]; // [race]
}

TWINS(lds_fence_for_barrier)
{
    EXPECT_EACH(results_of(lds_fence_for_barrier<BUG>, {.dynamic_lds = GROUP * 4}),
                i % 16 * 16 + i / 16 + 1);
}

// The twin's lanes exchange values with others of their own wave.
template <bool BUG> __global__ void lds_exchange_between_lanes(unsigned *out)
{
    __shared__ volatile unsigned tile[GROUP];
    tile[threadIdx.x] = threadIdx.x + 1;                         // [race]
    out[threadIdx.x] = tile[threadIdx.x ^ (warpSize - 1 + BUG)]; // [race]
}

TWINS(lds_exchange_between_lanes)
{
    const auto results = results_of(lds_exchange_between_lanes<BUG>, ONE_GROUP);
    const unsigned wave_size = results[0];
    CHECK(BUG || wave_size == 32 || wave_size == 64);
    EXPECT_EACH(results, (i ^ (wave_size - 1)) + 1);
}

// A loop reads one word in each round, which is no poll, as the word changes with the round.
template <bool BUG> __global__ void pivot_overwritten(unsigned *out, unsigned rounds)
{
    __shared__ unsigned pivots[GROUP];
    pivots[threadIdx.x] = threadIdx.x;
    __syncthreads();
    unsigned sum = 0;
    for (unsigned round = 0; round < rounds; round++) {
        const unsigned pivot = pivots[round * 3]; // [race]
        if (pivot > GROUP)
            continue;
        if (!BUG)
            __syncthreads();
        if (threadIdx.x == 0)
            pivots[round * 3] = pivot + 1; // [race]
        __syncthreads();
        sum += pivot;
    }
    out[threadIdx.x] = sum;
}

TWINS(pivot_overwritten)
{
    EXPECT_EACH(results_of(pivot_overwritten<BUG>, ONE_GROUP, 4), 18);
}
