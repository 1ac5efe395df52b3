// Results that are used before they are waited for. A report names the use and the operation.
#pragma once

#include "assembly.hpp"

namespace assembly
{

inline std::vector<unsigned> results_on_noise(void (*kernel)(unsigned *out, unsigned *in))
{
    return results_of(kernel, FEW_THREADS, noise_buffer(GROUP));
}

// An LDS array of 2 * WIDEST_WAVE elements, which are their own indices.
__device__ __forceinline__ unsigned *index_tile()
{
    __shared__ unsigned tile[2 * WIDEST_WAVE];
    tile[threadIdx.x] = threadIdx.x;
    tile[threadIdx.x + WIDEST_WAVE] = threadIdx.x + WIDEST_WAVE;
    __syncthreads();
    return tile;
}

template <bool BUG> __global__ void load_with_no_wait(unsigned *out, unsigned *in)
{
    const unsigned value = load_global(in + threadIdx.x); // [wait]
    if (!BUG)
        wait_for_loads();
    out[threadIdx.x] = read(value); // [wait]
}

TWINS(load_with_no_wait)
{
    EXPECT_EACH(results_on_noise(load_with_no_wait<BUG>), noise(i));
}

template <bool BUG> __global__ void load_stored_with_no_wait(unsigned *out, unsigned *in)
{
    const unsigned value = load_global(in + threadIdx.x); // [wait]
    if (!BUG)
        wait_for_loads();
    store_global(out + threadIdx.x, value); // [wait]
}

TWINS(load_stored_with_no_wait)
{
    EXPECT_EACH(results_on_noise(load_stored_with_no_wait<BUG>), noise(i));
}

template <bool BUG> __global__ void load_count_too_high(unsigned *out, unsigned *in)
{
    const unsigned first = load_global(in + threadIdx.x);
    const unsigned second = load_global(in + threadIdx.x + 1); // [wait]
    const unsigned third = load_global(in + threadIdx.x + 2);
    wait_for_loads<2>();
    unsigned sum = read(first);
    wait_for_loads<1 + BUG>();
    sum += read(second); // [wait]
    wait_for_loads();
    out[threadIdx.x] = sum + read(third);
}

TWINS(load_count_too_high)
{
    EXPECT_EACH(results_on_noise(load_count_too_high<BUG>), sum_of_noise(i, 3));
}

template <bool BUG> __global__ void load_with_lds_counter(unsigned *out, unsigned *in)
{
    const unsigned value = load_global(in + threadIdx.x); // [wait]
    BUG ? wait_for_lds() : wait_for_loads();
    out[threadIdx.x] = read(value); // [wait]
}

TWINS(load_with_lds_counter)
{
    EXPECT_EACH(results_on_noise(load_with_lds_counter<BUG>), noise(i));
}

template <bool BUG> __global__ void load_with_store_counter(unsigned *out, unsigned *in)
{
    const unsigned value = load_global(in + threadIdx.x); // [wait]
    BUG ? wait_for_stores() : wait_for_loads();
    out[threadIdx.x] = read(value); // [wait]
}

TWINS_IF(load_with_store_counter, !is_cdna())
{
    EXPECT_EACH(results_on_noise(load_with_store_counter<BUG>), noise(i));
}

// CDNA counts stores with loads, so the count that is a bug on RDNA is right there.
template <bool COUNTS_STORE> __global__ void store_counted_as_load(unsigned *out, unsigned *in)
{
    const unsigned value = load_global(in + threadIdx.x); // [wait]
    store_global(in + WIDEST_WAVE + threadIdx.x, 0);
    wait_for_loads<COUNTS_STORE>();
    out[threadIdx.x] = read(value); // [wait]
}

TWINS_IF(store_counted_as_load, !is_cdna())
{
    EXPECT_EACH(results_on_noise(store_counted_as_load<BUG>), noise(i));
}

IDIOM_IF(store_counted_as_load_on_cdna, is_cdna())
{
    CHECK_EACH(results_on_noise(store_counted_as_load<true>), noise(i));
}

template <bool BUG> __global__ void last_register_of_wide_load(unsigned *out, unsigned *in)
{
    const Quad quad = load_global_quad(in + 4 * threadIdx.x); // [wait]
    if (!BUG)
        wait_for_loads();
    const unsigned last = read(quad.w); // [wait]
    wait_for_loads();
    out[threadIdx.x] = last + read(quad.x) + read(quad.y) + read(quad.z);
}

TWINS(last_register_of_wide_load)
{
    EXPECT_EACH(results_on_noise(last_register_of_wide_load<BUG>), sum_of_noise(4 * i, 4));
}

template <bool BUG> __global__ void wait_on_one_path(unsigned *out, unsigned *in)
{
    const unsigned value = load_global(in + threadIdx.x); // [wait]
    if (!BUG || blockIdx.x != 2)
        wait_for_loads();
    out[blockIdx.x * GROUP + threadIdx.x] = read(value); // [wait]
}

TWINS(wait_on_one_path)
{
    EXPECT_EACH(results_of(wait_on_one_path<BUG>, {.blocks = 3}, noise_buffer(GROUP)),
                noise(i % GROUP));
}

template <bool BUG> __global__ void atomic_result_with_no_wait(unsigned *out, unsigned *in)
{
    const unsigned old = fetch_and_add(in + threadIdx.x, 1); // [wait]
    if (!BUG)
        wait_for_loads();
    out[threadIdx.x] = read(old); // [wait]
}

TWINS(atomic_result_with_no_wait)
{
    EXPECT_EACH(results_on_noise(atomic_result_with_no_wait<BUG>), noise(i));
}

template <bool BUG> __global__ void scalar_with_load_counter(unsigned *out, unsigned *in)
{
    fetch_argument(out);
    const unsigned value = load_scalar(in); // [wait]
    BUG ? wait_for_loads() : wait_for_scalars();
    out[threadIdx.x] = read_scalar(value); // [wait]
}

TWINS(scalar_with_load_counter)
{
    EXPECT_EACH(results_on_noise(scalar_with_load_counter<BUG>), noise(0));
}

// Scalar loads return in any order, so only a count of 0 says which have.
template <bool BUG> __global__ void scalars_counted_in_order(unsigned *out, unsigned *in)
{
    fetch_argument(out);
    const unsigned first = load_scalar(in); // [wait]
    const unsigned second = load_scalar(in + 100);
    wait_for_scalars<BUG>();
    const unsigned copy = read_scalar(first); // [wait]
    wait_for_scalars();
    out[threadIdx.x] = copy + read_scalar(second);
}

TWINS(scalars_counted_in_order)
{
    EXPECT_EACH(results_on_noise(scalars_counted_in_order<BUG>), noise(0) + noise(100));
}

template <bool BUG> __global__ void scalar_with_lds_counter(unsigned *out, unsigned *in)
{
    fetch_argument(out);
    const unsigned value = load_scalar(in); // [wait]
    BUG ? wait_for_lds() : wait_for_scalars();
    out[threadIdx.x] = read_scalar(value); // [wait]
}

// Before RDNA 4, the two are one counter.
TWINS_IF(scalar_with_lds_counter, generation() >= 12)
{
    EXPECT_EACH(results_on_noise(scalar_with_lds_counter<BUG>), noise(0));
}

template <bool BUG> __global__ void lds_with_scalar_counter(unsigned *out)
{
    fetch_argument(out);
    const unsigned value = load_lds(index_tile() + threadIdx.x); // [wait]
    BUG ? wait_for_scalars() : wait_for_lds();
    out[threadIdx.x] = read(value); // [wait]
}

TWINS_IF(lds_with_scalar_counter, generation() >= 12)
{
    EXPECT_EACH(results_of(lds_with_scalar_counter<BUG>, FEW_THREADS), i);
}

template <bool BUG> __global__ void lds_with_load_counter(unsigned *out)
{
    fetch_argument(out);
    const unsigned value = load_lds(index_tile() + threadIdx.x); // [wait]
    BUG ? wait_for_loads() : wait_for_lds();
    out[threadIdx.x] = read(value); // [wait]
}

TWINS(lds_with_load_counter)
{
    EXPECT_EACH(results_of(lds_with_load_counter<BUG>, FEW_THREADS), i);
}

template <bool BUG> __global__ void lds_count_too_high(unsigned *out)
{
    fetch_argument(out);
    const unsigned *tile = index_tile();
    const unsigned first = load_lds(tile + threadIdx.x); // [wait]
    const unsigned second = load_lds(tile + threadIdx.x + 1);
    wait_for_lds<1 + BUG>();
    const unsigned copy = read(first); // [wait]
    wait_for_lds();
    out[threadIdx.x] = copy + read(second);
}

TWINS(lds_count_too_high)
{
    EXPECT_EACH(results_of(lds_count_too_high<BUG>, FEW_THREADS), 2 * i + 1);
}

template <bool BUG> __global__ void permute_with_no_wait(unsigned *out)
{
    fetch_argument(out);
    const unsigned moved = permute(threadIdx.x, threadIdx.x ^ 1); // [wait]
    if (!BUG)
        wait_for_lds();
    out[threadIdx.x] = read(moved); // [wait]
}

TWINS(permute_with_no_wait)
{
    EXPECT_EACH(results_of(permute_with_no_wait<BUG>, {.threads = 32}), i ^ 1);
}

template <bool BUG> __global__ void flat_load_of_lds_with_load_counter(unsigned *out)
{
    fetch_argument(out);
    const unsigned value = load_flat(index_tile() + threadIdx.x); // [wait]
    wait_for_loads();
    if (!BUG)
        wait_for_lds();
    out[threadIdx.x] = read(value); // [wait]
}

TWINS(flat_load_of_lds_with_load_counter)
{
    EXPECT_EACH(results_of(flat_load_of_lds_with_load_counter<BUG>, FEW_THREADS), i);
}

template <bool BUG> __global__ void load_into_lds_with_no_wait(unsigned *out, unsigned *in)
{
    __shared__ unsigned tile[WIDEST_WAVE];
    load_into_lds(tile, in + threadIdx.x); // [wait]
    if (!BUG)
        wait_for_loads();
    const unsigned value = load_lds(tile + threadIdx.x); // [wait]
    wait_for_lds();
    out[threadIdx.x] = read(value);
}

TWINS_IF(load_into_lds_with_no_wait, is_cdna3())
{
    EXPECT_EACH(results_on_noise(load_into_lds_with_no_wait<BUG>), noise(i));
}

template <bool BUG> __global__ void barrier_with_lds_write_outstanding(unsigned *out)
{
    __shared__ unsigned tile[GROUP];
    fetch_argument(out);
    store_lds(tile + threadIdx.x, threadIdx.x); // [wait]
    if (!BUG)
        wait_for_lds();
    barrier(); // [wait]
    out[threadIdx.x] = tile[mirror(threadIdx.x)];
}

TWINS(barrier_with_lds_write_outstanding)
{
    EXPECT_EACH(results_of(barrier_with_lds_write_outstanding<BUG>, ONE_GROUP), mirror(i));
}

template <bool BUG> __global__ void barrier_with_last_lds_write_outstanding(unsigned *out)
{
    __shared__ unsigned tiles[2][GROUP];
    fetch_argument(out);
    store_lds(tiles[0] + threadIdx.x, threadIdx.x);
    store_lds(tiles[1] + threadIdx.x, 1); // [wait]
    wait_for_lds<BUG>();
    barrier(); // [wait]
    out[threadIdx.x] = tiles[0][mirror(threadIdx.x)] + tiles[1][mirror(threadIdx.x)];
}

TWINS(barrier_with_last_lds_write_outstanding)
{
    EXPECT_EACH(results_of(barrier_with_last_lds_write_outstanding<BUG>, ONE_GROUP), mirror(i) + 1);
}

// A pipelined GEMM keeps its next global load in flight across the barrier.
__global__ void barrier_with_load_outstanding(unsigned *out, unsigned *in)
{
    const unsigned value = load_global(in + threadIdx.x);
    barrier();
    wait_for_loads();
    out[threadIdx.x] = read(value);
}

IDIOM(barrier_with_load_outstanding)
{
    CHECK_EACH(results_of(barrier_with_load_outstanding, ONE_GROUP, noise_buffer(GROUP)), noise(i));
}

// A wave's LDS operations run in order, so it can read its own write at once.
__global__ void lds_read_of_own_write(unsigned *out)
{
    __shared__ unsigned tile[GROUP];
    store_lds(tile + threadIdx.x, threadIdx.x);
    const unsigned value = load_lds(tile + (threadIdx.x ^ 1));
    wait_for_lds();
    out[threadIdx.x] = read(value);
}

IDIOM(lds_read_of_own_write)
{
    CHECK_EACH(results_of(lds_read_of_own_write, ONE_GROUP), i ^ 1);
}

} // namespace assembly
