// What the HIP test cases share. All of them are compiled as one file, as hipcc is slow to start.
#pragma once

#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

struct Case {
    const char *name;
    void (*run)();
    bool by_default;
};

inline std::vector<Case> cases;
inline const char *case_argument;

#define DEFINE_CASE(name, by_default)                                                              \
    static void name();                                                                            \
    static const bool name##_known = (cases.push_back({#name, name, by_default}), true);           \
    static void name()

// Checks its own results on any one GPU.
#define CASE(name) DEFINE_CASE(name, true)
// Runs only when named: it needs an argument or a special machine, prints, or ends the process.
#define NAMED_CASE(name) DEFINE_CASE(name, false)

#define FAIL(format, ...)                                                                          \
    (fprintf(stderr, "%s:%d: " format "\n", __FILE_NAME__, __LINE__, __VA_ARGS__), _Exit(1))
#define CHECK(...) ((__VA_ARGS__) ? void() : FAIL("failed: %s", #__VA_ARGS__))
#define HIP(...)                                                                                   \
    do {                                                                                           \
        if (hipError_t error = (__VA_ARGS__); error != hipSuccess)                                 \
            FAIL("%s from %s", hipGetErrorName(error), #__VA_ARGS__);                              \
    } while (0)
// Compares each element of a container with an expression of its index, i.
#define CHECK_EACH(container, ...)                                                                 \
    do {                                                                                           \
        const auto &elements = (container);                                                        \
        for (size_t i = 0; i < elements.size(); i++) {                                             \
            const auto wanted = static_cast<std::decay_t<decltype(elements[0])>>(__VA_ARGS__);     \
            if (elements[i] != wanted)                                                             \
                FAIL("%s[%zu] is %.21Lg, not %.21Lg", #container, i, (long double)elements[i],     \
                     (long double)wanted);                                                         \
        }                                                                                          \
    } while (0)

// Well-mixed bits, the same on the host and the GPU.
__host__ __device__ inline uint32_t noise(uint32_t seed)
{
    seed = (seed + 1) * 0x9e3779b1;
    seed = (seed ^ seed >> 15) * 0x85ebca6b;
    return seed ^ seed >> 13;
}

template <class T> std::vector<T> noise_vector(size_t count)
{
    std::vector<T> values(count);
    for (size_t i = 0; i < count; i++)
        values[i] = static_cast<T>(noise(i));
    return values;
}

// An array in the current GPU's memory.
template <class T> class Buffer
{
  public:
    explicit Buffer(const std::vector<T> &values) : count(values.size())
    {
        HIP(hipMalloc(&data, bytes()));
        HIP(hipMemcpy(data, values.data(), bytes(), hipMemcpyHostToDevice));
    }
    explicit Buffer(size_t count, T value = {}) : Buffer(std::vector<T>(count, value))
    {
    }
    Buffer(const Buffer &) = delete;
    ~Buffer()
    {
        HIP(hipFree(data));
    }
    operator T *() const
    {
        return data;
    }
    size_t bytes() const
    {
        return count * sizeof(T);
    }
    // Waits for all work, then returns the contents.
    std::vector<T> read() const
    {
        std::vector<T> values(count);
        HIP(hipGetLastError());
        HIP(hipDeviceSynchronize());
        HIP(hipMemcpy(values.data(), data, bytes(), hipMemcpyDeviceToHost));
        return values;
    }

    T *data = nullptr;
    const size_t count;
};

inline hipDeviceProp_t properties(int device = 0)
{
    hipDeviceProp_t result;
    HIP(hipGetDeviceProperties(&result, device));
    return result;
}

__device__ inline unsigned thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// values[i] = values[i] * 3 + addend: two of these give another result in the other order.
__global__ void triple_and_add(unsigned *values, unsigned addend)
{
    values[thread_index()] = values[thread_index()] * 3 + addend;
}

template <class T, class Function> __global__ void tabulate_kernel(T *results, Function function)
{
    results[thread_index()] = function(thread_index());
}

// The values of function(thread_index()), computed on the GPU.
template <class T, class Function>
std::vector<T> tabulate(unsigned blocks, unsigned threads, Function function)
{
    Buffer<T> results(static_cast<size_t>(blocks) * threads);
    tabulate_kernel<<<blocks, threads>>>(results.data, function);
    return results.read();
}
