// Protocols of fences and atomics. The twins are correct, and each bug leaves out one part.
#pragma once

#include "twins.hpp"

#include <hip/hip_cooperative_groups.h>

template <int ORDER> __device__ __forceinline__ void set_flag(unsigned *flag, unsigned value = 1)
{
    __hip_atomic_store(flag, value, ORDER, __HIP_MEMORY_SCOPE_AGENT);
}

template <int ORDER> __device__ __forceinline__ unsigned await_flag(unsigned *flag)
{
    unsigned value;
    do
        value = __hip_atomic_load(flag, ORDER, __HIP_MEMORY_SCOPE_AGENT);
    while (value == 0);
    // Keeps the compiler from moving later loads up, which would make the bug another one.
    asm volatile("" ::: "memory");
    return value;
}

// Unoptimised code for CDNA waits for its stores before each call, and so releases by accident.
inline bool has_bare_atomics()
{
    return IS_OPTIMIZED || !is_cdna();
}

// The first workgroup sends and the second receives. They are one wave each.
constexpr unsigned MESSAGE = 32;
using MessageKernel = void(unsigned *out, unsigned *message, unsigned *flag);

inline std::vector<unsigned> received_by(MessageKernel *kernel)
{
    return results_of(kernel, {.blocks = 2, .threads = MESSAGE, .results = MESSAGE},
                      Buffer<unsigned>(MESSAGE), Buffer<unsigned>(1));
}

template <bool BUG>
__global__ void flag_without_release(unsigned *out, unsigned *message, unsigned *flag)
{
    if (blockIdx.x == 0) {
        message[threadIdx.x] = threadIdx.x + 1; // [race]
        set_flag<(BUG ? __ATOMIC_RELAXED : __ATOMIC_RELEASE)>(flag);
    } else {
        await_flag<__ATOMIC_ACQUIRE>(flag);
        out[threadIdx.x] = message[threadIdx.x]; // [race]
    }
}

TWINS_IF(flag_without_release, has_bare_atomics())
{
    EXPECT_EACH(received_by(flag_without_release<BUG>), i + 1);
}

template <bool BUG>
__global__ void flag_set_too_early(unsigned *out, unsigned *message, unsigned *flag)
{
    if (blockIdx.x == 0) {
        if (BUG)
            set_flag<__ATOMIC_RELEASE>(flag);
        message[threadIdx.x] = threadIdx.x + 3; // [race]
        if (!BUG)
            set_flag<__ATOMIC_RELEASE>(flag);
    } else {
        await_flag<__ATOMIC_ACQUIRE>(flag);
        out[threadIdx.x] = message[threadIdx.x]; // [race]
    }
}

TWINS(flag_set_too_early)
{
    EXPECT_EACH(received_by(flag_set_too_early<BUG>), i + 3);
}

// One thread releases for its whole workgroup, and one acquires for another, by way of barriers.
template <bool BUG>
__global__ void flag_for_other_waves(unsigned *out, unsigned *message, unsigned *flag)
{
    if (blockIdx.x == 0) {
        message[threadIdx.x] = threadIdx.x + 4; // [race]
        if (!BUG)
            __syncthreads();
        if (threadIdx.x == 0)
            set_flag<__ATOMIC_RELEASE>(flag);
    } else {
        if (threadIdx.x == 0)
            await_flag<__ATOMIC_ACQUIRE>(flag);
        __syncthreads();
        out[threadIdx.x] = message[threadIdx.x]; // [race]
    }
}

TWINS(flag_for_other_waves)
{
    EXPECT_EACH(results_of(flag_for_other_waves<BUG>, {.blocks = 2, .results = GROUP},
                           Buffer<unsigned>(GROUP), Buffer<unsigned>(1)),
                i + 4);
}

// The last workgroup is ordered after the first only through those between them.
template <bool BUG>
__global__ void flags_in_a_chain(unsigned *out, unsigned *message, unsigned *flags)
{
    if (blockIdx.x > 0)
        await_flag<__ATOMIC_ACQUIRE>(&flags[blockIdx.x - 1]);
    if (blockIdx.x == 0 && !BUG)
        message[threadIdx.x] = threadIdx.x + 5;
    set_flag<__ATOMIC_RELEASE>(&flags[blockIdx.x]);
    if (blockIdx.x == 0 && BUG)
        message[threadIdx.x] = threadIdx.x + 5; // [race]
    if (blockIdx.x == gridDim.x - 1)
        out[threadIdx.x] = message[threadIdx.x]; // [race]
}

TWINS(flags_in_a_chain)
{
    EXPECT_EACH(results_of(flags_in_a_chain<BUG>,
                           {.blocks = 4, .threads = MESSAGE, .results = MESSAGE},
                           Buffer<unsigned>(MESSAGE), Buffer<unsigned>(4)),
                i + 5);
}

