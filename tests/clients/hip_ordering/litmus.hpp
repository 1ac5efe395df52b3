// Litmus tests of the C++ memory model, which AMDGPU's follows for accesses whose scope holds both
// parties. Each side counts rounds from 1 and stores the round's number, so a load tells which of
// the other side's stores it saw. The sides therefore need not keep in step.
#pragma once

#include "../../harness/hip_cases.hpp"

#include <memory>
#include <thread>

constexpr uint32_t ROUNDS = 1 << 15;
// The sides meet this often, so that their rounds overlap.
constexpr uint32_t ROUNDS_PER_MEETING = 1 << 10;

enum class Order : uint8_t {
    RELAXED,
    ACQ_REL,
    ACQ_REL_FENCES,
    SEQ_CST,
    SEQ_CST_FENCES,
};

template <class T> struct alignas(128) OwnLine {
    T value;
};

using Quad = uint32_t __attribute__((vector_size(16)));

struct Memory {
    OwnLine<Quad> quad;
    OwnLine<uint32_t> arrived[2], word[2], plain_counter;
    OwnLine<uint64_t> wide, wide_counter;
    uint32_t plain_data[ROUNDS + 1];
    uint32_t seen[2][ROUNDS + 1];
};

template <Order ORDER, int SCOPE> struct Atomics {
    template <class T> __host__ __device__ static void store(OwnLine<T> &line, T value)
    {
        constexpr int order = ORDER == Order::SEQ_CST   ? __ATOMIC_SEQ_CST
                              : ORDER == Order::ACQ_REL ? __ATOMIC_RELEASE
                                                        : __ATOMIC_RELAXED;
        fence<__ATOMIC_RELEASE>();
        __scoped_atomic_store_n(&line.value, value, order, SCOPE);
        if constexpr (ORDER == Order::SEQ_CST_FENCES)
            fence<__ATOMIC_SEQ_CST>();
    }

    template <class T> __host__ __device__ static T load(OwnLine<T> &line)
    {
        constexpr int order = ORDER == Order::SEQ_CST   ? __ATOMIC_SEQ_CST
                              : ORDER == Order::ACQ_REL ? __ATOMIC_ACQUIRE
                                                        : __ATOMIC_RELAXED;
        const T value = __scoped_atomic_load_n(&line.value, order, SCOPE);
        fence<__ATOMIC_ACQUIRE>();
        return value;
    }

    __host__ __device__ static uint64_t add(OwnLine<uint64_t> &line, uint64_t addend)
    {
        return __scoped_atomic_fetch_add(&line.value, addend, __ATOMIC_RELAXED, SCOPE);
    }

    template <int KIND> __host__ __device__ static void fence()
    {
        if constexpr (ORDER == Order::ACQ_REL_FENCES || ORDER == Order::SEQ_CST_FENCES)
            __scoped_atomic_thread_fence(KIND, SCOPE);
    }
};

template <class Predicate> uint32_t count_rounds(Predicate predicate)
{
    uint32_t count = 0;
    for (uint32_t round = 1; round <= ROUNDS; round++)
        count += predicate(round);
    return count;
}

// For the tests in which a side can tell by itself, and returns 1.
inline uint32_t count_reported(const Memory &m)
{
    return count_rounds([&](uint32_t round) { return m.seen[0][round] || m.seen[1][round]; });
}

// Each side stores and then loads. They may not both miss the other's store.
struct StoreBuffering {
    template <class A> __host__ __device__ static uint32_t play(Memory &m, int side, uint32_t round)
    {
        A::store(m.word[side], round);
        return A::load(m.word[!side]);
    }

    static uint32_t forbidden(const Memory &m)
    {
        return count_rounds([&](uint32_t round) {
            const uint32_t missed = m.seen[0][round] + 1;
            return missed <= ROUNDS && m.seen[1][missed] < round;
        });
    }
};

