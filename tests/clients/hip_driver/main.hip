// HIP cases that lean on the driver more than on kernels: `NAME [ARGUMENT]`.
#include "../../harness/hip_cases.hpp"

#include <bit>
#include <chrono>
#include <csignal>
#include <string_view>
#include <thread>
#include <unistd.h>

constexpr size_t count = 1 << 20;

static void check_ends(const unsigned *memory, size_t size, unsigned value)
{
    unsigned first, last;
    HIP(hipDeviceSynchronize());
    HIP(hipMemcpy(&first, memory, sizeof first, hipMemcpyDeviceToHost));
    HIP(hipMemcpy(&last, memory + size - 1, sizeof last, hipMemcpyDeviceToHost));
    CHECK(first == value && last == value);
}

static void advance_ends(unsigned *memory, size_t size)
{
    triple_and_add<<<1, 64>>>(memory, 1);
    triple_and_add<<<1, 64>>>(memory + size - 64, 1);
    HIP(hipDeviceSynchronize());
}

// The two sides of a pair, as in hsa/ipc.c. The argument says which is killed.
NAMED_CASE(exporter)
{
    Buffer<unsigned> shared(count, 2);
    hipIpcMemHandle_t handle;
    HIP(hipIpcGetMemHandle(&handle, shared));
    CHECK(write(STDOUT_FILENO, &handle, sizeof handle) == sizeof handle);
    char byte;
    CHECK(read(STDIN_FILENO, &byte, 1) == 1);
    check_ends(shared, count, 7);
    if (std::string_view(case_argument) == "exporter")
        raise(SIGKILL);
    CHECK(write(STDOUT_FILENO, &byte, 1) == 1 && read(STDIN_FILENO, &byte, 1) == 0);
    advance_ends(shared, count);
    check_ends(shared, count, 67);
}

NAMED_CASE(importer)
{
    hipIpcMemHandle_t handle;
    unsigned *shared;
    CHECK(read(STDIN_FILENO, &handle, sizeof handle) == sizeof handle);
    HIP(hipIpcOpenMemHandle(reinterpret_cast<void **>(&shared), handle,
                            hipIpcMemLazyEnablePeerAccess));
    advance_ends(shared, count);
    char byte = 0;
    CHECK(write(STDOUT_FILENO, &byte, 1) == 1);
    CHECK(read(STDIN_FILENO, &byte, 1) == (std::string_view(case_argument) != "exporter"));
    advance_ends(shared, count);
    check_ends(shared, count, 22);
    if (std::string_view(case_argument) == "importer")
        raise(SIGKILL);
    HIP(hipIpcCloseMemHandle(shared));
}

constexpr size_t piece = count * sizeof(unsigned);

static hipMemGenericAllocationHandle_t create_piece()
{
    hipMemAllocationProp wanted = {};
    wanted.type = hipMemAllocationTypePinned;
    wanted.location.type = hipMemLocationTypeDevice;
    wanted.requestedHandleType = hipMemHandleTypePosixFileDescriptor;
    hipMemGenericAllocationHandle_t handle;
    HIP(hipMemCreate(&handle, piece, &wanted, 0));
    return handle;
}

static unsigned *reserve(size_t size)
{
    void *addresses;
    HIP(hipMemAddressReserve(&addresses, size, 0, nullptr, 0));
    return static_cast<unsigned *>(addresses);
}

static void map_piece(unsigned *at, hipMemGenericAllocationHandle_t handle)
{
    const hipMemAccessDesc description = {{hipMemLocationTypeDevice, 0},
                                          hipMemAccessFlagsProtReadWrite};
    HIP(hipMemMap(at, piece, 0, handle, 0));
    HIP(hipMemSetAccess(at, piece, &description, 1));
}

NAMED_CASE(virtual_memory)
{
    unsigned *range = reserve(2 * piece);
    const hipMemGenericAllocationHandle_t handles[] = {create_piece(), create_piece()};
    for (unsigned i = 0; i < 2; i++) {
        map_piece(range + i * count, handles[i]);
        HIP(hipMemsetD32(range + i * count, i + 1, count));
    }
    triple_and_add<<<2, 64>>>(range + count - 64, 0); // across the seam
    check_ends(range + count - 64, 64, 3);
    check_ends(range + count, 64, 6);

    // The contents follow the pieces when they change places.
    for (unsigned i = 0; i < 2; i++)
        HIP(hipMemUnmap(range + i * count, piece));
    for (unsigned i = 0; i < 2; i++)
        map_piece(range + i * count, handles[1 - i]);
    check_ends(range + 64, count - 64, 2);
    check_ends(range + count, count - 64, 1);

    size_t before, after, total;
    HIP(hipMemGetInfo(&before, &total));
    for (unsigned i = 0; i < 2; i++) {
        HIP(hipMemUnmap(range + i * count, piece));
        HIP(hipMemRelease(handles[i]));
    }
    HIP(hipMemAddressFree(range, 2 * piece));
    HIP(hipMemGetInfo(&after, &total));
    CHECK(after == before + 2 * piece);
}