constexpr unsigned PARTS = 6;

template <bool BUG>
__global__ void last_block_reduction(unsigned *total, unsigned *parts, unsigned *finished)
{
    __shared__ bool is_last;
    if (threadIdx.x == 0) {
        parts[blockIdx.x] = noise(blockIdx.x); // [race]
        if (!BUG)
            __threadfence();
        is_last = atomicAdd(finished, 1) == PARTS - 1;
        __threadfence();
    }
    __syncthreads();
    if (is_last && mirror(threadIdx.x) < PARTS)
        atomicAdd(total, parts[mirror(threadIdx.x)]); // [race]
}

TWINS_IF(last_block_reduction, has_bare_atomics())
{
    EXPECT_EACH(results_of(last_block_reduction<BUG>, {.blocks = PARTS, .results = 1},
                           Buffer<unsigned>(PARTS), Buffer<unsigned>(1)),
                sum_of_noise(0, PARTS));
}

// The form that CUDA's guide teaches: volatile accesses take the place of the second fence.
__global__ void volatile_last_block(unsigned *total, volatile unsigned *parts, unsigned *finished)
{
    __shared__ bool is_last;
    if (threadIdx.x == 0) {
        parts[blockIdx.x] = noise(blockIdx.x);
        __threadfence();
        is_last = atomicInc(finished, PARTS) == PARTS - 1;
    }
    __syncthreads();
    if (is_last && threadIdx.x < PARTS)
        atomicAdd(total, parts[threadIdx.x]);
}

IDIOM(volatile_last_block)
{
    CHECK_EACH(results_of(volatile_last_block, {.blocks = PARTS, .results = 1},
                          Buffer<unsigned>(PARTS), Buffer<unsigned>(1)),
               sum_of_noise(0, PARTS));
}

// One lane of each wave takes part, as lanes of a wave that waited for one another would hang.
constexpr Launch CONTENDERS{.blocks = 3, .results = 1};
constexpr unsigned CONTENDERS_IN_GROUP = GROUP / WIDEST_WAVE;

__device__ __forceinline__ void take_lock(unsigned *lock)
{
    while (atomicCAS(lock, 0, 1) != 0)
        __builtin_amdgcn_s_sleep(1);
}

template <bool BUG> __global__ void lock_without_fences(unsigned *count, unsigned *lock)
{
    if (threadIdx.x % WIDEST_WAVE != 0)
        return;
    take_lock(lock);
    if (!BUG)
        __threadfence();
    *count += 1; // [race]
    if (!BUG)
        __threadfence();
    atomicExch(lock, 0);
}

TWINS_IF(lock_without_fences, has_bare_atomics())
{
    EXPECT_EACH(results_of(lock_without_fences<BUG>, CONTENDERS, Buffer<unsigned>(1)),
                CONTENDERS.blocks * CONTENDERS_IN_GROUP);
}

template <bool BUG> __global__ void lock_for_each_group(unsigned *count, unsigned *locks)
{
    if (threadIdx.x % WIDEST_WAVE != 0)
        return;
    unsigned *lock = &locks[BUG ? blockIdx.x : 0];
    while (__hip_atomic_exchange(lock, 1, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT) != 0)
        __builtin_amdgcn_s_sleep(1);
    *count += 2; // [race]
    set_flag<__ATOMIC_RELEASE>(lock, 0);
}

TWINS(lock_for_each_group)
{
    EXPECT_EACH(
        results_of(lock_for_each_group<BUG>, CONTENDERS, Buffer<unsigned>(CONTENDERS.blocks)),
        2 * CONTENDERS.blocks * CONTENDERS_IN_GROUP);
}

template <bool BUG> __global__ void lds_lock_skipped(unsigned *out)
{
    __shared__ unsigned lock, count;
    if (threadIdx.x == 0)
        lock = count = 0;
    __syncthreads();
    if (threadIdx.x % WIDEST_WAVE == 0) {
        const bool takes_lock = !BUG || threadIdx.x != 0;
        if (takes_lock)
            take_lock(&lock);
        __threadfence_block();
        count += 1; // [race]
        __threadfence_block();
        if (takes_lock)
            atomicExch(&lock, 0);
    }
    __syncthreads();
    out[threadIdx.x] = count;
}

TWINS(lds_lock_skipped)
{
    EXPECT_EACH(results_of(lds_lock_skipped<BUG>, ONE_GROUP), CONTENDERS_IN_GROUP);
}

enum Progress : uint8_t {
    HAS_OWN_SUM = 1,
    HAS_PREFIX_SUM = 2
};

