// Machines with several GPUs.
#pragma once

#include "../../harness/hip_cases.hpp"

#include <latch>
#include <thread>

NAMED_CASE(print_devices)
{
    int count = 0;
    const hipError_t error = hipGetDeviceCount(&count);
    CHECK(error == hipSuccess || error == hipErrorNoDevice);
    for (int device = 0; device < count; device++) {
        const hipDeviceProp_t gpu = properties(device);
        printf(R"({"target": "%s", "multiprocessors": %d, "memory": %zu, "warp_size": %d,)"
               R"( "cooperative": %d, "pci": "%04x:%02x:%02x"})"
               "\n",
               gpu.gcnArchName, gpu.multiProcessorCount, gpu.totalGlobalMem, gpu.warpSize,
               gpu.cooperativeLaunch, gpu.pciDomainID, gpu.pciBusID, gpu.pciDeviceID);
    }
}

NAMED_CASE(peer_copies)
{
    for (size_t count : {64, 1 << 20}) {
        HIP(hipSetDevice(0));
        Buffer<unsigned> first(noise_vector<unsigned>(count));
        HIP(hipSetDevice(1));
        Buffer<unsigned> second(count);
        HIP(hipMemcpyPeer(second, 1, first, 0, first.bytes()));
        CHECK_EACH(second.read(), noise(i));
        triple_and_add<<<1, 64>>>(second, 1);
        HIP(hipMemcpyPeerAsync(first, 0, second, 1, first.bytes()));
        HIP(hipDeviceSynchronize());
        CHECK_EACH(first.read(), i < 64 ? noise(i) * 3 + 1 : noise(i));
    }
}

NAMED_CASE(peer_access)
{
    Buffer<unsigned> on_first(256, 1);
    HIP(hipSetDevice(1));
    int possible = 0;
    HIP(hipDeviceCanAccessPeer(&possible, 1, 0));
    CHECK(possible);
    HIP(hipDeviceEnablePeerAccess(0, 0));
    triple_and_add<<<4, 64>>>(on_first, 1);

    hipEvent_t done;
    HIP(hipEventCreate(&done));
    HIP(hipEventRecord(done));
    HIP(hipSetDevice(0));
    HIP(hipStreamWaitEvent(nullptr, done));
    triple_and_add<<<4, 64>>>(on_first, 2);
    CHECK_EACH(on_first.read(), 14);
    HIP(hipEventDestroy(done));
}

NAMED_CASE(many_threads_on_every_gpu)
{
    int count;
    HIP(hipGetDeviceCount(&count));
    std::vector<std::thread> threads(32);
    std::latch finished(32);
    for (int index = 0; index < 32; index++) {
        threads[index] = std::thread([=, &finished] {
            HIP(hipSetDevice(index % count));
            for (int i = 0; i < 100; i++)
                CHECK(properties(index % count).multiProcessorCount > 0);
            Buffer<unsigned> values(64, index);
            triple_and_add<<<1, 64, 0, hipStreamPerThread>>>(values, 1);
            CHECK_EACH(values.read(), index * 3 + 1);
            // A thread's end destroys its stream. HIP 7.2 may then read the freed stream, in
            // another thread's copy that waits for it.
            finished.arrive_and_wait();
        });
    }
    for (std::thread &thread : threads)
        thread.join();
}
