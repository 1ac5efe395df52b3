// Prints "NAME NANOSECONDS" for what lies between two HIP events.
#pragma once

#include "../../harness/hip_cases.hpp"

#include <cmath>

class Event
{
  public:
    explicit Event(hipStream_t stream = nullptr)
    {
        HIP(hipEventCreate(&event));
        HIP(hipEventRecord(event, stream));
    }
    Event(const Event &) = delete;
    ~Event()
    {
        HIP(hipEventDestroy(event));
    }
    operator hipEvent_t() const
    {
        return event;
    }

  private:
    hipEvent_t event = nullptr;
};

inline void print_interval(const char *name, hipEvent_t start, hipEvent_t stop)
{
    float milliseconds = 0;
    HIP(hipEventSynchronize(stop));
    HIP(hipGetLastError());
    HIP(hipEventElapsedTime(&milliseconds, start, stop));
    printf("%s %ld\n", name, std::lround(milliseconds * 1e6));
}

__global__ void empty()
{
}

template <class Work> void measure(const char *name, Work work)
{
    // The first launch loads the code, which may take a copy.
    empty<<<1, 1>>>();
    const Event start;
    work();
    const Event stop;
    print_interval(name, start, stop);
}

// Memory that is never touched, and so costs the host none.
template <class T> T *allocate(size_t count)
{
    T *data = nullptr;
    HIP(hipMalloc(&data, count * sizeof(T)));
    return data;
}

// Sixteen independent sums, so that nothing but the ALU's rate bounds it.
__global__ void multiply_add(float *out, int rounds)
{
    float sums[16] = {};
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int repeat = 0; repeat < 4; repeat++) {
#pragma unroll
            for (float &sum : sums)
                asm volatile("v_fma_f32 %0, %0, 0.5, 1.0" : "+v"(sum));
        }
    }
    if (sums[0] < 0)
        *out = sums[0];
}