// Each side loads and then stores. They may not both see the other's store.
struct LoadBuffering {
    template <class A> __host__ __device__ static uint32_t play(Memory &m, int side, uint32_t round)
    {
        const uint32_t seen = A::load(m.word[!side]);
        A::store(m.word[side], round);
        return seen;
    }

    static uint32_t forbidden(const Memory &m)
    {
        return count_rounds([&](uint32_t round) { return m.seen[1][m.seen[0][round]] >= round; });
    }
};

// Whoever sees a flag sees the plain data that was written before it. The sides take turns to send.
struct MessagePassing {
    template <class A> __host__ __device__ static uint32_t play(Memory &m, int side, uint32_t round)
    {
        if ((round - 1) / ROUNDS_PER_MEETING % 2 == static_cast<uint32_t>(side)) {
            m.plain_data[round] = round;
            A::store(m.word[0], round);
            return 0;
        }
        const uint32_t flag = A::load(m.word[0]);
        return m.plain_data[flag] != flag;
    }

    static constexpr auto forbidden = count_reported;
};

// Of two loads of one word, the second may not see an older store.
struct ReadReadCoherence {
    template <class A> __host__ __device__ static uint32_t play(Memory &m, int side, uint32_t round)
    {
        A::store(m.word[side], round);
        const uint32_t first = A::load(m.word[!side]), second = A::load(m.word[!side]);
        return second < first;
    }

    static constexpr auto forbidden = count_reported;
};

// Dekker's lock around a plain counter. A side that finds it contended gives up the round.
struct Dekker {
    template <class A>
    __host__ __device__ static uint32_t play(Memory &m, int side, uint32_t /*round*/)
    {
        A::store(m.word[side], 1U);
        const bool enters = !A::load(m.word[!side]);
        if (enters)
            m.plain_counter.value++;
        A::store(m.word[side], 0U);
        return enters;
    }

    static uint32_t forbidden(const Memory &m)
    {
        return count_rounds([&](uint32_t round) { return m.seen[0][round]; }) +
               count_rounds([&](uint32_t round) { return m.seen[1][round]; }) -
               m.plain_counter.value;
    }
};

// Only values with equal halves are written, so no other may be read, and no addition is lost.
struct Untorn {
    static constexpr uint64_t BOTH_HALVES = 0x100000001;

    template <class A> __host__ __device__ static uint32_t play(Memory &m, int side, uint32_t round)
    {
        A::store(m.wide, (2 * round + side) * BOTH_HALVES);
        return A::add(m.wide_counter, BOTH_HALVES) % BOTH_HALVES || A::load(m.wide) % BOTH_HALVES;
    }

    static uint32_t forbidden(const Memory &m)
    {
        return count_reported(m) + (m.wide_counter.value != BOTH_HALVES * 2 * ROUNDS);
    }
};

// No memory model promises this for 16 bytes, but cards give it, and rocPRIM's scans rely on it.
struct UntornQuad {
    template <class A> __host__ __device__ static uint32_t play(Memory &m, int side, uint32_t round)
    {
        volatile Quad &quad = m.quad.value;
        const uint32_t word = 2 * round + side;
        quad = Quad{word, word, word, word};
        const Quad found = quad;
        return found[0] != found[1] || found[0] != found[2] || found[0] != found[3];
    }

    static uint32_t forbidden(const Memory &m)
    {
        return count_reported(m);
    }
};

template <class Test, Order ORDER, int SCOPE>
__host__ __device__ void play_side(Memory *m, int side)
{
    using Meeting = Atomics<Order::ACQ_REL, SCOPE>;
    for (uint32_t round = 1; round <= ROUNDS; round++) {
        if (round % ROUNDS_PER_MEETING == 1) {
            Meeting::store(m->arrived[side], round);
            while (Meeting::load(m->arrived[!side]) < round) {
#ifndef __HIP_DEVICE_COMPILE__
                std::this_thread::yield();
#endif
            }
        }
        m->seen[side][round] = Test::template play<Atomics<ORDER, SCOPE>>(*m, side, round);
    }
}

