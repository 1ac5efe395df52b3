// What the cases of the checks share. A case is a kernel with a bug and its correct twin, as one
// template. A comment such as "[race]" ends each line that the bug's report must name, and belongs
// to the cases that follow it. ../corpus.py reads these comments.
#pragma once

#include "../../harness/hip_cases.hpp"

struct Twins {
    const char *name;
    bool (*applies)();
    void (*buggy)();
    void (*correct)();
};

inline std::vector<Twins> all_twins;

#define REGISTER(name, condition, buggy, correct)                                                  \
    static const bool name##_known =                                                               \
        (all_twins.push_back({#name, [] { return condition; }, buggy, correct}), true)

// The host's side of a case that only some GPUs or builds have. Its body sees BUG.
#define TWINS_IF(name, condition)                                                                  \
    template <bool BUG> static void run_##name();                                                  \
    REGISTER(name, condition, run_##name<true>, run_##name<false>);                                \
    template <bool BUG> static void run_##name()
#define TWINS(name) TWINS_IF(name, true)
// The bug may fault the queue, so it gets a process of its own.
#define FAULTING_TWINS_IF(name, condition) TWINS_IF(name, condition)
#define FAULTING_TWINS(name) TWINS(name)

// Correct code that looks like a bug.
#define IDIOM_IF(name, condition)                                                                  \
    static void run_##name();                                                                      \
    REGISTER(name, condition, nullptr, run_##name);                                                \
    static void run_##name()
#define IDIOM(name) IDIOM_IF(name, true)

// CHECK_EACH for the correct twin. The buggy one may compute anything.
#define EXPECT_EACH(container, ...)                                                                \
    do {                                                                                           \
        [[maybe_unused]] const auto &computed = (container);                                       \
        if constexpr (!BUG)                                                                        \
            CHECK_EACH(computed, __VA_ARGS__);                                                     \
    } while (0)

#ifdef __OPTIMIZE__
constexpr bool IS_OPTIMIZED = true;
#else
constexpr bool IS_OPTIMIZED = false;
#endif

// One wave on CDNA, and a workgroup that has several on every GPU.
constexpr unsigned WIDEST_WAVE = 64, GROUP = 256;

using Quad = unsigned __attribute__((ext_vector_type(4)));

extern __shared__ unsigned dynamic_words[];

inline int generation()
{
    return properties().major;
}

inline bool is_cdna()
{
    return generation() == 9;
}

inline bool is_cdna3()
{
    return is_cdna() && properties().minor >= 4;
}

// The thread at the other end of a workgroup, which is in another wave.
__host__ __device__ inline unsigned mirror(unsigned thread)
{
    return GROUP - 1 - thread;
}

// An array of noise(0), noise(1) and so on.
inline Buffer<unsigned> noise_buffer(size_t count)
{
    return Buffer<unsigned>(noise_vector<unsigned>(count));
}

inline unsigned sum_of_noise(unsigned first, unsigned count)
{
    unsigned sum = 0;
    for (unsigned i = first; i < first + count; i++)
        sum += noise(i);
    return sum;
}

struct Launch {
    unsigned blocks = 1, threads = GROUP;
    unsigned results = blocks * threads;
    unsigned dynamic_lds = 0;
};

constexpr Launch ONE_THREAD{.threads = 1}, FEW_THREADS{.threads = WIDEST_WAVE}, ONE_GROUP{};

// Runs a kernel whose first argument is an array of zeros, and returns what it left there.
template <class... Parameters, class... Arguments>
std::vector<unsigned> results_of(void (*kernel)(unsigned *, Parameters...), const Launch &launch,
                                 const Arguments &...arguments)
{
    const Buffer<unsigned> results(launch.results);
    kernel<<<launch.blocks, launch.threads, launch.dynamic_lds>>>(results.data, arguments...);
    return results.read();
}

enum class Memory : uint8_t {
    DEVICE,
    HOST,
    MANAGED
};

// An array that nothing has written.
template <class T> class Fresh
{
  public:
    explicit Fresh(size_t count, Memory memory = Memory::DEVICE) : memory(memory)
    {
        const size_t size = count * sizeof(T);
        HIP(memory == Memory::DEVICE ? hipMalloc(&data, size)
            : memory == Memory::HOST ? hipHostMalloc(&data, size)
                                     : hipMallocManaged(&data, size));
    }
    Fresh(const Fresh &) = delete;
    ~Fresh()
    {
        HIP(memory == Memory::HOST ? hipHostFree(data) : hipFree(data));
    }
    operator T *() const
    {
        return data;
    }

    T *data = nullptr;

  private:
    const Memory memory;
};
