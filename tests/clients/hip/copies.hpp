// Copies, fills and the kinds of memory.
#pragma once

#include "../../harness/hip_cases.hpp"

// The runtime picks the CPU, a kernel or SDMA by size, alignment and direction.
CASE(copies_of_any_size_and_alignment)
{
    for (size_t size : {1, 3, 64, 4097, 70001, (5 << 20) + 13}) {
        for (size_t offset : {0, 1, 16}) {
            const auto source = noise_vector<uint8_t>(size);
            Buffer<uint8_t> first(size + 32, 0xee), second(size + 32, 0xee);
            HIP(hipMemcpy(first + offset, source.data(), size, hipMemcpyHostToDevice));
            HIP(hipMemcpy(second + 2 * offset, first + offset, size, hipMemcpyDeviceToDevice));
            CHECK_EACH(second.read(), i - 2 * offset < size ? source[i - 2 * offset] : 0xee);
        }
    }
}

CASE(pitched_copies)
{
    const size_t width = 52, height = 19, pitch = 256;
    const auto source = noise_vector<uint8_t>(width * height);
    Buffer<uint8_t> first(pitch * height), second(pitch / 2 * height);
    uint8_t *pinned;
    HIP(hipHostMalloc(&pinned, source.size()));
    memcpy(pinned, source.data(), source.size());

    HIP(hipMemcpy2D(first, pitch, pinned, width, width, height, hipMemcpyHostToDevice));
    CHECK_EACH(first.read(), i % pitch < width ? source[i / pitch * width + i % pitch] : 0);
    HIP(hipMemcpy2D(second, pitch / 2, first, pitch, width, height, hipMemcpyDeviceToDevice));
    std::vector<uint8_t> pageable(source.size());
    HIP(hipMemcpy2D(pageable.data(), width, second, pitch / 2, width, height, hipMemcpyDefault));
    CHECK_EACH(pageable, source[i]);
    HIP(hipHostFree(pinned));
}

CASE(box_copy)
{
    const size_t side = 16;
    Buffer<uint8_t> cube(noise_vector<uint8_t>(side * side * side));
    std::vector<uint8_t> box(4 * 5 * 6);
    hipMemcpy3DParms copy = {};
    copy.srcPtr = make_hipPitchedPtr(cube, side, side, side);
    copy.srcPos = make_hipPos(8, 2, 3);
    copy.dstPtr = make_hipPitchedPtr(box.data(), 4, 4, 5);
    copy.extent = make_hipExtent(4, 5, 6);
    copy.kind = hipMemcpyDeviceToHost;
    HIP(hipMemcpy3D(&copy));
    CHECK_EACH(box, noise(((3 + i / 20) * side + 2 + i / 4 % 5) * side + 8 + i % 4));
}

CASE(fills)
{
    for (size_t size : {1, 7, 4096, 100003}) {
        Buffer<uint8_t> bytes(size + 8, 1);
        HIP(hipMemset(bytes + 3, 0x5a, size));
        CHECK_EACH(bytes.read(), i - 3 < size ? 0x5a : 1);
        Buffer<uint16_t> halves(size + 2, 1);
        HIP(hipMemsetD16(halves + 1, 0xbeef, size));
        CHECK_EACH(halves.read(), i - 1 < size ? 0xbeef : 1);
        Buffer<uint32_t> words(size + 2, 1);
        HIP(hipMemsetD32Async(words + 1, 0x12345678, size));
        CHECK_EACH(words.read(), i - 1 < size ? 0x12345678 : 1);
    }
    Buffer<uint8_t> rows(64 * 5);
    HIP(hipMemset2D(rows, 64, 9, 33, 4));
    CHECK_EACH(rows.read(), i % 64 < 33 && i / 64 < 4 ? 9 : 0);
}

__constant__ unsigned constant_table[64];
__device__ unsigned device_counter = 1000;

CASE(symbols)
{
    const auto table = noise_vector<unsigned>(64);
    HIP(hipMemcpyToSymbol(constant_table, table.data(), sizeof constant_table));
    const auto results = tabulate<unsigned>(1, 64, [] __device__(unsigned i) {
        atomicAdd(&device_counter, 1);
        return constant_table[63 - i];
    });
    CHECK_EACH(results, table[63 - i]);
    unsigned counter = 0;
    HIP(hipMemcpyFromSymbol(&counter, device_counter, sizeof counter));
    CHECK(counter == 1064);
}

static void check_shared_with_host(unsigned *host, unsigned *device)
{
    for (unsigned i = 0; i < 3000; i++)
        host[i] = i;
    triple_and_add<<<30, 100>>>(device, 5);
    HIP(hipDeviceSynchronize());
    CHECK_EACH(std::vector<unsigned>(host, host + 3000), i * 3 + 5);
}

CASE(pinned_memory)
{
    for (unsigned flags : {unsigned{hipHostMallocCoherent}, hipHostMallocNonCoherent}) {
        unsigned *pinned;
        HIP(hipHostMalloc(&pinned, 12000, flags));
        check_shared_with_host(pinned, pinned);
        HIP(hipHostFree(pinned));
    }
}

CASE(registered_memory)
{
    std::vector<unsigned> heap(3001);
    unsigned *host = &heap[1], *device;
    HIP(hipHostRegister(host, 12000, hipHostRegisterMapped));
    HIP(hipHostGetDevicePointer(reinterpret_cast<void **>(&device), host, 0));
    check_shared_with_host(host, device);
    HIP(hipHostUnregister(host));
}

CASE(managed_memory)
{
    unsigned *managed;
    HIP(hipMallocManaged(&managed, 12000));
    check_shared_with_host(managed, managed);
    HIP(hipFree(managed));
}

CASE(memory_is_accounted)
{
    size_t before, during, total;
    void *memory;
    HIP(hipMemGetInfo(&before, &total));
    HIP(hipMalloc(&memory, 1 << 30));
    HIP(hipMemGetInfo(&during, &total));
    CHECK(before <= total && before - during >= 1 << 30 && before - during < 5u << 28);
    HIP(hipFree(memory));
}

// Prints what a fill, a copy and a kernel left, for the test of KMD_KERNELS.
NAMED_CASE(print_fill_copy_and_kernel)
{
    Buffer<unsigned> filled(64), copied(64), computed(64, 1);
    HIP(hipMemsetD32(filled, 5, 64));
    HIP(hipMemcpy(copied, filled, filled.bytes(), hipMemcpyDeviceToDevice));
    for (int i = 0; i < 2; i++)
        triple_and_add<<<1, 64>>>(computed, 0);
    printf("%u %u %u\n", filled.read()[63], copied.read()[63], computed.read()[63]);
}
