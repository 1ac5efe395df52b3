// Streams, events and graphs.
#pragma once

#include "../../harness/hip_cases.hpp"

__global__ void wait_for_host(unsigned *flag)
{
    while (!__hip_atomic_load(flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM))
        __builtin_amdgcn_s_sleep(1);
}

struct Stream {
    Stream() : Stream(0)
    {
    }
    explicit Stream(int priority)
    {
        HIP(hipStreamCreateWithPriority(&handle, hipStreamNonBlocking, priority));
    }
    Stream(const Stream &) = delete;
    ~Stream()
    {
        HIP(hipStreamDestroy(handle));
    }
    operator hipStream_t() const
    {
        return handle;
    }
    hipStream_t handle = nullptr;
};

CASE(streams_keep_their_order)
{
    const size_t count = 6, size = 64, rounds = 20;
    Stream streams[count] = {Stream(-1), Stream(1)};
    Buffer<unsigned> device(count * size);
    unsigned *host;
    HIP(hipHostMalloc(&host, device.bytes()));
    for (size_t i = 0; i < count * size; i++)
        host[i] = i;
    for (size_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < count; i++) {
            unsigned *here = host + i * size, *there = device + i * size;
            HIP(hipMemcpyAsync(there, here, size * 4, hipMemcpyHostToDevice, streams[i]));
            triple_and_add<<<1, size, 0, streams[i]>>>(there, round);
            HIP(hipMemcpyAsync(here, there, size * 4, hipMemcpyDeviceToHost, streams[i]));
        }
    }
    const auto expected = [](unsigned value) {
        for (size_t round = 0; round < rounds; round++)
            value = value * 3 + round;
        return value;
    };
    CHECK_EACH(device.read(), expected(i));
    CHECK_EACH(std::vector<unsigned>(host, host + count * size), expected(i));
    HIP(hipHostFree(host));
}

CASE(events_hold_back_only_their_waiters)
{
    // HIP may put two streams of one priority on one hardware queue, where this would deadlock.
    Stream blocked, waiting, independent(-1);
    Buffer<unsigned> values(64), others(64);
    unsigned *flag;
    HIP(hipHostMalloc(&flag, sizeof *flag, hipHostMallocCoherent));
    *flag = 0;
    hipEvent_t start, end;
    HIP(hipEventCreate(&start));
    HIP(hipEventCreateWithFlags(&end, hipEventBlockingSync));

    HIP(hipEventRecord(start, blocked));
    wait_for_host<<<1, 1, 0, blocked>>>(flag);
    triple_and_add<<<1, 64, 0, blocked>>>(values, 1);
    HIP(hipEventRecord(end, blocked));
    HIP(hipStreamWaitEvent(waiting, end));
    triple_and_add<<<1, 64, 0, waiting>>>(values, 2);

    triple_and_add<<<1, 64, 0, independent>>>(others, 7);
    HIP(hipStreamSynchronize(independent));
    CHECK(hipEventQuery(end) == hipErrorNotReady);
    CHECK(hipStreamQuery(waiting) == hipErrorNotReady);

    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
    HIP(hipEventSynchronize(end));
    float milliseconds = 0;
    HIP(hipEventElapsedTime(&milliseconds, start, end));
    CHECK(milliseconds > 0 && milliseconds < 600e3);
    CHECK_EACH(values.read(), 5);
    CHECK_EACH(others.read(), 7);
    HIP(hipEventDestroy(start));
    HIP(hipEventDestroy(end));
    HIP(hipHostFree(flag));
}

CASE(host_functions_run_in_order)
{
    Stream stream;
    unsigned *value;
    HIP(hipHostMalloc(&value, sizeof *value));
    *value = 1;
    triple_and_add<<<1, 1, 0, stream>>>(value, 1);
    HIP(hipLaunchHostFunc(
        stream, [](void *data) { *static_cast<unsigned *>(data) += 100; }, value));
    triple_and_add<<<1, 1, 0, stream>>>(value, 2);
    HIP(hipStreamSynchronize(stream));
    CHECK(*value == 314);
    HIP(hipHostFree(value));
}

