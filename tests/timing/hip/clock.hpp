// Every way in which a HIP program reads the GPU's clock.
#pragma once

#include "stopwatch.hpp"

#include <hip/hip_ext.h>

#include <string>
#include <thread>

inline hipStream_t new_stream()
{
    hipStream_t stream = nullptr;
    HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    empty<<<1, 1, 0, stream>>>();
    HIP(hipStreamSynchronize(stream));
    return stream;
}

NAMED_CASE(events)
{
    float *out = allocate<float>(1);
    const auto launch = [&](hipStream_t stream = nullptr) {
        multiply_add<<<8, 256, 0, stream>>>(out, 200);
    };
    hipStream_t first = new_stream(), second = new_stream();
    measure("nothing", [] {});
    measure("one", launch);
    measure("two_with_a_pause", [&] {
        launch();
        HIP(hipDeviceSynchronize());
        std::this_thread::sleep_for(std::chrono::milliseconds(30));
        launch();
    });
    measure("two_streams", [&] {
        launch(first);
        launch(second);
        HIP(hipDeviceSynchronize());
    });
    measure("stream_awaited", [&] {
        launch(first);
        const Event done(first);
        HIP(hipStreamWaitEvent(nullptr, done));
    });

    const Event start, stop;
    hipExtLaunchKernelGGL(multiply_add, 8, 256, 0, nullptr, start, stop, 0, out, 200);
    print_interval("dispatch", start, stop);
}

NAMED_CASE(copies)
{
    constexpr size_t size = 32 << 20;
    char *host = nullptr, *device = allocate<char>(size), *other = allocate<char>(size);
    HIP(hipHostMalloc(&host, size));
    HIP(hipMemcpy(device, host, size, hipMemcpyHostToDevice));
    measure("to_device", [&] { HIP(hipMemcpy(device, host, size, hipMemcpyHostToDevice)); });
    measure("to_host", [&] { HIP(hipMemcpyAsync(host, device, size, hipMemcpyDeviceToHost)); });
    measure("on_device", [&] { HIP(hipMemcpy(other, device, size, hipMemcpyDeviceToDevice)); });
}

// A ring of indices in which each step leads to another cache line.
__global__ void chase(const unsigned *ring, long long *cycles)
{
    unsigned at = threadIdx.x;
    for (int lap = 0; lap < 2; lap++) {
        const long long start = clock64();
        for (int step = 0; step < 64; step++)
            at = ring[at];
        asm volatile("" : "+v"(at));
        cycles[lap] = clock64() - start;
    }
}

__global__ void delay(long long ticks, bool sleeps)
{
    for (const long long start = wall_clock64(); wall_clock64() - start < ticks;)
        if (sleeps)
            __builtin_amdgcn_s_sleep(10);
}

// No sample holds the workgroup that reads the clock.
__global__ void delay_one_workgroup(long long ticks)
{
    if (blockIdx.x == 1)
        for (const long long start = wall_clock64(); wall_clock64() - start < ticks;)
            continue;
}

NAMED_CASE(shader_counters)
{
    std::vector<unsigned> indices(64 * 32);
    for (size_t i = 0; i < indices.size(); i++)
        indices[i] = (i + 32) % indices.size();
    const Buffer<unsigned> ring(indices);
    const Buffer<long long> cycles(2);
    chase<<<1, 1>>>(ring, cycles);
    printf("cold_step %lld\nwarm_step %lld\n", cycles.read()[0] / 64, cycles.read()[1] / 64);

    int khz = 0;
    HIP(hipDeviceGetAttribute(&khz, hipDeviceAttributeWallClockRate, 0));
    measure("delay_1ms", [&] { delay<<<1, 64>>>(khz, false); });
    measure("sleep_10ms", [&] { delay<<<1, 64>>>(10LL * khz, true); });
    measure("unforeseen_delay", [&] { delay_one_workgroup<<<9, 64>>>(khz / 10); });
}

__global__ void work_in_one_workgroup(float *out, unsigned which, int rounds)
{
    float sum = 0;
    for (int round = 0; round < (blockIdx.x == which ? rounds : 1); round++)
        asm volatile("v_fma_f32 %0, %0, 0.5, 1.0" : "+v"(sum));
    if (sum < 0)
        *out = sum;
}

NAMED_CASE(imbalance)
{
    float *out = allocate<float>(1);
    measure("alone", [&] { work_in_one_workgroup<<<1, 64>>>(out, 0, 100'000); });
    measure("among_others", [&] { work_in_one_workgroup<<<100, 64>>>(out, 17, 100'000); });
}

// How often the loop retries depends on the host's threads. It loses updates if compiled code reads
// its first guess twice.
__global__ void add_by_retrying(unsigned *sum)
{
    if (threadIdx.x % 16)
        return;
    for (unsigned seen = *sum, old; (old = atomicCAS(sum, seen, seen + 1)) != seen;)
        seen = old;
}

__global__ void add_once(unsigned *sums)
{
    sums[thread_index()]++;
}

__global__ void gather_by_index(const unsigned *indices, const float *in, float *out,
                                unsigned stride)
{
    out[thread_index()] = in[(indices ? indices[thread_index()] : thread_index() * stride) % 65536];
}

// A launch that is repeated may be remembered, but not if its data or its arguments have changed.
NAMED_CASE(repeats)
{
    const Buffer<float> in(65536), out(1024);
    const Buffer<unsigned> indices(1024);
    const auto repeat = [&](const char *name, const unsigned *given, unsigned stride) {
        for (int launch = 0; launch < 4; launch++)
            measure((name + std::to_string(launch)).c_str(),
                    [&] { gather_by_index<<<1, 1024>>>(given, in, out, stride); });
    };
    HIP(hipMemcpy(indices, noise_vector<unsigned>(1024).data(), indices.bytes(),
                  hipMemcpyHostToDevice));
    repeat("scattered", indices, 0);
    HIP(hipMemset(indices, 0, indices.bytes()));
    repeat("gathered", indices, 0);
    repeat("wide", nullptr, 64);
    repeat("narrow", nullptr, 1);
}

// A dry run must leave no trace.
NAMED_CASE(results)
{
    const Buffer<unsigned> sum(1), sums(256 * 100);
    measure("retries", [&] { add_by_retrying<<<2000, 64>>>(sum); });
    CHECK_EACH(sum.read(), 2000 * 4);
    add_once<<<100, 256>>>(sums);
    CHECK_EACH(sums.read(), 1);
}