// A scan by decoupled look-back, in which a flag says which of two sums is ready.
template <bool BUG>
__global__ void look_back(unsigned *out, unsigned *flags, unsigned *own, unsigned *prefixes)
{
    const unsigned block = blockIdx.x;
    unsigned sum = noise(block);
    if (block > 0) {
        own[block] = sum;
        set_flag<__ATOMIC_RELEASE>(&flags[block], HAS_OWN_SUM);
        unsigned earlier = block - 1;
        for (; await_flag<__ATOMIC_ACQUIRE>(&flags[earlier]) == HAS_OWN_SUM; earlier--)
            sum += own[earlier];
        sum += prefixes[earlier]; // [race]
    }
    prefixes[block] = sum; // [race]
    set_flag<(BUG ? __ATOMIC_RELAXED : __ATOMIC_RELEASE)>(&flags[block], HAS_PREFIX_SUM);
    out[block] = sum;
}

TWINS_IF(look_back, has_bare_atomics())
{
    const Buffer<unsigned> flags(PARTS), own(PARTS), prefixes(PARTS);
    EXPECT_EACH(results_of(look_back<BUG>, {.blocks = PARTS, .threads = 1}, flags, own, prefixes),
                sum_of_noise(0, i + 1));
}

// As in rocPRIM, the flag and the sum are one relaxed atomic, so there is no fence at all.
__global__ void packed_look_back(unsigned *out, unsigned *states)
{
    const unsigned block = blockIdx.x;
    unsigned sum = block + 1, state = HAS_OWN_SUM;
    if (block > 0)
        set_flag<__ATOMIC_RELAXED>(&states[block], sum << 2 | HAS_OWN_SUM);
    for (unsigned earlier = block; earlier > 0 && state % 4 == HAS_OWN_SUM; earlier--) {
        state = await_flag<__ATOMIC_RELAXED>(&states[earlier - 1]);
        sum += state >> 2;
    }
    set_flag<__ATOMIC_RELAXED>(&states[block], sum << 2 | HAS_PREFIX_SUM);
    out[block] = sum;
}

IDIOM(packed_look_back)
{
    CHECK_EACH(
        results_of(packed_look_back, {.blocks = PARTS, .threads = 1}, Buffer<unsigned>(PARTS)),
        (i + 1) * (i + 2) / 2);
}

// Only the atomic's result keeps the writes apart.
__global__ void slots_from_a_counter(unsigned *slots, unsigned *next)
{
    slots[atomicAdd(next, 1)] = thread_index();
}

IDIOM(slots_from_a_counter)
{
    auto slots = results_of(slots_from_a_counter, {.blocks = 3}, Buffer<unsigned>(1));
    std::ranges::sort(slots);
    CHECK_EACH(slots, i);
}

template <bool BUG> __global__ void grid_sync(unsigned *out, unsigned *staging)
{
    staging[thread_index()] = blockIdx.x + 1; // [race]
// At -O0, the compiler cannot build it for GPUs that have no global wave sync.
#ifdef __OPTIMIZE__
    if (BUG)
        cooperative_groups::this_thread_block().sync();
    else
        cooperative_groups::this_grid().sync();
#endif
    out[thread_index()] = staging[(thread_index() + GROUP) % (PARTS * GROUP)]; // [race]
}

TWINS_IF(grid_sync, properties().cooperativeLaunch != 0 && IS_OPTIMIZED)
{
    Buffer<unsigned> out(size_t{PARTS} * GROUP), staging(out.count);
    void *arguments[] = {&out.data, &staging.data};
    HIP(hipLaunchCooperativeKernel(grid_sync<BUG>, PARTS, GROUP, arguments, 0, nullptr));
    EXPECT_EACH(out.read(), (i / GROUP + 1) % PARTS + 1);
}

// The device library has protocols of its own, with the host and between waves.
__global__ void device_printf(unsigned *out)
{
    if (threadIdx.x % 100 == 0)
        out[thread_index()] = printf("%s %u\n", "thread", thread_index()) >= 0;
}

IDIOM(device_printf)
{
    CHECK_EACH(results_of(device_printf, {.blocks = 2}), i % GROUP % 100 == 0);
}

// Later rounds get memory that other waves have written and freed.
__global__ void device_malloc(unsigned *out, unsigned rounds)
{
#pragma nounroll
    for (unsigned round = 0; round < rounds; round++) {
        auto *word = static_cast<volatile unsigned *>(malloc(sizeof(unsigned)));
        if (!word)
            return;
        *word = thread_index();
        out[thread_index()] += *word;
        free(const_cast<unsigned *>(word));
    }
}

IDIOM(device_malloc)
{
    CHECK_EACH(results_of(device_malloc, {.blocks = 2, .threads = 70}, 3), 3 * i);
}