CASE(streams_wait_for_values)
{
    Stream reader, writer;
    Buffer<unsigned> values(64);
    uint64_t *signal;
    HIP(hipExtMallocWithFlags(reinterpret_cast<void **>(&signal), 8, hipMallocSignalMemory));
    *signal = 0;
    HIP(hipStreamWaitValue64(reader, signal, 5, hipStreamWaitValueGte));
    triple_and_add<<<1, 64, 0, reader>>>(values, 2);
    triple_and_add<<<1, 64, 0, writer>>>(values, 1);
    HIP(hipStreamWriteValue64(writer, signal, 6, 0));
    CHECK_EACH(values.read(), 5);
    HIP(hipFree(signal));
}

CASE(queues_wrap_around)
{
    const unsigned launches = 20000; // more than the 16,384 packets of a HIP queue
    Buffer<unsigned> value(1);
    unsigned expected = 0;
    for (unsigned i = 0; i < launches; i++) {
        triple_and_add<<<1, 1>>>(value, i);
        expected = expected * 3 + i;
    }
    CHECK_EACH(value.read(), expected);
}

CASE(stream_ordered_allocation)
{
    Stream stream;
    Buffer<unsigned> result(256);
    unsigned *temporary;
    HIP(hipMallocAsync(&temporary, result.bytes(), stream));
    HIP(hipMemsetD32Async(temporary, 4, result.count, stream));
    triple_and_add<<<4, 64, 0, stream>>>(temporary, 1);
    HIP(hipMemcpyAsync(result, temporary, result.bytes(), hipMemcpyDefault, stream));
    HIP(hipFreeAsync(temporary, stream));
    CHECK_EACH(result.read(), 13);
}

CASE(captured_graph_with_two_branches)
{
    Stream main, side;
    Buffer<unsigned> left(128, 1), right(128, 2);
    hipEvent_t fork, join;
    HIP(hipEventCreate(&fork));
    HIP(hipEventCreate(&join));
    hipGraph_t graph;
    HIP(hipStreamBeginCapture(main, hipStreamCaptureModeGlobal));
    HIP(hipEventRecord(fork, main));
    HIP(hipStreamWaitEvent(side, fork));
    HIP(hipMemsetD32Async(left, 10, left.count, main));
    triple_and_add<<<2, 64, 0, side>>>(right, 1);
    HIP(hipEventRecord(join, side));
    HIP(hipStreamWaitEvent(main, join));
    HIP(hipMemcpyAsync(left, right, left.bytes() / 2, hipMemcpyDeviceToDevice, main));
    triple_and_add<<<2, 64, 0, main>>>(left, 0);
    HIP(hipStreamEndCapture(main, &graph));
    CHECK_EACH(right.read(), 2);

    hipGraphExec_t executable;
    HIP(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    for (int i = 0; i < 3; i++)
        HIP(hipGraphLaunch(executable, main));
    CHECK_EACH(right.read(), 67);
    CHECK_EACH(left.read(), i < 64 ? 201 : 30);
    HIP(hipGraphExecDestroy(executable));
    HIP(hipGraphDestroy(graph));
    HIP(hipEventDestroy(fork));
    HIP(hipEventDestroy(join));
}

CASE(graph_with_changed_arguments)
{
    Buffer<unsigned> values(64);
    unsigned addend = 1;
    void *arguments[] = {&values.data, &addend};
    hipKernelNodeParams kernel = {};
    kernel.func = reinterpret_cast<void *>(triple_and_add);
    kernel.gridDim = 1;
    kernel.blockDim = 64;
    kernel.kernelParams = arguments;

    hipGraph_t graph;
    hipGraphNode_t node;
    hipGraphExec_t executable;
    HIP(hipGraphCreate(&graph, 0));
    HIP(hipGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
    HIP(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    HIP(hipGraphLaunch(executable, nullptr));
    CHECK_EACH(values.read(), 1);
    addend = 50;
    HIP(hipGraphExecKernelNodeSetParams(executable, node, &kernel));
    HIP(hipGraphLaunch(executable, nullptr));
    CHECK_EACH(values.read(), 53);
    HIP(hipGraphExecDestroy(executable));
    HIP(hipGraphDestroy(graph));
}