constexpr unsigned LARGEST_WAVE = 64;

template <class Test, Order ORDER, int SCOPE> __global__ void litmus(Memory *m, int first_side)
{
    if (threadIdx.x % LARGEST_WAVE == 0)
        play_side<Test, ORDER, SCOPE>(m, first_side + thread_index() / LARGEST_WAVE);
}

// Runs a test with its sides in each pair of places, and prints those with forbidden outcomes.
class Arena
{
  public:
    Arena()
    {
        HIP(hipMalloc(&on_gpu, sizeof(Memory)));
        HIP(hipHostMalloc(&on_host, sizeof(Memory), hipHostMallocCoherent));
        for (hipStream_t &stream : streams)
            HIP(hipStreamCreate(&stream));
    }

    template <class Test, Order ORDER> void run(const char *name)
    {
        const auto workgroup = litmus<Test, ORDER, __MEMORY_SCOPE_WRKGRP>;
        const auto agent = litmus<Test, ORDER, __MEMORY_SCOPE_DEVICE>;
        const auto system = litmus<Test, ORDER, __MEMORY_SCOPE_SYSTEM>;
        const auto judge = [&](const char *places, Memory *m, const auto &play) {
            HIP(hipMemset(m, 0, sizeof(Memory)));
            HIP(hipDeviceSynchronize());
            play();
            HIP(hipDeviceSynchronize());
            HIP(hipMemcpy(result.get(), m, sizeof(Memory), hipMemcpyDefault));
            CHECK(result->arrived[0].value && result->arrived[0].value == result->arrived[1].value);
            if (const uint32_t count = Test::forbidden(*result))
                printf("%s, %s: %u forbidden outcomes\n", name, places, count);
        };
        judge("two waves", on_gpu, [&] { workgroup<<<1, 2 * LARGEST_WAVE>>>(on_gpu, 0); });
        judge("two workgroups", on_gpu, [&] { agent<<<2, LARGEST_WAVE>>>(on_gpu, 0); });
        judge("two streams at agent scope", on_gpu, [&] { on_two_streams(agent, on_gpu); });
        judge("two streams at system scope", on_host, [&] { on_two_streams(system, on_host); });
        judge("a wave and a host thread", on_host, [&] {
            system<<<1, 1>>>(on_host, 0);
            play_side<Test, ORDER, __MEMORY_SCOPE_SYSTEM>(on_host, 1);
        });
    }

  private:
    void on_two_streams(void (*kernel)(Memory *, int), Memory *m)
    {
        for (int side = 0; side < 2; side++)
            kernel<<<1, 1, 0, streams[side]>>>(m, side);
    }

    Memory *on_gpu = nullptr, *on_host = nullptr;
    hipStream_t streams[2] = {};
    std::unique_ptr<Memory> result = std::make_unique<Memory>();
};

inline void litmus_tests()
{
    // A caller that spins while it waits would take the core on which one of the sides could run.
    HIP(hipSetDeviceFlags(hipDeviceScheduleBlockingSync));
    Arena arena;
#define RUN(test, order) arena.run<test, Order::order>(#test " " #order)
    RUN(StoreBuffering, SEQ_CST);
    RUN(StoreBuffering, SEQ_CST_FENCES);
    RUN(Dekker, SEQ_CST);
    RUN(Dekker, SEQ_CST_FENCES);
    RUN(MessagePassing, SEQ_CST);
    RUN(MessagePassing, ACQ_REL);
    RUN(MessagePassing, ACQ_REL_FENCES);
    RUN(LoadBuffering, ACQ_REL);
    RUN(LoadBuffering, ACQ_REL_FENCES);
    RUN(ReadReadCoherence, RELAXED);
    RUN(Untorn, RELAXED);
    RUN(UntornQuad, RELAXED);
#undef RUN
}