NAMED_CASE(virtual_memory_through_a_descriptor)
{
    unsigned *first = reserve(piece), *second = reserve(piece);
    hipMemGenericAllocationHandle_t original = create_piece(), imported;
    int fd;
    HIP(hipMemExportToShareableHandle(&fd, original, hipMemHandleTypePosixFileDescriptor, 0));
    // Since HIP 7 the pointer is the descriptor itself, as in CUDA.
    void *descriptor = std::bit_cast<void *>(intptr_t{fd});
    HIP(hipMemImportFromShareableHandle(&imported, descriptor,
                                        hipMemHandleTypePosixFileDescriptor));
    map_piece(first, original);
    map_piece(second, imported);
    HIP(hipMemsetD32(first, 2, count));
    advance_ends(second, count);
    check_ends(first, count, 7);
    HIP(hipMemUnmap(first, piece));
    HIP(hipMemUnmap(second, piece));
}

NAMED_CASE(store_to_unmapped_virtual_memory)
{
    unsigned *range = reserve(piece);
    map_piece(range, create_piece());
    advance_ends(range, count);
    HIP(hipMemUnmap(range, piece));
    fputs("unmapped\n", stderr);
    advance_ends(range, count);
}

NAMED_CASE(managed_memory)
{
    unsigned *managed;
    HIP(hipMallocManaged(&managed, piece));
    std::fill_n(managed, count, 2);
    advance_ends(managed, count);
    CHECK(managed[0] == 7 && managed[64] == 2 && managed[count - 1] == 7);

    HIP(hipMemAdvise(managed, piece, hipMemAdviseSetPreferredLocation, 0));
    HIP(hipMemPrefetchAsync(managed, piece, 0));
    advance_ends(managed, count);
    CHECK(managed[0] == 22);
    for (auto attribute :
         {hipMemRangeAttributePreferredLocation, hipMemRangeAttributeLastPrefetchLocation}) {
        int device = -5;
        HIP(hipMemRangeGetAttribute(&device, sizeof device, attribute, managed, piece));
        CHECK(device == 0);
    }
    HIP(hipFree(managed));
    puts(properties().gcnArchName);
}

NAMED_CASE(pageable_memory)
{
    std::vector<unsigned> plain(count, 2);
    advance_ends(plain.data(), count);
    CHECK(plain.front() == 7 && plain.back() == 7);
}

// Prints how each step of an ordinary program ends, up to the first that fails.
NAMED_CASE(print_steps)
{
    const auto step = [](const char *name, hipError_t error) {
        printf("%s: %s\n", name, hipGetErrorName(error));
        fflush(stdout);
        if (error != hipSuccess)
            exit(0);
    };
    int devices;
    unsigned *memory;
    step("count", hipGetDeviceCount(&devices));
    step("allocate", hipMalloc(&memory, 100 << 20));
    step("fill", hipMemset(memory, 0, 256));
    step("allocate", hipMalloc(&memory, 100 << 20));
    for (int i = 0; i < 3; i++) {
        triple_and_add<<<1, 64>>>(memory, 1);
        step("launch", hipGetLastError());
        step("wait", hipDeviceSynchronize());
    }
}

// With its second kernel hung, a stream never ends, and another one is not held up.
NAMED_CASE(second_kernel_hangs)
{
    hipStream_t streams[2];
    unsigned *values;
    HIP(hipHostMalloc(&values, 64 * sizeof *values));
    values[0] = 0;
    for (hipStream_t &stream : streams)
        HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    triple_and_add<<<1, 64, 0, streams[0]>>>(values, 1);
    HIP(hipStreamSynchronize(streams[0]));
    triple_and_add<<<1, 64, 0, streams[0]>>>(values, 100);
    std::this_thread::sleep_for(std::chrono::seconds(1));

    triple_and_add<<<1, 64, 0, streams[1]>>>(values, 2);
    HIP(hipStreamSynchronize(streams[1]));
    CHECK(values[0] == 5 && hipStreamQuery(streams[0]) == hipErrorNotReady);
    _Exit(0);
}

extern "C" __global__ void trace_ray()
{
#ifdef __gfx1100__
    asm volatile("image_bvh_intersect_ray v[0:3], v[0:10], s[0:3]" ::: "v0", "v1", "v2", "v3");
#endif
}

NAMED_CASE(ray_tracing)
{
    trace_ray<<<1, 1>>>();
    CHECK(hipDeviceSynchronize() == hipErrorLaunchFailure);
}

NAMED_CASE(device_queries_from_32_threads)
{
    std::vector<std::jthread> threads(32);
    for (std::jthread &thread : threads) {
        thread = std::jthread([] {
            for (int i = 0; i < 1000; i++) {
                int units;
                size_t available, total;
                HIP(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
                HIP(hipMemGetInfo(&available, &total));
                CHECK(units == properties().multiProcessorCount && available <= total);
            }
        });
    }
}

int main(int argc, char **argv)
{
    const auto wanted = std::ranges::find(cases, std::string_view(argc > 1 ? argv[1] : ""),
                                          [](const Case &each) { return each.name; });
    CHECK(wanted != cases.end());
    case_argument = argc > 2 ? argv[2] : "";
    wanted->run();
    return 0;
}
