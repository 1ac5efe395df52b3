// Atomics, with all blocks or all of a block's waves contending.
#pragma once

#include "../../harness/hip_cases.hpp"

// Lets 1,500 threads apply `update` to one value in global memory, and 500 to one in LDS.
// Returns the two results.
template <class T, class Update> std::vector<T> contend(T initial, Update update)
{
    Buffer<T> results(2, initial);
    tabulate<int>(3, 500, [=, out = results.data] __device__(unsigned i) {
        __shared__ T lds;
        if (threadIdx.x == 0)
            lds = initial;
        __syncthreads();
        update(&out[0], i);
        update(&lds, i);
        __syncthreads();
        if (i == 0)
            out[1] = lds;
        return 0;
    });
    return results.read();
}

// `atomic` applies `operand` to *at; `combined` is the same in plain arithmetic on `value`.
#define CHECK_ATOMIC(T, initial, operand_of_i, atomic, combined)                                   \
    do {                                                                                           \
        const auto after = [](unsigned threads) {                                                  \
            T value = (initial);                                                                   \
            for (unsigned i = 0; i < threads; i++) {                                               \
                const T operand = (operand_of_i);                                                  \
                value = (combined);                                                                \
            }                                                                                      \
            return value;                                                                          \
        };                                                                                         \
        const auto atomic##_results = contend<T>((initial), [] __device__(T * at, unsigned i) {    \
            (void)i, atomic(at, T(operand_of_i));                                                  \
        });                                                                                        \
        CHECK_EACH(atomic##_results, after(i ? 500 : 1500));                                       \
    } while (0)

using u64 = unsigned long long;

CASE(integer_atomics)
{
    CHECK_ATOMIC(unsigned, 5, noise(i), atomicAdd, value + operand);
    CHECK_ATOMIC(unsigned, 5, noise(i), atomicSub, value - operand);
    CHECK_ATOMIC(unsigned, 5, noise(i), atomicXor, value ^ operand);
    CHECK_ATOMIC(unsigned, 0, 1u << i / 50, atomicOr, value | operand);
    CHECK_ATOMIC(unsigned, ~0u, ~(1u << i / 50), atomicAnd, value &operand);
    CHECK_ATOMIC(int, 0, noise(i), atomicMin, std::min(value, operand));
    CHECK_ATOMIC(unsigned, 0, noise(i), atomicMax, std::max(value, operand));
    CHECK_ATOMIC(unsigned, 0, 76, atomicInc, value >= operand ? 0 : value + 1);
    CHECK_ATOMIC(unsigned, 0, 76, atomicDec, value ? value - 1 : operand);
    CHECK_ATOMIC(u64, 5, u64(noise(i)) << 9, atomicAdd, value + operand);
    CHECK_ATOMIC(u64, 5, u64(noise(i)) << 32, atomicMax, std::max(value, operand));
}

// The operands are small integers, so that the order of the additions cannot matter.
CASE(floating_point_atomics)
{
    CHECK_ATOMIC(float, 0.5, noise(i) % 100, atomicAdd, value + operand);
    CHECK_ATOMIC(float, 0.5, noise(i) % 100, unsafeAtomicAdd, value + operand);
    CHECK_ATOMIC(double, 0.5, noise(i), atomicAdd, value + operand);
    CHECK_ATOMIC(double, 0.5, noise(i), unsafeAtomicAdd, value + operand);
    CHECK_ATOMIC(float, 0, int(noise(i)), atomicMax, std::max(value, operand));
    CHECK_ATOMIC(double, 0, int(noise(i)), atomicMin, std::min(value, operand));
}

template <class T> __device__ void multiply_atomically(T *at, T factor)
{
    for (T seen = *at, old; (old = atomicCAS(at, seen, seen * factor)) != seen;)
        seen = old;
}

CASE(compare_and_swap)
{
    CHECK_ATOMIC(unsigned, 1, noise(i) | 1, multiply_atomically, value * operand);
    CHECK_ATOMIC(u64, 1, noise(i) | 1, multiply_atomically, value * operand);
}

CASE(atomics_return_each_old_value_once)
{
    Buffer<unsigned> cells(2);
    auto tickets = tabulate<unsigned>(
        40, 100, [cell = cells.data] __device__(unsigned) { return atomicAdd(cell, 1); });
    std::sort(tickets.begin(), tickets.end());
    CHECK_EACH(tickets, i);

    auto replaced = tabulate<unsigned>(
        40, 100, [cell = cells + 1] __device__(unsigned i) { return atomicExch(cell, i + 1); });
    replaced.push_back(cells.read()[1]);
    std::sort(replaced.begin(), replaced.end());
    CHECK_EACH(replaced, i);
}

__global__ void count_with_the_host(unsigned *counter)
{
    for (int i = 0; i < 50; i++)
        atomicAdd_system(counter + threadIdx.x % 2, 1);
}

CASE(atomics_shared_with_the_host)
{
    unsigned *counter, by_host = 0;
    HIP(hipHostMalloc(&counter, 2 * sizeof *counter, hipHostMallocCoherent));
    counter[0] = counter[1] = 0;
    count_with_the_host<<<20, 64>>>(counter);
    for (; hipStreamQuery(nullptr) == hipErrorNotReady; by_host++)
        __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
    HIP(hipDeviceSynchronize());
    CHECK(counter[0] == 32000 + by_host && counter[1] == 32000);
    HIP(hipHostFree(counter));
}
